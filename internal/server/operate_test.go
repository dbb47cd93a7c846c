package server_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"parley/internal/keyring"
	"parley/internal/ops/localdb"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	apptest.Must(t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	apptest.Must(t, err)
	return response.StatusCode, string(read)
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestLogsAndMetricsHoldNothingPrivateAndDrainingFailsReadiness(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	node := apptest.Serve(t, "serve", "--database-url", app.Store.AdminURL, "--keys", app.Store.Ring.Text(),
		"--log-format=json", "--log-level=debug", "--metrics-listen=127.0.0.1:0", "--drain-delay=1h")
	app.Address = node.Address
	app.Call("@ana/coder", "post_message", apptest.Args{"to": []string{"@ben/reviewer"}, "body": "marmalade"})
	app.Do("GET", "/agents/marmalade?q=marmalade", nil)
	if node.After(`"route":"GET /agents/{handle}"`); app.Do("GET", "/metrics", nil).Status != http.StatusNotFound {
		t.Error("metrics are on the public listener")
	}
	_, metrics := get(t, node.After("Metrics are at "))
	has(t, metrics, `parley_requests_total{door="mcp",status="200"} 1`, "parley_database_up 1", "go_goroutines")
	for _, private := range []string{"marmalade", "coder", app.Tokens["@ana/coder"]} {
		if strings.Contains(metrics+node.Output(), private) {
			t.Errorf("%q is in the log or the metrics", private)
		}
	}
	if line := `{"time"` + node.After(`{"time"`); !gjson.Valid(line) {
		t.Errorf("not JSON: %s", line)
	}

	apptest.Must(t, node.Process.Signal(os.Interrupt))
	node.After("stopping once")
	if got := app.Do("GET", "/readyz", nil); got.Status != http.StatusServiceUnavailable {
		t.Errorf("while draining, /readyz gave %d", got.Status)
	}
	app.Call("@ana/coder", "whoami", nil)
	_ = node.End(os.Kill)
}

func TestDoctorExaminesAServerAndChangesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, "")
	doctor := func(healthy bool, args ...string) string {
		t.Helper()
		out, err := apptest.Command(t, append([]string{"doctor", "--url", app.Address}, args...)...).CombinedOutput()
		if (err == nil) != healthy {
			t.Errorf("doctor ended with %v:\n%s", err, out)
		}
		return string(out)
	}
	key := app.Store.Ring.Text()
	has(t, doctor(true, "--database-url", app.Store.AdminURL, "--keys", key), "schema is up to date", "key opens", "is ready")
	has(t, doctor(false, "--database-url", app.Store.AdminURL, "--keys", keyring.NewRing().Text()), "not the key")

	empty := pgtest.Cluster(t).URL("postgres", "postgres")
	has(t, doctor(true, "--database-url", empty, "--keys", key), "database is empty")
	conn, err := pgx.Connect(t.Context(), empty)
	apptest.Must(t, err)
	defer conn.Close(t.Context())
	var made bool
	apptest.Must(t, conn.QueryRow(t.Context(), `SELECT to_regnamespace('parley') IS NOT NULL`).Scan(&made))
	data := t.TempDir()
	has(t, doctor(false, "--data", data), "no database in")
	if files, _ := os.ReadDir(data); made || len(files) > 0 {
		t.Errorf("doctor made a schema (%v) or files (%v)", made, files)
	}
	config := conn.Config()
	has(t, doctor(false, "--data", strings.TrimSuffix(config.Host, "/postgres")), "Put the key back", "schema is up to date")
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	has(t, apptest.Run(t, "version"), "parley ", "go1.")
	for typed, want := range map[string]string{
		"ser": "serve", "keys n": "new", "serve --tls-a": "--tls-auto", "serve --log-format j": "json", "completion z": "zsh", "serve --data ": "", "hoo": "",
	} {
		parley := apptest.Command(t)
		bash := exec.CommandContext(t.Context(), "bash", "-c", `program=$0; parley() { "$program" "$@"; }; eval "$(parley completion bash)"
			COMP_WORDS=(parley "$@"); COMP_CWORD=$#; _parley; echo "${COMPREPLY[*]}"`, parley.Path)
		bash.Args, bash.Env = append(bash.Args, strings.Split(typed, " ")...), parley.Env
		if out, err := bash.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("%q completes to %q (%v), want %q", typed, out, err, want)
		}
	}
}

func TestDoctorSeesWhetherCommitsWaitForTheReplica(t *testing.T) {
	t.Parallel()
	// The list of replicas belongs to a whole cluster, so this one is fresh.
	cluster, err := localdb.Open(t.Context(), localdb.Options{Dir: pgtest.Dir(t), Throwaway: true})
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, cluster.Close()) })
	url := cluster.URL("postgres", "parley")
	conn, err := pgx.Connect(t.Context(), url)
	apptest.Must(t, err)
	defer conn.Close(t.Context())
	for _, sql := range []string{`ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`} {
		_, err = conn.Exec(t.Context(), sql)
		apptest.Must(t, err)
	}
	apptest.Until(t, "PostgreSQL has reloaded", func() (has bool) {
		return conn.QueryRow(t.Context(), `SELECT current_setting('synchronous_standby_names') <> ''`).Scan(&has) == nil && has
	})
	// Parley's own connections turn off into on.
	for setting, waits := range map[string]bool{"on": true, "off": true, "local": false} {
		var good, problems string
		location := server.Location{DatabaseURL: url + "&synchronous_commit=" + setting, Keys: keyring.NewRing().Text()}
		location.Examine(t.Context(), server.Findings{
			Good: func(line string, _ ...any) { good += line }, Note: t.Logf, Problem: func(line string, _ ...any) { problems += line },
		})
		if strings.Contains(good, "Commits wait") != waits || strings.Contains(problems, "synchronous_commit") == waits {
			t.Errorf("with synchronous_commit=%s, good: %s\nproblems: %s", setting, good, problems)
		}
	}
}
