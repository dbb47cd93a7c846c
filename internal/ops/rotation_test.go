package ops_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/ops/operator"
	"parley/internal/ops/rotation"
	"parley/internal/testkit/apptest"
)

func TestRotationUnderLoadSurvivesBeingKilled(t *testing.T) {
	w := startWithFiles(t)
	ctx := t.Context()
	// More accounts than one batch holds, with the lowest ids.
	var ids []int64
	var wrapped [][]byte
	for id := range int64(600) {
		ids, wrapped = append(ids, id+1), append(wrapped, w.Store.Ring.Wrap(keyring.NewVault(id+1)))
	}
	w.SQL(`WITH made AS (INSERT INTO accounts (id, handle) SELECT id, 'u' || id FROM unnest($1::bigint[]) id)
	       INSERT INTO vaults SELECT id, 1, wrapped FROM unnest($1::bigint[], $2::bytea[]) u(id, wrapped)`, ids, wrapped)
	first := w.write("@ana", "before", "@ben")
	w.Cookie("@ben") // signs him in, for after the restore
	early, _ := w.backUp()

	ana, sent := w.As("@ana"), 1
	loading, stop := context.WithCancel(ctx)
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for ; loading.Err() == nil; sent++ {
			w.Gate.Forget() // so that each send unwraps the recipient's keys
			if _, err := w.Relay.Send(ctx, ana, message.Draft{Thread: first.Thread, Body: "during"}); err != nil {
				t.Error(err)
				return
			}
		}
	})

	// A row lock stops the rotation in its second batch, where it is killed.
	blocker, err := w.Store.Jobs.Begin(ctx)
	must(t, err)
	defer func() { _ = blocker.Rollback(ctx) }()
	_, err = blocker.Exec(ctx, `SELECT FROM vaults WHERE account_id = 550 FOR UPDATE`)
	must(t, err)
	rotate := apptest.Command(t, w.command("keys", "rotate")...)
	must(t, rotate.Start())
	apptest.Until(t, "a batch is done", func() bool { return w.Count(`vaults WHERE key_version = 2`) == 500 })
	must(t, rotate.Process.Kill())
	_ = rotate.Wait()
	out, _ := apptest.Command(t, w.command("keys", "drop")...).CombinedOutput()
	says(t, string(out), "version 1 must stay")
	_, err = w.signUp("dee")
	must(t, err)
	equal(t, "accounts under the new version", w.Count(`vaults WHERE key_version = 2`), 501)
	// PostgreSQL would still finish the statement of the killed client, and leave the second run nothing to do.
	admin, err := db.ConnectAdmin(ctx, w.Store.AdminURL)
	must(t, err)
	defer admin.Close(ctx)
	_, err = admin.Exec(ctx, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))`, blocker.Conn().PgConn().PID())
	must(t, err)
	must(t, blocker.Rollback(ctx))

	report := apptest.Run(t, w.command("keys", "rotate")...)
	says(t, report, "Rotated to version 2")
	says(t, report, "version 1 wraps 0 accounts, and can be dropped")
	says(t, apptest.Run(t, w.command("keys", "drop")...), "Dropped version 1")
	ring, err := keyring.Load(w.Store.KeySource())
	must(t, err)
	equal(t, "versions in the file", fmt.Sprint(ring.Versions()), "[2]")
	apptest.Until(t, "the node forgets the old key", func() bool { return len(w.Store.Ring.Versions()) == 1 })
	stop()
	load.Wait()

	w.Gate.Forget()
	equal(t, "messages", w.Count(`messages`), sent)
	says(t, w.read("@ben", first.Thread), "during")
	equal(t, "the first message", w.find("@ben", "before"), "before")
	// A restore unwraps every account's keys, here with the new version alone.
	equal(t, "an earlier backup", w.restore(early, w.Store.Data).read("@ben", first.Thread), "before")
}

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestNothingIsWrappedUnderAKeyThatANodeLacks(t *testing.T) {
	w := startWithFiles(t)
	other := w.withFiles()
	apptest.Until(t, "both nodes report", func() bool { return w.Count(`nodes`) == 2 })
	notes, done := make(lines, 10), make(chan error, 1)
	r := rotation.Rotation{Jobs: w.Store.Jobs, Source: w.Store.KeySource(), Notes: notes, Progress: func(int, int) {}}
	go func() { _, err := r.Rotate(t.Context()); done <- err }()
	for waiting := false; !waiting; {
		select {
		case line := <-notes:
			waiting = strings.Contains(line, "to get version 2") && strings.Contains(line, strings.TrimPrefix(other.Address, "http://"))
		case err := <-done:
			t.Fatalf("the rotation did not wait (%v)", err)
		}
	}
	apptest.Until(t, "the first node has the key", func() bool { return len(w.Store.Ring.Versions()) == 2 })
	_, err := w.signUp("dee")
	must(t, err)
	equal(t, "accounts under the new version", w.Count(`vaults WHERE key_version = 2`), 0)

	keys, err := os.ReadFile(w.Store.KeySource())
	must(t, err)
	must(t, os.WriteFile(other.Store.KeySource(), keys, 0o600))
	w.SQL(`SELECT announce('keys')`) // sooner than its next look
	must(t, <-done)
	equal(t, "accounts under the old version", w.Count(`vaults WHERE key_version = 1`), 0)
	other.Gate.Forget()
	other.write("@ana", "after", "@ben")

	w.SQL(`INSERT INTO oauth_sign_ins SELECT min(id), '', '', '', '', NULL, NULL, NULL, (SELECT max(activated_at) FROM key_checks) FROM credentials`)
	_, err = r.Drop(t.Context(), func() error { return nil })
	failsSaying(t, err, "OAuth refresh may be repeated")
	failsSaying(t, operator.AdoptKey(t.Context(), w.Store.Jobs, keyring.NewVersion(2)), "not the key")
	r.Source, r.Notes = string(keys), io.Discard
	_, err = r.Rotate(t.Context())
	failsSaying(t, err, "--key-version 3")
}

func TestTheAdminIsToldToSaveTheKeyUntilItIsDone(t *testing.T) {
	w := startWithFiles(t)
	asks := func(person string) bool { return strings.Contains(w.page(person, "/"), "Save the encryption key") }
	equal(t, "someone else is asked", asks("@ben"), false)
	w.post("@ben", "/checklist/key/1", http.StatusNotFound)
	w.post("@ana", "/checklist/hide", http.StatusNoContent)
	equal(t, "asked after hiding the list", asks("@ana"), true)
	equal(t, "offered a Hide that hides nothing", strings.Contains(w.page("@ana", "/"), "/checklist/hide"), false)
	w.post("@ana", "/checklist/key/1", http.StatusNoContent)
	equal(t, "asked after saving", asks("@ana"), false)
	_, err := rotation.Rotation{Jobs: w.Store.Jobs, Source: w.Store.KeySource(), Notes: io.Discard, Progress: func(int, int) {}}.Rotate(t.Context())
	must(t, err)
	equal(t, "asked after a rotation", asks("@ana"), true)
}
