package oauth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"parley/internal/input/plaintext"
)

const (
	maxClientName = 80
	maxRedirects  = 20
)

// Client is a harness as it was described to this server.
type Client struct {
	ID        string   `json:"client_id"`
	Name      string   `json:"client_name,omitempty"`
	Redirects []string `json:"redirect_uris"`
}

// commandLine is the client of "parley login".
var commandLine = Client{
	ID: "parley-cli", Name: "Parley command line",
	Redirects: []string{"http://127.0.0.1/callback", "http://[::1]/callback", "http://localhost/callback"},
}

// Title is the client's name, or words that say it gave none.
func (c Client) Title() string { return cmp.Or(c.Name, "Unnamed harness") }

func (c *Client) check() (err error) {
	if c.Name, err = plaintext.Line("client_name", c.Name, maxClientName); err != nil {
		return fail("invalid_client_metadata", "%v", err)
	}
	if strings.ContainsFunc(c.Name, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }) {
		return fail("invalid_client_metadata", "The client_name holds characters that change the direction of text.")
	}
	if len(c.Redirects) == 0 || len(c.Redirects) > maxRedirects {
		return fail("invalid_redirect_uri", "A client needs 1 to %d redirect_uris.", maxRedirects)
	}
	if i := slices.IndexFunc(c.Redirects, func(uri string) bool { return !isRedirect(uri) }); i >= 0 {
		return fail("invalid_redirect_uri", "Redirect %d must be https, http on loopback, or an app's own scheme, "+
			"in at most %d ASCII characters and with no fragment or user name.", i+1, maxRedirectBytes)
	}
	return nil
}

// decode reads JSON as editors save it, and ignores members that Parley has no use for.
func decode(data []byte, into any) error {
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into)
}

// preregistered returns the built-in client and those in the operator's file, if there is one.
func preregistered(file string) (map[string]Client, error) {
	known := map[string]Client{commandLine.ID: commandLine}
	if file == "" {
		return known, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var clients []Client
	if err := decode(data, &clients); err != nil {
		return nil, fmt.Errorf("the file must be a JSON list of objects with client_id, client_name and redirect_uris: %w", err)
	}
	for _, client := range clients {
		if client.ID == "" {
			return nil, errors.New("a client has no client_id")
		}
		if _, taken := known[client.ID]; taken {
			return nil, fmt.Errorf("the client_id %q is taken", client.ID)
		}
		if err := client.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", client.ID, err)
		}
		known[client.ID] = client
	}
	return known, nil
}

func (s *Server) findClient(ctx context.Context, id string) (Client, error) {
	if client, ok := s.known[id]; ok {
		return client, nil
	}
	if isDocumentURL(id) {
		return s.documents.get(ctx, id)
	}
	return s.registered(ctx, id)
}

// digest stands for a client id or a redirect in a query. Unlike in a secret, letter case counts.
func digest(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}
