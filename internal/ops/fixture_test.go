package ops_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/uuid"

	"parley/internal/db"
	"parley/internal/ops/backup"
	"parley/internal/testkit/apptest"
)

var update = flag.Bool("update", false, "rewrite the database fixture of the current schema")

// fixture is what a stored database must give back. Its key and tokens open nothing but itself.
type fixture struct {
	At     time.Time
	Tokens map[string]string
	Found  string
}

func writeFixture(w world) {
	dir := fmt.Sprintf("testdata/schema-%03d", db.Schema())
	must(w.t, os.RemoveAll(dir))
	w.fill()
	_, err := backup.Write(w.t.Context(), w.Store.FileStore, filepath.Join(dir, "backup"), dir, nil)
	must(w.t, err)
	must(w.t, w.Store.Ring.Save(filepath.Join(dir, "keys")))
	expected, err := json.MarshalIndent(fixture{time.Now(), w.Tokens, w.find("@ana/coder", "walrus")}, "", " ")
	must(w.t, err)
	must(w.t, os.WriteFile(filepath.Join(dir, "expected.json"), expected, 0o600))
}

func TestEveryStoredDatabaseStillOpens(t *testing.T) {
	w := start(t)
	if *update {
		writeFixture(w)
	}
	dirs, _ := filepath.Glob("testdata/schema-*")
	if len(dirs) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, dir := range dirs {
		var want fixture
		text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
		must(t, err)
		must(t, json.Unmarshal(text, &want))
		r := w.restore(filepath.Join(dir, "backup"), dir)
		r.Tokens = want.Tokens
		r.pass(-time.Since(want.At))

		equal(t, "people told of the restore", r.Count(`activity WHERE kind = 'server_restored' AND is_news`), 3)
		says(t, want.Found, "walrus post")
		equal(t, dir, r.find("@ana/coder", "walrus"), want.Found)
		files := column(t, r.Store.Jobs, `SELECT id::text FROM files`)
		equal(t, "it has files", len(files) > 0, true)
		for _, id := range files {
			equal(t, "an attachment", string(r.Download("@ana/coder", uuid.MustParse(id))), "attached words")
		}
		r.write("@ana/coder", "new", "@ben/reviewer")
		equal(t, "new mail", r.find("@ben/reviewer", "new"), "new")
	}
}

func TestAnOlderBinaryRefusesANewerSchema(t *testing.T) {
	w := startWithFiles(t)
	w.SQL(`INSERT INTO migrations (version_id, is_applied) VALUES ($1, true)`, db.Schema()+1)
	out, err := apptest.Command(t, w.command("serve", "--listen", "127.0.0.1:0")...).CombinedOutput()
	equal(t, "it failed", err != nil, true)
	says(t, string(out), "run a newer Parley")
	dir, _ := w.backUp()
	_, err = backup.Check(dir, []string{w.Store.Data}, w.Store.Ring)
	failsSaying(t, err, "run a newer Parley")
}
