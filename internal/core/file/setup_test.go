package file_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/ops/purge"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
	"parley/internal/testkit/s3test"
)

func TestMain(m *testing.M) { pgtest.Main(m, s3test.Stop) }

const (
	coder    = "@ana/coder"
	reviewer = "@ben/reviewer"
	scout    = "@cyd/scout"

	kib = 1 << 10
	mib = 1 << 20
)

type world struct {
	*apptest.App
	t *testing.T
	// folder is nil if files are in the database.
	folder *s3test.Folder
}

func start(t *testing.T, options ...apptest.Option) world {
	return world{App: apptest.Start(t, apptest.Pair, options...), t: t}
}

func (w world) withBucket(options ...apptest.Option) world {
	folder := s3test.New(w.t)
	w.Stop()
	return world{App: w.WithBucket(folder.URL(), options...), t: w.t, folder: &folder}
}

func inBothStores(t *testing.T, test func(*testing.T, world), options ...apptest.Option) {
	t.Parallel()
	t.Run("database", func(t *testing.T) { test(t, start(t, options...)) })
	t.Run("s3", func(t *testing.T) { test(t, start(t).withBucket(options...)) })
}

func quotaMiB(quota int64) apptest.Option {
	return func(s *server.Settings) { s.AttachmentQuota = quota }
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func (w world) send(from, to string, uploads ...message.Upload) message.Receipt {
	w.t.Helper()
	return w.Send(from, message.Draft{To: []string{to}, Uploads: uploads})
}

func (w world) reads(who string, id uuid.UUID, want []byte) {
	w.t.Helper()
	if got := w.Download(who, id); !bytes.Equal(got, want) {
		w.t.Fatalf("%s read %d bytes, which are not the %d that were stored", who, len(got), len(want))
	}
}

func (w world) cannotFind(id uuid.UUID, everyone ...string) {
	w.t.Helper()
	for _, who := range everyone {
		_, err := w.TryDownload(who, id)
		apptest.Refused(w.t, err, "not_found")
		_, err = w.TrySend(who, message.Draft{To: []string{w.As(who).Owner() + "/" + agentOf[w.As(who).Owner()]}, Uploads: []message.Upload{{ID: id}}})
		apptest.Refused(w.t, err, "not_found")
	}
}

var agentOf = map[string]string{"@ana": "coder", "@ben": "reviewer", "@cyd": "scout"}

func (w world) charged(who string, want int) {
	w.t.Helper()
	var got int
	apptest.Must(w.t, w.Store.Jobs.QueryRow(w.t.Context(),
		`SELECT coalesce((SELECT attachment_bytes FROM meters WHERE account_id = $1), 0)`, w.As(who).Account).Scan(&got))
	if got != want {
		w.t.Fatalf("%s is charged for %d bytes, want %d", who, got, want)
	}
}

func (w world) erase(id uuid.UUID) {
	w.t.Helper()
	w.SQL(`SELECT erase_messages($1)`, []uuid.UUID{id})
}

// holds sweeps, and checks how many files are left and that there are no chunks but theirs.
func (w world) holds(files int) {
	w.t.Helper()
	_, err := purge.Run(w.t.Context(), w.Store.Jobs)
	apptest.Must(w.t, err)
	_, err = w.Store.FileStore.Sweep(w.t.Context())
	apptest.Must(w.t, err)
	chunks := w.Count(`file_chunks`)
	if w.folder != nil {
		chunks += len(w.folder.Objects())
	}
	if got, want := w.Count(`files`), w.Count(`files, generate_series(1, chunks)`); got != files || chunks != want {
		w.t.Fatalf("there are %d files and %d chunks, want %d and %d", got, chunks, files, want)
	}
}
