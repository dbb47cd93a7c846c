// Package localdb runs Parley's private PostgreSQL inside the --data folder.
//
// Any number of processes may open one folder. They agree through three file
// locks, which the kernel drops when their holders die, so nothing depends on
// a process id that may have been reused:
//
//	postgres/          the cluster and its only socket, closed to other users
//	postgres.log       the server's log
//	postgres.gate      held for the length of one Open, Close or restart
//	postgres.users     shared by every open Cluster; the last one out stops the server
//	postgres.running   inherited by every PostgreSQL process; free once all have exited
package localdb

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// port only names the socket file: the server never listens on TCP.
const port = "5432"

// Options says where a cluster lives and how it runs.
type Options struct {
	// Dir is the --data folder. The cluster lives in Dir/postgres.
	Dir string
	// Progress, if set, gets a line before each slow step.
	Progress io.Writer
	// Throwaway is for tests and demos: the cluster is created without syncing,
	// and its server takes little memory and, on Linux, dies with this process.
	Throwaway bool
}

// Cluster is one user's hold on a running server.
type Cluster struct {
	bin       string
	socketDir string
	close     func() error
	keep      func(context.Context) error
}

// URL is a connection string for pgx and for PostgreSQL's own programs. It is
// good until Close, and any role may log in with it.
func (c *Cluster) URL(user, database string) string {
	// libpq does not read "+" as a space.
	host := strings.ReplaceAll(url.QueryEscape(c.socketDir), "+", "%20")
	u := url.URL{
		Scheme:   "postgres",
		User:     url.User(user),
		Path:     "/" + database,
		RawQuery: "host=" + host + "&port=" + port + "&sslmode=disable",
	}
	return u.String()
}

// Program is the path of a program, such as pg_dump, in the server's installation.
func (c *Cluster) Program(name string) string {
	return filepath.Join(c.bin, name)
}

// Keep starts the server again whenever it stops, until ctx ends. It fails if it cannot.
func (c *Cluster) Keep(ctx context.Context) error {
	return c.keep(ctx)
}

// Close lets go of the cluster, and stops the server if no one else has it
// open. Later calls return the first one's result.
func (c *Cluster) Close() error {
	return c.close()
}

// DefaultDir is the --data folder to use when none is given.
func DefaultDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/parley", nil
	}
	if dataHome := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dataHome) {
		return filepath.Join(dataHome, "parley"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no default data folder, so pass --data: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "parley"), nil
	}
	return filepath.Join(home, ".local", "share", "parley"), nil
}
