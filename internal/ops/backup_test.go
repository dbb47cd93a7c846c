package ops_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"parley/internal/auth/signin"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/keyring"
	"parley/internal/ops/backup"
	"parley/internal/ops/operator"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

// startWithFiles serves with a key file and a ledger in a folder, as a real server does.
func startWithFiles(t *testing.T) world {
	w := start(t)
	w.Stop()
	return w.withFiles()
}

// withFiles starts a node that has a folder of its own.
func (w world) withFiles() world {
	app, store := *w.App, *w.Store
	store.Data, store.Ring, app.Store = w.t.TempDir(), store.Ring.Snapshot(), &store
	must(w.t, store.Ring.Save(store.KeySource()))
	return world{app.Node(), w.t}
}

func (w world) backUp() (dir, ledger string) {
	dir = w.t.TempDir()
	ledger, err := w.Store.BackUp(w.t.Context(), dir)
	must(w.t, err)
	return dir, ledger
}

// restore serves a new database that is filled from a backup, with the key and the ledger in data.
func (w world) restore(dir, data string) world { return w.serve(w.restoreStore(dir, data, "")) }

// restoreStore takes --files too.
func (w world) restoreStore(dir, data, files string) *server.Store {
	url := apptest.NewStore(w.t).AdminURL
	location := server.Location{DatabaseURL: url, Keys: filepath.Join(data, "keys"), Data: w.t.TempDir(), Files: files}
	must(w.t, location.Restore(w.t.Context(), dir, io.Discard))
	store, err := location.Open(w.t.Context(), io.Discard)
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, store.Close()) })
	return store
}

func (w world) serve(store *server.Store) world {
	app := *w.App
	app.Store = store
	return world{app.Node(), w.t}
}

// untilLedgerIsWritten waits for the running server, so only its keeping the ledger as things happen can pass a test.
func (w world) untilLedgerIsWritten(dir string) {
	for range 3 { // it also writes twice as it starts
		since := time.Now()
		w.SQL(`UPDATE key_checks SET is_saved = is_saved`)
		apptest.Until(w.t, "the ledger is rewritten", func() bool {
			checked, err := backup.Check(dir, []string{w.Store.Data}, w.Store.Ring)
			_, at := checked.Times()
			return err == nil && at.After(since)
		})
	}
}

func TestARestoreRevivesNothing(t *testing.T) {
	w := startWithFiles(t)
	ctx, ana, ben := t.Context(), w.As("@ana"), w.As("@ben")
	shared, private := w.write("@ben", "shared", "@ana"), w.write("@ben", "private", "@ben/reviewer")
	signedOut, err := w.signUp("dee")
	must(t, err)
	invite, err := operator.Invite(ctx, w.Store.Jobs)
	must(t, err)
	wrapped := column(t, w.Store.Jobs, `SELECT encode(wrapped, 'hex') FROM vaults WHERE account_id = $1`, ben.Account)[0]
	w.confirm("@ben")
	w.SQL(`INSERT INTO recovery_codes (hash, account_id) VALUES ('used', $1), ('unused', $1)`, ana.Account)
	dir, _ := w.backUp()

	w.SQL(`DELETE FROM recovery_codes WHERE hash = 'used'`)
	must(t, signin.DeleteAccount(ctx, ben, "ben", ""))
	must(t, agent.RevokeAll(ctx, ana, "@ana/coder"))
	must(t, agent.Delete(ctx, ana, "@ana/drafter", "drafter"))
	newToken, err := agent.NewToken(ctx, ana, "@ana/coder", "new")
	must(t, err)
	dee, err := w.Gate.Person(ctx, signedOut)
	must(t, err)
	must(t, signin.Out(ctx, dee))
	newcomer, err := w.signUp("eli")
	must(t, err)
	w.SQL(`UPDATE invites SET revoked_at = now() WHERE used_at IS NULL`)
	w.SQL(`UPDATE passwords SET verifier = 'replaced' WHERE account_id = $1`, dee.Account)
	w.purge() // which forgets what was revoked
	w.post("@ana", "/admin/accounts/cyd/suspend", http.StatusNoContent)

	w.untilLedgerIsWritten(dir)
	r := w.restore(dir, w.Store.Data)

	for name, token := range w.Tokens {
		equal(t, "the old token of "+name+" works", r.works(token), false)
	}
	equal(t, "a token made since works", r.works(newToken), true)
	for name, cookie := range map[string]string{"deleted": w.Cookie("@ben"), "signed out": signedOut} {
		_, err = r.Gate.Person(ctx, cookie)
		equal(t, name+" is refused", err != nil, true)
	}
	_, err = signin.WithPassword(ctx, r.Gate, "dee", password, "test")
	failsSaying(t, err, "do not match")
	equal(t, "recovery codes", fmt.Sprint(column(t, r.Store.Jobs, `SELECT encode(hash, 'escape') FROM recovery_codes`)), "[unused]")
	_, err = signin.CheckInvite(ctx, r.Gate, invite)
	failsSaying(t, err, "withdrawn")
	_, err = r.signUp("ben")
	failsSaying(t, err, "is taken")
	eli, err := r.Gate.Person(ctx, newcomer)
	must(t, err)
	_, err = r.Relay.Send(ctx, eli, message.Draft{Project: "eli/home", Body: "Still here"})
	must(t, err)

	equal(t, "her copy", r.read("@ana", shared.Thread), "shared")
	// His message is back as ciphertext, and its only key is under a vault that exists nowhere.
	equal(t, "keys to his message", r.Count(`message_keys WHERE message_id = $1`, private.ID), 1)
	equal(t, "vaults for those", r.Count(`message_keys JOIN vaults ON account_id = vault_id WHERE message_id = $1`, private.ID), 0)
	equal(t, "found", r.find("@ana", "private"), "")
	vault, _ := hex.DecodeString(wrapped)
	files, _ := filepath.Glob(filepath.Join(dir, "*.*"))
	stored, _ := filepath.Glob(filepath.Join(dir, "files", "*"))
	for _, file := range append(files, stored...) {
		content, err := os.ReadFile(file)
		must(t, err)
		equal(t, file+" has a key", bytes.Contains(content, vault) || bytes.Contains(content, []byte("parley-key-")), false)
	}
	r.purge()
	equal(t, "tables with his message", fmt.Sprint(r.tablesWith(private.ID)), "[]")
}

func TestABadBackupIsRefusedWithTheReason(t *testing.T) {
	w := startWithFiles(t)
	w.fill()
	good, ledger := w.backUp()
	w.Stop()
	edit := func(name string, change func([]byte) []byte) func(string) {
		return func(dir string) {
			content, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(dir, name), change(content), 0o600))
		}
	}
	remove := func(name string) func(string) {
		return func(dir string) { must(t, os.Remove(filepath.Join(dir, name))) }
	}
	flip := func(b []byte) []byte {
		for i := range 8 { // a gzip header has six bytes that mean nothing
			b[len(b)/2+i] ^= 1
		}
		return b
	}
	ledger = filepath.Base(ledger)
	file := filepath.Join("files", column(t, w.Store.Jobs, `SELECT id::text FROM files`)[0])
	for reason, spoil := range map[string]func(string){
		"messages.copy does not match": edit("messages.copy", flip),
		"copies.copy has 20 of its":    edit("copies.copy", func(b []byte) []byte { return b[:20] }),
		"threads.copy is missing":      remove("threads.copy"),
		"files.sha256 does not match":  edit("files.sha256", flip),
		file + " does not match":       edit(file, flip),
		file + " is missing":           remove(file),
		"never finished":               remove("manifest.sha256"),
		"manifest.json does not match": edit("manifest.json", flip),
		"needs the ledger":             remove(ledger),
		"is damaged or cannot be read": edit(ledger, flip),
		"not the key":                  edit("keys", func([]byte) []byte { return []byte(keyring.NewRing().Text()) }),
		"database is not empty":        func(string) {},
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(good)))
		must(t, os.CopyFS(dir, os.DirFS(w.Store.Data)))
		spoil(dir)
		location := server.Location{DatabaseURL: w.Store.AdminURL, Keys: filepath.Join(dir, "keys"), Data: dir}
		failsSaying(t, location.Restore(t.Context(), dir, io.Discard), reason)
	}

	later := t.TempDir()
	_, err := backup.Write(t.Context(), w.Store.FileStore, later, t.TempDir(), nil)
	must(t, err)
	_, err = backup.Check(later, []string{w.Store.Data}, w.Store.Ring)
	failsSaying(t, err, "ledger is older")
	_, err = backup.Write(t.Context(), w.Store.FileStore, good, w.Store.Data, nil)
	failsSaying(t, err, "is not empty")
	w.SQL(`UPDATE installation SET restoring = true`)
	_, err = server.Location{DatabaseURL: w.Store.AdminURL, Keys: w.Store.KeySource()}.Open(t.Context(), io.Discard)
	failsSaying(t, err, "has not finished")
}

func TestBackupAndRestoreOnAnEmptyMachine(t *testing.T) {
	w := startWithFiles(t)
	w.fill()
	dir, data := filepath.Join(t.TempDir(), "backup"), pgtest.Dir(t)
	says(t, apptest.Run(t, w.command("backup", dir)...), "holds no keys")
	apptest.Run(t, "restore", dir, "--data", data, "--keys", w.Store.KeySource())
	says(t, apptest.Run(t, "maintain", "--data", data, "--keys", w.Store.KeySource()), "Unsealed content: 0")

	restored := *w.App
	restored.Address = apptest.Serve(t, "serve", "--data", data, "--keys", w.Store.KeySource(), "--upkeep", "100ms").Address
	for _, voice := range []string{"@ana/coder", "@ben/reviewer"} {
		query := apptest.Args{"query": "walrus"}
		want := w.Call(voice, "search_messages", query).Get("messages").Raw
		says(t, want, "walrus task")
		equal(t, voice+"'s mail", restored.Call(voice, "search_messages", query).Get("messages").Raw, want)
	}
	restored.Call("@ana/coder", "post_message", apptest.Args{"to": []string{"@ben"}, "body": "Back again"})
	apptest.Until(t, "the server backs itself up", func() bool {
		made, _ := filepath.Glob(filepath.Join(data, "backups", "*", "manifest.sha256"))
		return len(made) == 1
	})
}

// command is an operator's command on this node's database and files.
func (w world) command(words ...string) []string {
	return append(words, "--database-url", w.Store.AdminURL, "--keys", w.Store.KeySource(), "--data", w.Store.Data)
}
