package cli

import (
	"context"
	"fmt"

	"parley/internal/server"
)

type files struct {
	Move moveFiles `cmd:"" help:"Move stored files between the database and the S3 store that --files names."`
}

type moveFiles struct {
	server.Location
	To string `help:"Where the files go: s3 or database." enum:"s3,database" default:"s3" env:"-"`
}

func (c *moveFiles) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		move, place := store.FileStore.MoveToBucket, "the S3 store"
		if c.To == "database" {
			move, place = store.FileStore.MoveToDatabase, "the database"
		} else if err := store.FileStore.RequireBucketOnNodes(ctx); err != nil {
			return err
		}
		var count, total int64
		bar := &transferBar{what: "Moving"}
		err := move(ctx, func(bytes int64) {
			count, total = count+1, total+bytes
			bar.show(total, -1)
		})
		if bar.close(); err == nil || count > 0 {
			fmt.Printf("Moved to %s:\n  files: %d\n  MiB: %.1f\n", place, count, float64(total)/(1<<20))
		}
		return err
	})
}
