// Package apptest gives a test its own database, a running server and a cast, in one call.
//
// A package that uses it needs: func TestMain(m *testing.M) { pgtest.Main(m) }
package apptest

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5"

	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/ops/cast"
	"parley/internal/ops/filestore"
	"parley/internal/ops/operator"
	"parley/internal/server"
	"parley/internal/testkit/pgtest"
)

// Pair is a cast in which @ana/coder and @ben/reviewer may write to each other. @cyd and her agent
// are strangers to both.
const Pair = `{
	"people": [
		{"handle": "ana", "admin": true, "agents": [{"handle": "coder"}]},
		{"handle": "ben", "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "agents": [{"handle": "scout"}]}],
	"contacts": [["@ana", "@ben"]],
	"grants": [{"agent": "@ana/coder", "to": "@ben"}, {"agent": "@ben/reviewer", "to": "@ana"}],
	"rules": [{"by": "@ben", "from": "@ana", "mode": "always"}, {"by": "@ana", "from": "@ben", "mode": "always"}]}`

// App is a running Parley.
type App struct {
	*server.Server
	cast.Credentials
	// Address is where it listens, such as http://127.0.0.1:41234.
	Address string
	Store   *server.Store
	// Stop shuts the server down and waits for it. The test's end does too.
	Stop func()

	t       testing.TB
	cookies *sync.Map
}

// Option changes a server's settings from their defaults.
type Option func(*server.Settings)

// Start serves a fresh database that holds a cast file's people, or nobody if that is empty.
func Start(t testing.TB, castFile string, options ...Option) *App {
	t.Helper()
	return StartOn(t, NewStore(t), castFile, options...)
}

// StartOn is Start for an empty store that the test has opened.
func StartOn(t testing.TB, store *server.Store, castFile string, options ...Option) *App {
	t.Helper()
	app := &App{Store: store, t: t, cookies: &sync.Map{}}
	if castFile != "" {
		people, err := cast.Parse([]byte(castFile))
		Must(t, err)
		app.Credentials, err = people.Seed(t.Context(), app.Store.Jobs, app.Store.Ring)
		Must(t, err)
	}
	return app.Node(options...)
}

// Node starts another server on the same database.
func (a *App) Node(options ...Option) *App {
	a.t.Helper()
	settings := server.Settings{}
	Must(a.t, kong.ApplyDefaults(&settings))
	settings.Listen = "127.0.0.1:0"
	for _, option := range options {
		option(&settings)
	}
	listener, err := net.Listen("tcp", settings.Listen)
	Must(a.t, err)
	node := *a
	node.Address = "http://" + listener.Addr().String()
	node.Server, err = server.New(a.t.Context(), a.Store, settings, listener)
	Must(a.t, err)

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- node.Serve(ctx) }()
	node.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			a.t.Errorf("serving: %v", err)
		}
	})
	a.t.Cleanup(node.Stop)
	return &node
}

var (
	migrateTemplate sync.Once
	errTemplate     error
	clones          atomic.Int64
)

// NewStore clones a migrated, empty database and gives it a fresh key.
func NewStore(t testing.TB) *server.Store {
	t.Helper()
	ctx, cluster := t.Context(), pgtest.Cluster(t)
	migrateTemplate.Do(func() { errTemplate = db.Migrate(ctx, cluster.URL("postgres", "parley")) })
	Must(t, errTemplate)
	name := fmt.Sprintf("test_%d", clones.Add(1))
	administer := func(sql string) {
		conn, err := pgx.Connect(context.Background(), cluster.URL("postgres", "postgres"))
		Must(t, err)
		defer conn.Close(context.Background())
		_, err = conn.Exec(context.Background(), sql)
		Must(t, err)
	}
	administer("CREATE DATABASE " + name + " TEMPLATE parley")
	t.Cleanup(func() { administer("DROP DATABASE " + name + " WITH (FORCE)") })

	store := &server.Store{AdminURL: cluster.URL("postgres", name), ServingURL: cluster.URL("parley_serve", name), Ring: keyring.NewRing()}
	var err error
	store.Jobs, err = db.OpenJobs(ctx, store.AdminURL)
	Must(t, err)
	t.Cleanup(store.Jobs.Close)
	store.FileStore = filestore.Store{Jobs: store.Jobs}
	Must(t, operator.AdoptKey(ctx, store.Jobs, store.Ring))
	return store
}
