package peer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"parley/internal/core/message"
	"parley/internal/delivery/egress"
	"parley/internal/jsonio"
	"parley/internal/refusal"
)

// The paths that a server answers on.
const (
	KeysPath  = "/.well-known/parley"
	ItemsPath = "/federation/v1/letters"
)

const slowestUpload = 64 << 10 // bytes a second

// Tests lengthen these.
var keysTimeout, requestTimeout = 5 * time.Second, 30 * time.Second

func uploadTime(bytes int64) time.Duration { return time.Duration(bytes/slowestUpload) * time.Second }

// Trouble is why a request to another server failed, in words of this server's that an admin may see.
type Trouble string

func (t Trouble) Error() string { return string(t) }

var troubles = map[refusal.Code]Trouble{
	NotListed:           "It does not take mail from this server. Its admin can list this one.",
	badSignature:        "It did not accept this server's signature.",
	wrongTime:           "Its clock and this server's are more than five minutes apart.",
	wrongServer:         "It knows itself by another name. List it by the host of its --url.",
	keysNotLoaded:       "It cannot reach this server to fetch its keys. Check --url, the certificate, and its --allow-networks.",
	refusal.RateLimited: "This server has reached one of its limits.",
}

const errStrangeAnswer = Trouble("Its answer is not a Parley server's.")

// Client calls other servers, through the outbound guard.
type Client struct {
	own  *url.URL
	http *http.Client
}

// NewClient makes the client of the server at own.
func NewClient(own *url.URL, options egress.Options) Client {
	options.PlainLoopback = true
	guarded := egress.New(options)
	guarded.Timeout = 0 // each request has a deadline that fits its size
	return Client{own, guarded}
}

// urlOf takes an empty scheme for a server that is not listed. Only servers on one machine speak plain HTTP.
func (c Client) urlOf(scheme, host, path string) string {
	target := url.URL{Scheme: cmp.Or(scheme, "https"), Host: host, Path: path}
	if scheme == "" && egress.IsLoopback(target.Hostname()) {
		target.Scheme = c.own.Scheme
	}
	return target.String()
}

// Keys fetches the keys that a server publishes.
func (c Client) Keys(ctx context.Context, scheme, host string) (keys jose.JSONWebKeySet, err error) {
	ctx, cancel := context.WithTimeout(ctx, keysTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.urlOf(scheme, host, KeysPath), nil)
	if err == nil {
		err = c.do(request, &keys)
	}
	if err == nil && (len(keys.Keys) == 0 || len(keys.Keys) > 10) {
		err = errStrangeAnswer
	}
	if err != nil {
		return jose.JSONWebKeySet{}, err
	}
	return keys, nil
}

// Post sends items, followed by their files' bytes if they have any, and returns an answer for each.
func (c Client) Post(ctx context.Context, key Key, scheme, host string, items []Item, files ...io.Reader) ([]message.Answer, error) {
	envelope, err := json.Marshal(Envelope{append([]Item{}, items...)}, jsonio.Stable)
	if err != nil {
		return nil, err
	}
	signature, err := key.Sign(c.own.Host, host, time.Now(), envelope)
	if err != nil {
		return nil, err
	}
	size := int64(len(envelope)) + 1
	for _, item := range items {
		size += item.fileBytes()
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout+uploadTime(size))
	defer cancel()
	body := io.MultiReader(append([]io.Reader{bytes.NewReader(append(envelope, '\n'))}, files...)...)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.urlOf(scheme, host, ItemsPath), body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = size
	request.Header.Set("Authorization", "Bearer "+signature)
	request.Header.Set("Content-Type", "application/octet-stream")
	var got Answers
	if err := c.do(request, &got); err != nil {
		return nil, err
	} else if len(got.Answers) != len(items) {
		return nil, errStrangeAnswer
	}
	return got.Answers, nil
}

func (c Client) do(request *http.Request, answer any) error {
	response, err := c.http.Do(request) //nolint:gosec // the client is the guarded one
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return Trouble(refused.Error())
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Trouble("Its certificate is not one that this server trusts.")
	} else if errors.Is(err, context.DeadlineExceeded) {
		return Trouble("It did not answer in time.")
	} else if err != nil {
		return Trouble("It cannot be reached.")
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		var refused struct {
			Error refusal.Error `json:"error"`
		}
		_ = json.Unmarshal(body, &refused) // a proxy's answer has no code
		return cmp.Or(troubles[refused.Error.Code], Trouble(fmt.Sprintf("It answered with the status %d.", response.StatusCode)))
	} else if err != nil || json.Unmarshal(body, answer) != nil {
		return errStrangeAnswer
	}
	return nil
}
