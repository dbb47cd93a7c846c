// Package server wires Parley together and runs it.
package server

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"

	"parley/internal/auth/caller"
	"parley/internal/auth/oauth"
	"parley/internal/auth/signin"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/delivery/alert"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/live"
	"parley/internal/delivery/outside"
	"parley/internal/delivery/peer"
	"parley/internal/delivery/smtp"
	"parley/internal/delivery/webhook"
	"parley/internal/job"
	"parley/internal/ops/disk"
	"parley/internal/ops/indexing"
	"parley/internal/ops/operator"
	"parley/internal/overload"
	"parley/internal/transport/web"
)

// Server is one node.
type Server struct {
	URL      *url.URL
	DB       *db.DB
	Gate     *caller.Gate
	Hub      *live.Hub
	Relay    *message.Relay
	Sessions *agent.Sessions
	Site     *web.Site
	Webhooks *webhook.Hooks
	// Outbound is the only client for URLs that users choose.
	Outbound *http.Client
	// MetricsListener is nil unless the operator asked for metrics.
	MetricsListener net.Listener
	// Mail is nil, and sends nothing, without --smtp-url.
	Mail *smtp.Sender

	store    *Store
	packer   *indexing.Packer
	runner   *job.Runner
	exchange *peer.Exchange
	disk     *disk.Guard // nil unless the database is a private one that lasts
	settings Settings
	listener net.Listener
	origins  []string
	tls      *tls.Config
	metrics  metrics
	open     atomic.Int64 // requests
	stopping atomic.Bool

	releaseLedger func()
}

// New connects to the store as the serving role. The server answers on listener once Serve is called.
func New(ctx context.Context, store *Store, settings Settings, listener net.Listener) (s *Server, err error) {
	s = &Server{Hub: live.NewHub(), Sessions: agent.NewSessions(), store: store, settings: settings, listener: listener}
	if s.releaseLedger, err = store.claimLedger(ctx); err != nil {
		return nil, err
	}
	defer func(release func()) {
		if err != nil {
			release()
		}
	}(s.releaseLedger)
	if s.URL, err = settings.PublicURL(settings.URL, listener.Addr().String()); err != nil {
		return nil, err
	}
	if s.tls, err = settings.tlsConfig(s.URL, store.Data); err != nil {
		return nil, err
	}
	load, err := overload.New(settings.Load)
	if err != nil {
		return nil, err
	}
	if s.origins, err = settings.clientOrigins(); err != nil {
		return nil, err
	}
	if s.Mail, err = smtp.New(settings.Mail, s.URL, settings.OutboundRoots); err != nil {
		return nil, err
	}
	disclosure, err := settings.disclosure()
	if err != nil {
		return nil, err
	}
	if err := store.FileStore.RequireBucket(ctx); err != nil {
		return nil, err
	}
	limits, err := settings.limits()
	if err != nil {
		return nil, err
	}
	if s.DB, err = db.Open(ctx, store.ServingURL, limits); err != nil {
		return nil, err
	}
	defer func(opened *db.DB) {
		if err != nil {
			opened.Close()
		}
	}(s.DB)
	s.DB.OnChange = s.Hub.Publish
	s.DB.OnLoss = store.Jobs.Reset
	s.Gate = caller.NewGate(s.DB, store.Ring, load)
	s.Gate.Bucket = store.FileStore.Bucket
	s.Relay, s.packer = message.NewRelay(s.Hub), indexing.NewPacker(store.Jobs)
	s.Relay.OnSearch = s.packer.Searched
	if store.Cluster != nil && !store.Throwaway {
		s.disk = disk.NewGuard(store.backups().Database)
		s.Gate.Disk = s.disk.Admit
	}
	s.Site = &web.Site{Gate: s.Gate, Relay: s.Relay, Hub: s.Hub, URL: s.URL, Disclosure: disclosure}
	s.Site.KeyFile = store.keyFile()
	s.Outbound = egress.New(settings.egress())
	s.Site.Alerts = &alert.Channels{Client: s.Outbound, Egress: settings.egress(), Mail: s.Mail, URL: s.URL}
	s.Site.Outside = outside.New(s.Gate, s.Relay, s.Sessions, settings.egress(), settings.OutsideWait)
	s.Webhooks = &webhook.Hooks{Client: s.Outbound, Egress: settings.egress()}
	if s.Site.OAuth, err = oauth.New(settings.OAuth, s.URL, s.DB, store.Ring, s.Outbound); err != nil {
		return nil, err
	}
	if s.Site.SignIn, err = signin.New(settings.SignIn, s.URL, s.Gate, s.Mail, settings.OutboundRoots); err == nil {
		err = operator.DropPublicDomains(ctx, store.Jobs, s.Site.SignIn.PublicDomains())
	}
	if err != nil {
		return nil, err
	}
	if s.exchange, err = s.startExchange(ctx); err != nil {
		return nil, err
	}
	s.runner = job.NewRunner(s.Hub, s.jobs()...)
	s.metrics = s.newMetrics()
	if s.MetricsListener, err = settings.listenForMetrics(); err != nil {
		return nil, err
	}
	return s, nil
}
