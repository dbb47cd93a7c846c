package ops_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/ops/backup"
	"parley/internal/ops/operator"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/s3test"
)

const mib = 1 << 20

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

// stores is a world, and the folder that it keeps files in if that is not its database.
type stores struct {
	world
	folder *s3test.Folder
}

func inBothStores(t *testing.T, test func(*testing.T, stores)) {
	t.Parallel()
	t.Run("database", func(t *testing.T) { test(t, stores{world: startWithFiles(t)}) })
	t.Run("s3", func(t *testing.T) {
		w := startWithFiles(t)
		folder := s3test.New(t)
		w.Stop()
		test(t, stores{world{w.WithBucket(folder.URL()), t}, &folder})
	})
}

// chunks counts those in both stores.
func (w stores) chunks() int {
	if w.folder == nil {
		return w.Count(`file_chunks`)
	}
	return w.Count(`file_chunks`) + len(w.folder.Objects())
}

func (w stores) untilChunksAre(want int) {
	w.t.Helper()
	apptest.Until(w.t, "the sweep is done", func() bool { return w.Count(`files WHERE remove_at IS NOT NULL`) == 0 })
	equal(w.t, "chunks", w.chunks(), want)
}

func (w world) attach(from, to string, data []byte) uuid.UUID {
	w.t.Helper()
	upload := w.Upload(from, "build.bin", data)
	w.Send(from, message.Draft{To: []string{to}, Uploads: []message.Upload{upload}})
	return upload.ID
}

func (w world) has(reader string, id uuid.UUID, want []byte) {
	w.t.Helper()
	equal(w.t, reader+" reads the file's bytes", bytes.Equal(w.Download(reader, id), want), true)
}

func TestRetentionRemovesAFileWithItsLastMessage(t *testing.T) {
	inBothStores(t, func(t *testing.T, w stores) {
		data := noise(mib + 1)
		forwarded := w.attach("@ana", "@ben", data)
		w.attach("@ana", "@ben", data)
		w.pass(100 * day)
		w.Send("@ben", message.Draft{To: []string{"@cyd"}, Uploads: []message.Upload{{ID: forwarded}}})
		unsealed, err := operator.Unsealed(t.Context(), w.Store.Jobs)
		must(t, err)
		equal(t, "columns that look unsealed", len(unsealed), 0)

		w.pass(81 * day)
		w.purge()
		w.untilChunksAre(2)
		w.has("@cyd", forwarded, data)
		w.pass(100 * day)
		w.purge()
		w.untilChunksAre(0)
	})
}

func TestDeletingAnAccountShredsItsFilesInBackupsToo(t *testing.T) {
	inBothStores(t, func(t *testing.T, w stores) {
		data := noise(9)
		shared, private, unsent := w.attach("@ben", "@ana", data), w.attach("@ben", "@ben/reviewer", data), w.Upload("@ben", "unsent", data).ID
		w.has("@ana", shared, data)
		dir, _ := w.backUp()
		w.confirm("@ben")
		w.post("@ben", "/settings/data/delete", http.StatusNoContent, "confirm", "ben")
		w.purge()
		w.untilChunksAre(1)
		_, err := w.Store.WriteLedger(t.Context())
		must(t, err)

		r := stores{world: w.restore(dir, w.Store.Data)}
		r.purge()
		r.untilChunksAre(1)
		for _, each := range []world{w.world, r.world} {
			each.has("@ana", shared, data)
			equal(t, "tables with his other files", len(each.tablesWith(private, unsent)), 0)
		}
	})
}

func TestAnExportHoldsEachFileWhole(t *testing.T) {
	inBothStores(t, func(t *testing.T, w stores) {
		data := noise(2*mib + 1)
		id := w.attach("@ben", "@ana", data)
		for _, name := range []string{"", "renamed.bin"} {
			w.Send("@ana", message.Draft{To: []string{"@ana/coder"}, Uploads: []message.Upload{{ID: id, Name: name}}})
		}
		archive, messages := w.export("@ana", func() {})
		paths := messages.Get("#.attachments.#.path|@flatten").Array()
		equal(t, "paths", len(paths), 3)
		entries := slices.DeleteFunc(slices.Clone(archive.File), func(f *zip.File) bool { return !strings.HasPrefix(f.Name, "attachments/") })
		equal(t, "entries, one for each name", len(entries), 2)
		for _, path := range paths {
			got, err := fs.ReadFile(archive, path.Str)
			must(t, err)
			equal(t, path.Str, bytes.Equal(got, data), true)
		}
	})
}

func TestBackupsHoldAFileOnceAndEachRestoresAlone(t *testing.T) {
	inBothStores(t, func(t *testing.T, w stores) {
		root := t.TempDir()
		backUp := func(name string) {
			_, err := w.Store.BackUp(t.Context(), filepath.Join(root, name))
			must(t, err)
		}
		areOne := func(id uuid.UUID, a, b string) bool {
			first, err := os.Stat(filepath.Join(root, a, "files", id.String()))
			must(t, err)
			second, err := os.Stat(filepath.Join(root, b, "files", id.String()))
			must(t, err)
			return os.SameFile(first, second)
		}
		want := map[uuid.UUID][]byte{}
		add := func(size int) uuid.UUID {
			id := w.attach("@ana", "@ben", noise(size))
			want[id] = noise(size)
			return id
		}
		large, rotting, _ := add(2*mib+1), add(mib), add(0)
		w.has("@ben", large, want[large])
		backUp("monday")
		backUp("tuesday")
		must(t, os.WriteFile(filepath.Join(root, "tuesday", "files", rotting.String()), []byte("rot"), 0o600))
		add(7)
		unsent := w.Upload("@ana", "unsent", noise(3))
		backUp("wednesday")
		equal(t, "three backups hold one copy", areOne(large, "monday", "wednesday"), true)
		equal(t, "a damaged copy is handed on", areOne(rotting, "tuesday", "wednesday"), false)

		away := t.TempDir()
		must(t, os.CopyFS(away, os.DirFS(filepath.Join(root, "wednesday"))))
		must(t, os.RemoveAll(root))
		before, places := w.chunks(), []string{""}
		if w.folder != nil {
			places = append(places, w.folder.URL())
		}
		for _, files := range places {
			r := w.serve(w.restoreStore(away, w.Store.Data, files))
			for id, data := range want {
				r.has("@ben", id, data)
			}
			r.has("@ana", unsent.ID, noise(3))
			equal(t, "chunks are in the database", r.Count(`file_chunks`) > 0, files == "")
			// A restored database may be a drill, so its purge must leave the first one's files alone.
			r.pass(181 * day)
			r.purge()
			apptest.Until(t, "its files are gone", func() bool { return r.Count(`files`) == 0 })
			equal(t, "the first database's chunks", w.chunks(), before)
		}
	})
}

func TestABackupSaysWhenItLacksAFile(t *testing.T) {
	w := startWithFiles(t)
	lost, kept := w.attach("@ana", "@ben", noise(1)), w.attach("@ana", "@ben", noise(2))
	w.SQL(`DELETE FROM file_chunks WHERE file_id = $1`, lost)
	dir := t.TempDir()
	_, err := w.Store.BackUp(t.Context(), dir)
	equal(t, "files were lost", errors.Is(err, backup.ErrFilesLost), true)
	failsSaying(t, err, lost.String())
	r := w.restore(dir, w.Store.Data)
	r.has("@ben", kept, noise(2))
	_, err = r.TryDownload("@ben", lost)
	failsSaying(t, err, "damaged")

	w.SQL(`UPDATE files SET in_bucket = true WHERE id = $1`, lost)
	dir = t.TempDir()
	_, err = w.Store.BackUp(t.Context(), dir)
	failsSaying(t, err, "name it with --files")
	left, _ := os.ReadDir(dir)
	equal(t, "what a failed backup leaves", len(left), 0)
}

func TestAReleasedAttachmentIsForwardedMovedAndBackedUp(t *testing.T) {
	const released = "testdata/schema-015"
	var want fixture
	text, err := os.ReadFile(filepath.Join(released, "expected.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	r := start(t).restore(filepath.Join(released, "backup"), released)
	r.Tokens = want.Tokens
	r.pass(-time.Since(want.At))
	id, words := uuid.MustParse(column(t, r.Store.Jobs, `SELECT id::text FROM files`)[0]), []byte("attached words")
	first := uuid.MustParse(column(t, r.Store.Jobs, `SELECT sealed_for::text FROM files WHERE id = $1`, id)[0])

	r.Call("@ana/coder", "post_message", apptest.Args{"to": "@ben/reviewer", "body": "Forwarded", "attachments": apptest.Args{"id": id}})
	r.SQL(`SELECT erase_messages($1)`, []uuid.UUID{first})
	equal(t, "its last word", r.Call("@ben/reviewer", "read_attachment", apptest.Args{"id": id, "offset": -5}).Get("untrusted.text").Str, "words")
	equal(t, "accounts that pay for other than they hold", r.Count(`meters m WHERE attachment_bytes <> (
		SELECT coalesce(sum(size), 0) FROM files WHERE pays_for(m.account_id, id))`), 0)

	r.Stop()
	r = world{r.WithBucket(s3test.New(t).URL()), t}
	must(t, r.Store.FileStore.MoveToBucket(t.Context(), func(int64) {}))
	equal(t, "chunks left in the database", r.Count(`file_chunks WHERE file_id = $1`, id), 0)
	r.has("@ben", id, words)
	dir, _ := r.backUp()
	must(t, r.Store.Ring.Save(filepath.Join(r.Store.Data, "keys")))
	r.restore(dir, r.Store.Data).has("@ben", id, words)
}

func TestTheCommandMovesFilesBothWays(t *testing.T) {
	t.Parallel()
	app, folder, data := apptest.Start(t, apptest.Pair), s3test.New(t), noise(mib+1)
	id := app.Upload("@ana/coder", "build.bin", data).ID
	move := []string{"files", "move", "--database-url", app.Store.AdminURL, "--keys", app.Store.Ring.Text()}
	refuses := func(why string, args ...string) {
		t.Helper()
		said, err := apptest.Command(t, append(move, args...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(said), why) || strings.Contains(string(said), "Moved") {
			t.Errorf("%v: %s", err, said)
		}
	}
	refuses("name it with --files")
	move = append(move, "--files", folder.URL())
	apptest.Until(t, "the node has reported", func() bool { return app.Count("nodes") == 1 })
	refuses("runs without --files")

	app.Stop()
	app = app.WithBucket(folder.URL())
	app.SQL(`DELETE FROM nodes WHERE NOT has_bucket`) // a node that stops has only two seconds to do that
	apptest.Until(t, "the new node has reported", func() bool { return app.Count("nodes WHERE has_bucket") == 1 })
	for _, to := range []string{"s3", "database"} {
		said := apptest.Run(t, append(move, "--to", to)...)
		if !strings.Contains(said, "files: 1") || (len(folder.Objects()) == 0) != (to == "database") || !bytes.Equal(app.Download("@ana/coder", id), data) {
			t.Errorf("to %s: %s, and the store has %v", to, said, folder.Objects())
		}
	}
}
