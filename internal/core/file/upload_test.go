package file_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/s3test"
)

func (w world) tryUpload(body io.Reader, size int64) error {
	_, _, err := file.Upload(w.t.Context(), w.As(coder), "file", body, size)
	return err
}

func TestAnUploadIsItsUploadersAloneUntilItIsSent(t *testing.T) {
	inBothStores(t, func(t *testing.T, w world) {
		data := noise(100)
		upload := w.Upload(coder, "notes", data)
		w.cannotFind(upload.ID, "@ana", reviewer, "@ben", scout)
		apptest.Refused(t, file.Discard(t.Context(), w.As("@ana"), upload.ID), refusal.NotFound)
		w.reads(coder, upload.ID, data)

		w.send(coder, reviewer, upload)
		for _, who := range []string{coder, "@ana", reviewer, "@ben"} {
			w.reads(who, upload.ID, data)
		}
		w.cannotFind(upload.ID, scout, "@cyd")
		apptest.Refused(t, file.Discard(t.Context(), w.As(coder), upload.ID), refusal.NotFound)
		if w.Count(`uploads`) > 0 {
			t.Error("the file's key is still kept outside its message")
		}
	})
}

func TestAnUploadGoesAfterADay(t *testing.T) {
	inBothStores(t, func(_ *testing.T, w world) {
		unused, sent := w.Upload(coder, "unused", noise(mib+5)), w.Upload(coder, "sent", noise(7))
		w.SQL(`UPDATE uploads SET lapses_at = lapses_at - interval '23 hours'`)
		w.holds(2)
		w.send(coder, reviewer, sent)
		w.charged(coder, mib+12)
		w.SQL(`UPDATE uploads SET lapses_at = lapses_at - interval '1 hour'`)
		w.cannotFind(unused.ID, coder)
		w.holds(1)
		w.charged(coder, 7)
		w.reads(reviewer, sent.ID, noise(7))
	})
}

func TestAFailedUploadLeavesNothing(t *testing.T) {
	inBothStores(t, func(t *testing.T, w world) {
		some := func(size int) io.Reader { return bytes.NewReader(noise(size)) }
		untouched := iotest.ErrReader(errors.New("the body was read"))
		apptest.Refused(t, w.tryUpload(io.MultiReader(some(2*mib+9), iotest.ErrReader(io.ErrUnexpectedEOF)), -1), refusal.Invalid)
		apptest.Refused(t, w.tryUpload(some(2*mib), 2*mib+1), refusal.Invalid)
		apptest.Refused(t, w.tryUpload(untouched, file.MaxBytes+1), refusal.TooLarge)
		apptest.Refused(t, w.tryUpload(untouched, 3*mib+1), refusal.TooLarge)
		apptest.Refused(t, w.tryUpload(some(3*mib+1), -1), refusal.TooLarge)
		apptest.Refused(t, w.tryUpload(strings.NewReader("GIF89a\x20\x4e\x20\x4e\x00\x00\x00"), -1), refusal.TooLarge)
		w.charged(coder, 0)
		w.holds(0)
		if used := w.Gate.Limits.Uploads.Used(); used != 0 {
			t.Errorf("%d bytes of memory are still charged", used)
		}

		whole := w.Upload(coder, "all that fits", noise(3*mib))
		apptest.Refused(t, w.tryUpload(some(1), -1), refusal.TooLarge)
		apptest.Must(t, file.Discard(t.Context(), w.As(coder), whole.ID))
		apptest.Must(t, w.tryUpload(some(1), -1))
		w.holds(1)
	}, quotaMiB(3))
}

func TestAnAccountKeepsOnlySoManyUnsentUploads(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.SQL(`INSERT INTO uploads SELECT gen_random_uuid(), $1, $1, 'infinity' FROM generate_series(1, 999)`, w.As(coder).Account)
	w.Upload(coder, "empty", nil)
	apptest.Refused(t, w.tryUpload(strings.NewReader(""), 0), refusal.TooLarge)
}

func TestSlowUploadsHoldNoConnectionAndLittleMemory(t *testing.T) {
	t.Parallel()
	w := start(t)
	count := 2 * int(w.DB.Stat().MaxConns())
	var uploads sync.WaitGroup
	var senders []*io.PipeWriter
	for range count {
		body, sender := io.Pipe()
		me := w.As(coder)
		uploads.Go(func() {
			_, _, err := file.Upload(t.Context(), me, "slow", body, 96*mib)
			body.CloseWithError(err)
		})
		_, err := sender.Write([]byte("a few bytes"))
		apptest.Must(t, err)
		senders = append(senders, sender)
	}
	if used := w.Gate.Limits.Uploads.Used(); used > int64(count)*256*kib {
		t.Errorf("%d uploads of a few bytes are charged %d bytes of memory", count, used)
	}
	w.charged(coder, 0)
	w.send(coder, reviewer, w.Upload(coder, "quick", noise(mib)))
	for _, sender := range senders {
		sender.Close()
	}
	uploads.Wait()
	w.holds(1)
}

func TestAStoreThatIsDownOrHangsStopsOnlyFiles(t *testing.T) {
	t.Parallel()
	w := start(t).withBucket()
	inCall := message.Draft{To: []string{reviewer}, Key: "once", Uploads: []message.Upload{{Name: "log", Data: []byte("words")}}}
	first := w.Send(coder, inCall)
	id := w.Inbox(reviewer)[0].Files[0].ID

	silent, err := net.Listen("tcp", "127.0.0.1:0") // which accepts nobody, so that connections hang
	apptest.Must(t, err)
	broken := world{App: w.WithBucket(s3test.New(t).URLThrough(silent.Addr().String())), t: t}
	broken.Gate.Bucket.Patience = 100 * time.Millisecond
	for _, state := range []string{"hangs", "is down"} {
		apptest.Refused(t, broken.tryUpload(strings.NewReader("words"), -1), refusal.Unavailable)
		_, err = broken.TryDownload(reviewer, id)
		apptest.Refused(t, err, refusal.Unavailable)
		if again := broken.Send(coder, inCall); again.ID != first.ID {
			t.Errorf("while the store %s, a retry made another message", state)
		}
		fresh := inCall
		fresh.Key = state
		_, err = broken.TrySend(coder, fresh)
		apptest.Refused(t, err, refusal.Unavailable)
		broken.Send(coder, message.Draft{To: []string{reviewer}, Body: "The store " + state})
		silent.Close()
	}
	broken.Stop()
	if got := len(w.Inbox(reviewer)); got != 3 {
		t.Errorf("%d messages arrived, want 3", got)
	}
	w.charged(coder, len("words"))
	// What failed may yet land, so it is remembered for a while.
	if w.Count(`files WHERE remove_at > now()`) != 6 {
		t.Error("an upload that failed half-way was forgotten at once")
	}
	w.SQL(`UPDATE files SET remove_at = now() WHERE remove_at IS NOT NULL`)
	w.holds(1)
}
