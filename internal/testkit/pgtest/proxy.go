package pgtest

import (
	"io"
	"maps"
	"net"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// Proxy puts the shared cluster on a loopback port, and returns its address. As some hosts' proxies
// do, it silently drops all but a few start-up parameters. Its clients need sslmode=disable.
func Proxy(t testing.TB) string {
	t.Helper()
	config, err := pgconn.ParseConfig(Cluster(t).URL("postgres", "postgres"))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, config)
		}
	}()
	return listener.Addr().String()
}

func relay(client net.Conn, to *pgconn.Config) {
	defer client.Close()
	opening, err := pgproto3.NewBackend(client, client).ReceiveStartupMessage()
	if err != nil {
		return
	}
	if startup, ok := opening.(*pgproto3.StartupMessage); ok {
		maps.DeleteFunc(startup.Parameters, func(name, _ string) bool {
			return !slices.Contains([]string{"user", "database", "options", "application_name"}, name)
		})
	}
	encoded, err := opening.Encode(nil)
	if err != nil {
		return
	}
	network, address := pgconn.NetworkAddress(to.Host, to.Port)
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		if _, err := server.Write(encoded); err == nil {
			_, _ = io.Copy(server, client)
		}
	}()
	_, _ = io.Copy(client, server)
}
