package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/internal/keyring"
	"parley/internal/ops/localdb"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func failsSaying(t *testing.T, want string, args ...string) {
	t.Helper()
	out, err := apptest.Command(t, args...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), want) {
		t.Fatalf("parley %s gave %v, want a failure that says %q:\n%s", args[0], err, want, out)
	}
}

func TestAWrongOrMissingKeyStopsTheStart(t *testing.T) {
	t.Parallel()
	data := pgtest.Dir(t)
	key, other := filepath.Join(data, "keys"), filepath.Join(t.TempDir(), "other")
	seedPair(t, "--data", data)
	apptest.Run(t, "keys", "new", "--keys", other)
	for _, file := range []string{key, other} {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("%s: %v, %v", file, info, err)
		}
	}
	failsSaying(t, "exists", "keys", "new", "--data", data)

	serve := []string{"serve", "--listen", "127.0.0.1:0", "--data", data}
	failsSaying(t, "not the key", append(serve, "--keys", other)...)
	apptest.Must(t, os.Rename(key, other))
	failsSaying(t, "key is missing", serve...)
	apptest.Run(t, "invite", "--data", data, "--keys", other)
}

func TestAnExistingServerNeedsNoSuperuser(t *testing.T) {
	t.Parallel()
	// Roles belong to a whole cluster, so this one is fresh.
	cluster, err := localdb.Open(t.Context(), localdb.Options{Dir: pgtest.Dir(t), Throwaway: true})
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, cluster.Close()) })
	admin, err := pgx.Connect(t.Context(), cluster.URL("postgres", "postgres"))
	apptest.Must(t, err)
	defer admin.Close(t.Context())
	key := strings.TrimSpace(apptest.Run(t, "keys", "new"))

	// The second account finds Parley's roles already there.
	for _, name := range []string{"staging", "production"} {
		for _, sql := range []string{"CREATE ROLE " + name + " LOGIN CREATEROLE", "CREATE DATABASE " + name + " OWNER " + name} {
			_, err = admin.Exec(t.Context(), sql)
			apptest.Must(t, err)
		}
		failsSaying(t, "needs --keys", "invite", "--database-url", cluster.URL(name, name))
		location := []string{"--database-url", cluster.URL(name, name), "--keys", key}
		tokens := seedPair(t, location...).Tokens
		one, other := apptest.Serve(t, "serve", location...), apptest.Serve(t, "serve", location...)
		sent := useTool(t, one.Address, tokens["@ana/coder"], "post_message", apptest.Args{"to": "@ben/reviewer", "body": "Hello"})
		read := useTool(t, other.Address, tokens["@ben/reviewer"], "check_inbox", nil)
		if !sent.Exists() || read.Get("messages.0.untrusted.body").Str != "Hello" {
			t.Fatalf("sent %s and read %s\n%s", sent, read, one.Output())
		}
		apptest.Must(t, one.End(os.Interrupt))
		apptest.Must(t, other.End(os.Interrupt))
	}
}

func TestANewVersionIsPrintedWhenTheKeysAreInAVariable(t *testing.T) {
	t.Parallel()
	old, folder := strings.TrimSpace(keyring.NewRing().Text()), t.TempDir()
	command := apptest.Command(t, "keys", "new", "--key-version", "2")
	command.Dir, command.Env = folder, append(command.Env, "PARLEY_KEYS="+old, "PARLEY_DATA="+folder)
	out, err := command.CombinedOutput()
	apptest.Must(t, err)
	if files, _ := os.ReadDir(folder); len(files) > 0 || strings.Contains(string(out), old) {
		t.Fatalf("it made the files %v, and printed %s", files, out)
	}
	ring, err := keyring.Load(string(out))
	if err != nil || ring.Current() != 2 {
		t.Fatalf("it printed %s (%v)", out, err)
	}
}
