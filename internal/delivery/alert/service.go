package alert

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

// The kinds of outside service. A person can have one of each.
const (
	Slack = "slack"
	Ntfy  = "ntfy"
)

const maxTokenBytes = 256

// Endpoint is where a service takes notices. Its URL is as secret as its token.
type Endpoint struct {
	URL   string
	Token string // for an ntfy topic that needs one
}

func endpointField(kind string) string { return "notice service " + kind }

func openEndpoint(vault *keyring.Vault, kind string, sealed []byte) (Endpoint, error) {
	return keyring.JSON[Endpoint](vault.Open(caller.RowID(vault.ID), endpointField(kind), sealed))
}

// Service is what its owner is shown of one.
type Service struct {
	Kind    string
	Testing bool       // a test is on its way
	TriedAt *time.Time // the last notice or test
	Failure string     // why that did not arrive
	Host    string
}

// ServicesOf lists the caller's services, by kind.
func ServicesOf(ctx context.Context, me *caller.Caller) (map[string]Service, error) {
	rows, err := db.Rows[struct {
		Service
		Sealed []byte
	}](ctx, me.DB, `SELECT kind, testing, tried_at, coalesce(failure, ''), '', sealed FROM notice_services WHERE account_id = $1`, me.Account)
	services := map[string]Service{}
	for _, row := range rows {
		endpoint, err := openEndpoint(me.Vault, row.Kind, row.Sealed)
		if err != nil {
			return nil, err
		}
		if parsed, err := url.Parse(endpoint.URL); err == nil {
			row.Host = parsed.Host
		}
		services[row.Kind] = row.Service
	}
	return services, err
}

// StartService has the caller's notices sent to an endpoint, in place of any other of its kind.
func (c *Channels) StartService(ctx context.Context, me *caller.Caller, kind string, endpoint Endpoint) error {
	if !strings.Contains(endpoint.URL, "://") { // ntfy's own pages leave it out
		endpoint.URL = "https://" + endpoint.URL
	}
	if err := egress.CheckURL(endpoint.URL, c.Egress); err != nil {
		return err
	}
	if parsed, _ := url.Parse(endpoint.URL); kind == Ntfy && strings.Trim(parsed.Path, "/") == "" {
		return refusal.New(refusal.Invalid, "That URL names no topic.").Then("Write the server and the topic, as in https://ntfy.sh/your-topic.")
	}
	if len(endpoint.Token) > maxTokenBytes || strings.ContainsFunc(endpoint.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return refusal.New(refusal.Invalid, "That is not an access token.").Then("Paste the token alone. It starts with tk_.")
	}
	plain, err := json.Marshal(endpoint, jsonio.Stable)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "set_notice_service($1, $2)", kind, me.SealText(me.Account, endpointField(kind), string(plain)))
}

// StopService forgets the caller's service of one kind.
func StopService(ctx context.Context, me *caller.Caller, kind string) error {
	return me.DB.Call(ctx, nil, "set_notice_service($1, NULL)", kind)
}

// TestService has a test sent the way that a notice goes. ServicesOf then says what came of it.
func TestService(ctx context.Context, me *caller.Caller, kind string) error {
	return me.DB.Call(ctx, nil, "test_notice_service($1)", kind)
}
