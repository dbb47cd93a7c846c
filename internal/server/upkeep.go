package server

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"parley/internal/delivery/live"
	"parley/internal/ops/backup"
	"parley/internal/ops/purge"
	"parley/internal/ops/rotation"
)

// upkeep purges, and backs up the private database.
func (s *Server) upkeep(ctx context.Context) {
	for ticks := time.Tick(s.settings.Upkeep); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if _, err := purge.Run(ctx, s.store.Jobs); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "the purge failed", "error", err)
		}
		if s.store.Cluster == nil || s.store.Throwaway {
			continue
		}
		if err := backup.Daily(ctx, s.store.Jobs, filepath.Join(s.store.Data, "backups"), s.store.LedgerDir()); err != nil && ctx.Err() == nil {
			slog.ErrorContext(ctx, "the daily backup failed", "error", err)
		}
	}
}

// keepLedger rewrites the ledger after each change to it, and once more as the server stops.
func (s *Server) keepLedger(ctx context.Context) {
	if s.store.LedgerDir() == "" || s.store.Throwaway {
		return
	}
	watch := s.Hub.Watch(live.Ledger) // which is also woken when the node connects
	defer watch.Close()
	for retry := time.After(0); ; {
		select {
		case <-watch.C:
		case <-retry:
		case <-ctx.Done():
		}
		last, start := ctx.Err() != nil, time.Now()
		writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		_, err := s.store.WriteLedger(writing)
		cancel()
		if retry = nil; err != nil {
			slog.ErrorContext(ctx, "cannot write the ledger, which a restore needs; see --ledger", "error", err)
			retry = time.After(time.Minute)
		}
		if last {
			return
		}
		// However large the ledger and however many the changes, it takes a tenth of the time at most.
		select {
		case <-time.After(min(9*time.Since(start), time.Minute)):
		case <-ctx.Done():
		}
	}
}

// forgetShreddedKeys empties the cache of keys when an account is deleted, and again a minute
// later, for what a request that was then under way has put back.
func (s *Server) forgetShreddedKeys(ctx context.Context) {
	watch := s.Hub.Watch(live.Shredded)
	defer watch.Close()
	for again := (<-chan time.Time)(nil); ; s.Gate.Forget() {
		select {
		case <-watch.C:
			again = time.After(time.Minute)
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) followKeys(ctx context.Context) {
	host, _ := os.Hostname() // the name is only shown
	rotation.Node{
		Jobs: s.store.Jobs, Ring: s.store.Ring, Source: s.store.keyFile(),
		Name: host + " on " + s.listener.Addr().String(), RefreshGrace: s.settings.OAuth.RefreshGrace,
	}.Follow(ctx, s.Hub)
}
