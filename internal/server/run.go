package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

const (
	drainTimeout = 15 * time.Second
	// A proxy that probes every few seconds has taken the node out by then.
	proxyNotice = 5 * time.Second
)

// Serve answers requests until ctx ends, or the private database stops for good. It then fails
// its readiness probe, ends the long polls and lets other requests finish.
func (s *Server) Serve(ctx context.Context) (err error) {
	defer s.releaseLedger()
	defer s.DB.Close()
	jobsContext, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stopJobs()
	jobs.Go(func() { s.Hub.Relay(jobsContext, s.DB) })
	jobs.Go(func() { s.runner.Run(jobsContext) })

	failed := make(chan error, 3)
	keeping, stopKeeping := context.WithCancel(ctx)
	defer stopKeeping()
	if cluster := s.store.Cluster; cluster != nil {
		jobs.Go(func() { failed <- cluster.Keep(keeping) })
	}
	if s.MetricsListener != nil {
		metrics := s.httpServer(s.metricsHandler())
		defer metrics.Close()
		go func() { failed <- metrics.Serve(s.MetricsListener) }()
	}
	front := s.httpServer(s.front(s.handler()))
	front.TLSConfig = s.tls
	go func() {
		if s.tls != nil {
			failed <- front.ServeTLS(s.listener, "", "")
		} else {
			failed <- front.Serve(s.listener)
		}
	}()

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.stopping.Store(true)
	if delay := s.settings.drainDelay(); err == nil && delay > 0 {
		slog.Info("stopping once the proxy has noticed", "delay", delay.String())
		time.Sleep(delay)
	}
	return errors.Join(err, s.drain(jobsContext, front))
}

func (s Settings) drainDelay() time.Duration {
	switch {
	case s.DrainDelay != nil:
		return *s.DrainDelay
	case len(s.TrustedProxies) > 0:
		return proxyNotice
	}
	return 0
}

func (s *Server) drain(ctx context.Context, front *http.Server) error {
	s.Hub.Drain()
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if err := front.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	slog.Warn("cutting off requests that did not finish", "requests", s.open.Load())
	return front.Close()
}
