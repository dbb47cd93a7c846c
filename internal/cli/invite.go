package cli

import (
	"context"
	"fmt"
	"os"

	"parley/internal/ops/operator"
	"parley/internal/server"
)

type invite struct {
	server.Location
}

func (c *invite) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		code, err := operator.Invite(ctx, store.Jobs)
		if err != nil {
			return err
		}
		fmt.Println(code)
		fmt.Fprintln(os.Stderr, "Enter it on the server's /join page. It works once, within 14 days. While there is no admin, it makes one.")
		return nil
	})
}
