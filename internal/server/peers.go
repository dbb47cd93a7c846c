package server

import (
	"context"
	"net/netip"
	"net/url"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/peer"
	"parley/internal/keyring"
	"parley/internal/ops/operator"
)

// startExchange tells the database this server's name and whom it lets in.
func (s *Server) startExchange(ctx context.Context) (*peer.Exchange, error) {
	s.Gate.Host = s.URL.Host
	networks := make([]netip.Prefix, len(s.settings.AllowNetworks))
	for i, network := range s.settings.AllowNetworks {
		networks[i] = network.Masked()
	}
	if _, err := s.store.Jobs.Exec(ctx, `SELECT start_exchange($1, $2, $3, $4)`, s.URL.Host, s.URL.Scheme, s.settings.Federation == "open", networks); err != nil {
		return nil, err
	}
	exchange := peer.NewExchange(s.Gate, s.Relay, s.store.Ring, s.URL, s.settings.egress())
	return exchange, peer.Upkeep{Exchange: exchange, Jobs: s.store.Jobs}.RenewSecret(ctx)
}

// examinePeers tries both directions with each listed server, under the settings that this one last started with.
func examinePeers(ctx context.Context, databaseURL string, ring *keyring.Ring, found Findings) {
	jobs, err := db.OpenJobs(ctx, databaseURL)
	if err != nil {
		found.Problem("%v", err)
		return
	}
	defer jobs.Close()
	rows, _ := jobs.Query(ctx, `SELECT host, scheme FROM peers WHERE NOT blocked ORDER BY host`)
	listed, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Host, Scheme string }])
	if err != nil || len(listed) == 0 || ring == nil {
		return // with other rules or no key, there is another finding
	}
	var own url.URL
	var options egress.Options
	var salt uuid.UUID
	if err := jobs.QueryRow(ctx, `SELECT scheme, host, networks, key_salt FROM own_server`).Scan(&own.Scheme, &own.Host, &options.Allow, &salt); err != nil {
		found.Problem("%v", err)
		return
	} else if own.Host == "" || operator.AdoptKey(ctx, jobs, ring) != nil {
		found.Note("The listed servers were not tried, because this one has not started with this key.")
		return
	}

	client := peer.NewClient(&own, options)
	outward, inward := make([]error, len(listed)), make([]error, len(listed))
	var tries sync.WaitGroup
	for i, other := range listed {
		tries.Go(func() {
			if _, inward[i] = client.Keys(ctx, other.Scheme, other.Host); inward[i] == nil {
				_, outward[i] = client.Post(ctx, peer.KeyOf(ring, salt), other.Scheme, other.Host, nil)
			}
		})
	}
	tries.Wait()
	for i, other := range listed {
		switch {
		case inward[i] != nil:
			found.Problem("No mail can go to %s or come from it. %v", other.Host, inward[i])
		case outward[i] != nil:
			found.Problem("Mail cannot go to %s. %v", other.Host, outward[i])
		default:
			found.Good("Mail can go to %s and come from it.", other.Host)
		}
	}
}
