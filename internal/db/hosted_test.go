package db_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/ops/localdb"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func execute(t *testing.T, url string, statements ...string) {
	t.Helper()
	conn := connect(t, url)
	for _, sql := range statements {
		_, err := conn.Exec(t.Context(), sql)
		apptest.Must(t, err)
	}
}

// emptyDatabase makes a database that Parley has never seen, and returns its name.
func emptyDatabase(t *testing.T) string {
	t.Helper()
	apptest.NewStore(t) // the roles belong to the cluster, and only one test may make them
	name := "empty_" + strings.ToLower(rand.Text())
	execute(t, pgtest.Cluster(t).URL("postgres", "postgres"), `CREATE DATABASE `+name)
	return name
}

func failsSaying(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error that says %q", err, words)
	}
}

func TestServesBehindProxiesAndPoolers(t *testing.T) {
	t.Parallel()
	for name, urlOf := range map[string]func(*testing.T, string) string{
		"a proxy that drops parameters": func(t *testing.T, database string) string {
			return "postgres://postgres@" + pgtest.Proxy(t) + "/" + database + "?sslmode=disable"
		},
		"PgBouncer in session mode": func(t *testing.T, database string) string {
			return pgtest.PgBouncer(t, database, "pool_mode = session\ndefault_pool_size = 80")
		},
	} {
		t.Run(name, func(t *testing.T) {
			database := emptyDatabase(t)
			location := server.Location{DatabaseURL: urlOf(t, database), Keys: keyring.NewRing().Text(), Data: t.TempDir()}
			store, err := location.Open(t.Context(), io.Discard)
			apptest.Must(t, err)
			t.Cleanup(func() { apptest.Must(t, store.Close()) })
			app := apptest.StartOn(t, store, apptest.Pair, func(s *server.Settings) { s.HourlySends = 1 })

			letter := apptest.Args{"to": "@ben/reviewer", "body": "through the proxy"}
			app.Call("@ana/coder", "post_message", letter)
			if inbox := app.Call("@ben/reviewer", "check_inbox", apptest.Args{}); !strings.Contains(inbox.Raw, "through the proxy") {
				t.Errorf("the inbox has %s", inbox)
			}
			if second := app.TryCall("@ana/coder", "post_message", letter); second.Get("error.code").Str != "rate_limited" {
				t.Errorf("past the operator's limit, a send gave %s", second)
			}
			if seen, err := db.Value[int](t.Context(), app.As("@cyd").DB, `SELECT count(*) FROM messages`); err != nil || seen > 0 {
				t.Errorf("a stranger sees %d messages (%v)", seen, err)
			}
			direct := connect(t, pgtest.Cluster(t).URL("postgres", database))
			if strays := column(t, direct, `SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'
				OR schemaname = 'parley' AND tableowner <> 'parley_owner'`); len(strays) > 0 {
				t.Errorf("these tables have the wrong schema or owner: %v", strays)
			}

			heard := make(chan string, 1)
			listening, stop := context.WithTimeout(t.Context(), apptest.Patience)
			defer stop()
			_ = app.DB.Listen(listening, func() { apptest.Must(t, app.DB.Notify(listening, "hello")) }, func(payload string) {
				if payload == "hello" && len(heard) == 0 {
					heard <- payload
					stop()
				}
			})
			if len(heard) == 0 {
				t.Error("no notification came through")
			}
		})
	}
}

func TestTransactionPoolingIsRefusedBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	database := emptyDatabase(t)
	for _, settings := range []string{"pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1", "pool_mode = statement"} {
		url := pgtest.PgBouncer(t, database, settings)
		// While two transactions are open, the pooler comes to hold two server processes.
		if strings.Contains(settings, "round_robin") {
			first := connect(t, url)
			apptest.Must(t, first.PgConn().Exec(t.Context(), `BEGIN`).Close())
			execute(t, url, `BEGIN`, `COMMIT`)
			apptest.Must(t, first.PgConn().Exec(t.Context(), `COMMIT`).Close())
		}
		if err := db.Migrate(t.Context(), url); !errors.Is(err, db.ErrSharedSessions) {
			t.Errorf("with %s, Migrate gave %v", settings, err)
		}
		if left := column(t, connect(t, url+"&default_query_exec_mode=simple_protocol"), `SELECT nspname::text FROM pg_namespace WHERE nspname LIKE 'parley%'
			UNION ALL SELECT setting FROM pg_settings WHERE name = 'search_path' AND setting LIKE '%parley%'`); len(left) > 0 {
			t.Errorf("with %s, Migrate left %v", settings, left)
		}
	}
}

func TestAnAccountIsToldWhatItLacks(t *testing.T) {
	t.Parallel()
	// The roles belong to a whole cluster, so this one is fresh.
	cluster, err := localdb.Open(t.Context(), localdb.Options{Dir: pgtest.Dir(t), Throwaway: true})
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, cluster.Close()) })
	root, first, second := cluster.URL("postgres", "postgres"), cluster.URL("First One", "parley"), cluster.URL("second", "second")
	execute(t, root, `CREATE ROLE "First One" LOGIN`, `CREATE ROLE second LOGIN`, `CREATE DATABASE second OWNER second`)

	failsSaying(t, db.Migrate(t.Context(), first), "needs CREATEROLE")
	execute(t, root, `ALTER ROLE "First One" CREATEROLE`)
	failsSaying(t, db.Migrate(t.Context(), first), "needs CREATE on the database")
	execute(t, root, `GRANT CREATE ON DATABASE parley TO "First One"`)
	apptest.Must(t, db.Migrate(t.Context(), first))

	err = db.Migrate(t.Context(), second)
	failsSaying(t, err, "another installation")
	execute(t, first, regexp.MustCompile(`GRANT [^"]+`).FindString(err.Error()))
	apptest.Must(t, db.Migrate(t.Context(), second))
	if found, err := db.Inspect(t.Context(), second); err != nil || found.Obstacle != nil {
		t.Errorf("once the advice was followed, Inspect gave %v and %v", found.Obstacle, err)
	}
}

func TestTablesThatWereLeftInPublicAreExplained(t *testing.T) {
	t.Parallel()
	url := pgtest.Cluster(t).URL("postgres", emptyDatabase(t))
	execute(t, url, `CREATE SCHEMA parley; CREATE TABLE parley.migrations (); CREATE TABLE public.key_checks ()`)
	failsSaying(t, db.Migrate(t.Context(), url), "use a new, empty database")
}

func TestOlderRulesNeverReplaceNewerOnes(t *testing.T) {
	t.Parallel()
	url := apptest.NewStore(t).AdminURL
	conn := connect(t, url)
	for version, installs := range map[int]bool{db.RulesVersion - 1: true, db.RulesVersion: true, db.RulesVersion + 1: false} {
		execute(t, url, fmt.Sprintf(`UPDATE parley.installation SET rules_version = %d, rules_digest = 'other'`, version))
		err := db.Migrate(t.Context(), url)
		want := fmt.Sprint(db.RulesVersion, " replaced")
		if installs {
			apptest.Must(t, err)
		} else {
			failsSaying(t, err, "run a newer Parley")
			want = fmt.Sprint(version, " kept")
		}
		got := column(t, conn, `SELECT rules_version || CASE rules_digest WHEN 'other' THEN ' kept' ELSE ' replaced' END FROM parley.installation`)
		if got[0] != want {
			t.Errorf("from version %d, the rules are %s, want %s", version, got[0], want)
		}
	}
}
