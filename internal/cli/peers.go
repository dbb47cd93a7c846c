package cli

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"parley/internal/jsonio"
	"parley/internal/ops/operator"
	"parley/internal/server"
)

type peers struct {
	Add    addPeer    `cmd:"" help:"Exchange mail with a server, once its admin lists this one too."`
	Remove removePeer `cmd:"" help:"Take a server off the list, or lift its block. What is queued for it fails."`
	Block  blockPeer  `cmd:"" help:"Keep a server out, with its other ports and subdomains, even with --federation open. What is queued for it fails."`
	List   listPeers  `cmd:"" help:"Print each server's queue, last success and last error."`
	NewKey newPeerKey `cmd:"" help:"Replace the key that this server signs its requests with."`
}

type addPeer struct {
	server.Location
	Server string `arg:"" name:"url" help:"Its address, such as https://parley.example.org."`
}

func (c *addPeer) Run(ctx context.Context) error {
	return setPeer(ctx, c.Location, "add", c.Server, `Listed %s. Once its admin lists this server too, "parley doctor" checks both directions.`)
}

type removePeer struct {
	server.Location
	Server string `arg:"" name:"host" help:"Its host, with the port if it has one."`
}

func (c *removePeer) Run(ctx context.Context) error {
	return setPeer(ctx, c.Location, "remove", c.Server, "%s is now neither listed nor blocked.")
}

type blockPeer removePeer

func (c *blockPeer) Run(ctx context.Context) error {
	return setPeer(ctx, c.Location, "block", c.Server, "Blocked %s.")
}

func setPeer(ctx context.Context, location server.Location, act, typed, done string) error {
	return withStore(ctx, location, func(store *server.Store) error {
		host, err := operator.SetPeer(ctx, store.Jobs, act, typed)
		if err == nil {
			fmt.Printf(done+"\n", host)
		}
		return err
	})
}

type listPeers struct {
	server.Location
	JSON bool `help:"Print JSON."`
}

func (c *listPeers) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		list, err := operator.Peers(ctx, store.Jobs)
		if err != nil {
			return err
		} else if c.JSON {
			return jsonio.WriteLine(os.Stdout, list)
		} else if len(list) == 0 {
			fmt.Fprintln(os.Stderr, `No server is listed. "parley peers add URL" lists one.`)
			return nil
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "SERVER\tSTATE\tQUEUED\tLAST SENT\tLAST RECEIVED\tLAST ERROR")
		for _, p := range list {
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s %s\n", p.Host, p.State, p.Queued, timeOrNever(p.SentAt), timeOrNever(p.ReceivedAt), timeOrNever(p.FailedAt), p.Failure)
		}
		return table.Flush()
	})
}

func timeOrNever(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.UTC().Format(time.RFC3339)
}

type newPeerKey struct{ server.Location }

func (c *newPeerKey) Run(ctx context.Context) error {
	return withStore(ctx, c.Location, func(store *server.Store) error {
		err := operator.ReplaceSigningKey(ctx, store.Jobs)
		if err == nil {
			fmt.Println("This server has a new signing key. Other servers stop taking the old one within five minutes.")
		}
		return err
	})
}
