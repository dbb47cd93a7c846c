package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"

	"parley/internal/ops/logging"
	"parley/internal/ops/operator"
	"parley/internal/server"
)

type serve struct {
	server.Location
	server.Settings
	Log        logging.Settings `embed:""`
	CPUProfile string           `hidden:"" help:"Write a CPU profile to this file on exit."`
}

func (c *serve) Run(ctx context.Context) error {
	return c.run(ctx, func(store *server.Store, node *server.Server) error {
		if has, err := operator.HasAdmin(ctx, store.Jobs); err != nil || has {
			return err
		}
		code, err := operator.StartInvite(ctx, store.Jobs)
		if err == nil {
			fmt.Printf("\nOpen this link to create the admin's account. It works once:\n\n  %s/join?code=%s\n\n", node.URL, code)
		}
		return err
	})
}

// run serves until ctx ends. It calls starting just before the first request is answered.
func (c *serve) run(ctx context.Context, starting func(*server.Store, *server.Server) error) error {
	slog.SetDefault(c.Log.Logger(os.Stderr))
	if _, err := c.PublicURL(c.URL, c.Listen); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	defer calmCollector()()
	return withStore(ctx, c.Location, func(store *server.Store) error {
		node, err := server.New(ctx, store, c.Settings, listener)
		if err != nil {
			return err
		}
		fmt.Println("Parley is at", node.URL)
		if node.MetricsListener != nil {
			fmt.Printf("Metrics are at http://%s/metrics\n", node.MetricsListener.Addr())
		}
		if err := starting(store, node); err != nil {
			return err
		}
		return profiled(c.CPUProfile, func() error { return node.Serve(ctx) })
	})
}
