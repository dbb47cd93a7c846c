package cli

import (
	"context"
	"fmt"
	"os"

	"parley/internal/server"
)

type backUp struct {
	server.Location
	Dir string `arg:"" type:"path" help:"A new or empty folder."`
}

func (c *backUp) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		ledger, err := store.BackUp(ctx, c.Dir)
		if err == nil {
			fmt.Printf("Backed up to %s. It holds no keys. To restore it you also need:\n  the key-encryption key\n  the latest %s\n", c.Dir, ledger)
		}
		return err
	})
}

type restore struct {
	server.Location
	Dir string `arg:"" type:"path" help:"The backup's folder."`
}

func (c *restore) Run(ctx context.Context) error { return c.Restore(ctx, c.Dir, os.Stderr) }
