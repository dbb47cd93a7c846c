package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"parley/internal/ops/operator"
	"parley/internal/ops/purge"
	"parley/internal/ops/rotation"
	"parley/internal/server"
)

type maintain struct {
	server.Location
}

func (c *maintain) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		removed, err := purge.Run(ctx, store.Jobs)
		fmt.Printf("Removed:\n  expired messages: %d\n  trashed conversations: %d\n", removed.Messages, removed.Trashed)
		swept, unswept := store.FileStore.Sweep(ctx)
		if err = errors.Join(err, unswept); swept > 0 {
			removed.Rows["files"] = swept
		}
		printCounts(removed.Rows)
		if err != nil {
			return err
		}
		if err := printKeyVersions(ctx, store); err != nil {
			return err
		}
		unsealed, err := operator.Unsealed(ctx, store.Jobs)
		if err != nil {
			return err
		}
		var total int64
		for _, count := range unsealed {
			total += count
		}
		fmt.Println("Unsealed content:", total)
		if printCounts(unsealed); total > 0 {
			return errors.New("the database holds content that is not sealed")
		}
		return nil
	})
}

func printCounts(counts map[string]int64) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("  %s: %d\n", strings.ReplaceAll(name, "_", " "), counts[name])
	}
}

func printKeyVersions(ctx context.Context, store *server.Store) error {
	versions, err := rotation.Versions(ctx, store.Jobs)
	fmt.Println("Key versions:")
	for _, v := range versions {
		state := `can be dropped with "parley keys drop"`
		if v.NeededFor != "" {
			state = "must stay: " + v.NeededFor
		}
		fmt.Printf("  version %d wraps %d accounts, and %s\n", v.Number, v.Accounts, state)
	}
	return err
}
