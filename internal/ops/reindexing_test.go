package ops_test

import (
	"encoding/json"
	"os"
	"strconv"
	"testing"
	"time"

	"parley/internal/ops/indexing"
	"parley/internal/testkit/apptest"
)

const oldSignatures = `message_keys WHERE length(signature) % 32 = 0`

func TestReleasedMailIsFoundBeforeAndAfterItIsIndexedAgain(t *testing.T) {
	const dir = "testdata/schema-015"
	var want fixture
	text, err := os.ReadFile(dir + "/expected.json")
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	w, ctx := start(t), t.Context()
	store := w.restoreStore(dir+"/backup", dir, "")
	for _, vault := range column(t, store.Jobs, `SELECT DISTINCT vault_id::text FROM message_keys`) {
		id, err := strconv.ParseInt(vault, 10, 64)
		must(t, err)
		must(t, indexing.Pack(ctx, store.Jobs, id, 2))
	}
	// The job replaces no signature that is locked.
	locking, err := store.Jobs.Begin(ctx)
	must(t, err)
	defer locking.Rollback(ctx) //nolint:errcheck // it has ended, unless the test has failed
	_, err = locking.Exec(ctx, `SELECT FROM message_keys FOR SHARE`)
	must(t, err)
	r := w.serve(store)
	r.Tokens = want.Tokens
	r.pass(-time.Since(want.At))

	equal(t, "with the released signatures", r.find("@ana/coder", "walrus"), want.Found)
	equal(t, "by a word whose stem is another", r.find("@ana/coder", "notes"), "walrus post for @ana/coder walrus task")
	equal(t, "new signatures so far", r.Count(`message_keys`)-r.Count(oldSignatures), 0)
	must(t, locking.Rollback(ctx))

	apptest.Until(t, "the job is done", func() bool { return r.Count(`installation WHERE has_old_signatures`) == 0 })
	equal(t, "old signatures and their packs", r.Count(oldSignatures)+r.Count(`signature_packs`), 0)
	equal(t, "by the same word", r.find("@ana/coder", "walrus"), want.Found)
	equal(t, "by its plural", r.find("@ana/coder", "walruses"), want.Found)
	equal(t, "by a file's name", r.find("@ana/coder", "note"), "walrus post for @ana/coder walrus task")
}
