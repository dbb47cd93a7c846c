package cli

import (
	"context"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/jsonio"
	"parley/internal/ops/cast"
	"parley/internal/server"
)

type seed struct {
	server.Location
	File []byte `arg:"" type:"filecontent" help:"The cast file, or - for standard input."`
}

func (c *seed) Run(ctx context.Context) error {
	people, err := cast.Parse(c.File)
	if err != nil {
		return err
	}
	return withStore(ctx, c.Location, func(store *server.Store) error {
		credentials, err := people.Seed(ctx, store.Jobs, store.Ring)
		if err != nil {
			return err
		}
		return jsonio.WriteLine(os.Stdout, credentials, jsontext.WithIndent("  "))
	})
}
