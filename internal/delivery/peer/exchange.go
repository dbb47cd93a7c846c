package peer

import (
	"context"
	"crypto/rand"
	"net/url"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/outbox"
	"parley/internal/job"
	"parley/internal/keyring"
)

// Exchange is one node's dealings with other servers. It runs under the serving role.
type Exchange struct {
	gate   *caller.Gate
	relay  *message.Relay
	ring   *keyring.Ring
	client Client
	keys   keyCache
	// The transport's secret lasts as long as the process. It opens no mail: it only gets credentials for stand-ins.
	secret    []byte
	transport db.Scope
}

// NewExchange makes the exchange of the server at own. It works once Upkeep has run.
func NewExchange(gate *caller.Gate, relay *message.Relay, ring *keyring.Ring, own *url.URL, options egress.Options) *Exchange {
	client, secret := NewClient(own, options), []byte(rand.Text())
	return &Exchange{gate: gate, relay: relay, ring: ring, client: client, keys: newKeyCache(client), secret: secret, transport: gate.DB.As(secret)}
}

func (e *Exchange) host() string { return e.client.own.Host }

// PublicKeys are the keys that this server signs with.
func (e *Exchange) PublicKeys(ctx context.Context) (jose.JSONWebKeySet, error) {
	var salt uuid.UUID
	if err := e.transport.Call(ctx, &salt, "signing_salt()"); err != nil {
		return jose.JSONWebKeySet{}, err
	}
	return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{KeyOf(e.ring, salt).Public()}}, nil
}

// Upkeep is the job that keeps a node's transport secret valid, and forgets exchanges that are past retention.
type Upkeep struct {
	Exchange *Exchange
	Jobs     outbox.DB
}

// Schedule is part of job.Job.
func (Upkeep) Schedule() job.Schedule {
	return job.Schedule{Name: "peer upkeep", Deadline: 10 * time.Minute, Every: time.Hour, Retry: time.Minute}
}

// RenewSecret has the database take the node's secret.
func (u Upkeep) RenewSecret(ctx context.Context) error {
	_, err := u.Jobs.Exec(ctx, `SELECT renew_transport_secret($1)`, u.Exchange.secret)
	return err
}

// Run is part of job.Job. Like the purge, it erases nothing while the clock is in doubt.
func (u Upkeep) Run(ctx context.Context) (time.Duration, error) {
	if err := u.RenewSecret(ctx); err != nil {
		return 0, err
	}
	_, err := u.Jobs.Exec(ctx, `SELECT forget_old_exchanges() WHERE look_at_clock()`)
	return 0, err
}
