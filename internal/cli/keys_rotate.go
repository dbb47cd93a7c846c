package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"parley/internal/ops/rotation"
	"parley/internal/server"
)

const barWidth = 30

type keysRotate struct {
	server.Location
}

func rotationOf(store *server.Store) rotation.Rotation {
	return rotation.Rotation{Jobs: store.Jobs, Source: store.KeySource(), Notes: os.Stderr, Progress: drawProgress}
}

func drawProgress(done, total int) {
	filled := barWidth * done / max(total, 1)
	fmt.Fprintf(os.Stderr, "\r[%-*s] %d of %d accounts", barWidth, strings.Repeat("#", filled), done, total)
}

func (c *keysRotate) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		version, err := rotationOf(store).Rotate(ctx)
		fmt.Fprintln(os.Stderr)
		if err != nil {
			return err
		}
		if _, err := store.WriteLedger(ctx); err != nil {
			return err
		}
		fmt.Printf("Rotated to version %d.\n", version)
		return printKeyVersions(ctx, store)
	})
}

type keysDrop struct {
	server.Location
}

func (c *keysDrop) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		dropped, err := rotationOf(store).Drop(ctx, func() error {
			_, err := store.WriteLedger(ctx)
			return err
		})
		if err != nil {
			return err
		}
		for _, version := range dropped {
			fmt.Printf("Dropped version %d. Replace your copies of the key and the ledger, and destroy the old ones.\n", version)
		}
		if len(dropped) == 0 {
			fmt.Println("There is no old version to drop.")
		}
		return nil
	})
}
