package file_test

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/unicode"

	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestAFileLivesAsLongAsOneOfItsMessages(t *testing.T) {
	inBothStores(t, func(t *testing.T, w world) {
		data := noise(mib + 1)
		upload := w.Upload(coder, "build.bin", data)
		first, second := w.send(coder, reviewer, upload), w.send(coder, "@ben", upload, upload)
		w.charged(coder, len(data))
		forwarded := w.send(reviewer, "@ben", message.Upload{ID: upload.ID, Name: "from ana.bin"})
		w.charged(reviewer, len(data))
		w.holds(1)

		w.erase(first.ID)
		w.charged(coder, len(data))
		w.erase(second.ID)
		w.charged(coder, 0)
		w.holds(1)
		w.cannotFind(upload.ID, coder, "@ana")
		w.reads("@ben", upload.ID, data)
		if m, err := message.Get(t.Context(), w.As("@ben"), forwarded.ID); err != nil || m.Files[0].Name != "from ana.bin" {
			t.Errorf("the forwarded file is %+v (%v)", m.Files, err)
		}

		w.erase(forwarded.ID)
		w.charged(reviewer, 0)
		w.holds(0)
	})
}

func TestAForwardCountsTowardsTheQuota(t *testing.T) {
	t.Parallel()
	w := start(t, quotaMiB(1))
	upload := w.Upload(coder, "large", noise(mib))
	w.send(coder, reviewer, upload)
	w.Upload(reviewer, "small", noise(1))
	_, err := w.TrySend(reviewer, message.Draft{To: []string{"@ben"}, Uploads: []message.Upload{upload}})
	apptest.Refused(t, err, refusal.TooLarge)
	w.charged(reviewer, 1)
}

func TestAFileThatWaitsCannotBeReadOrForwarded(t *testing.T) {
	t.Parallel()
	w := start(t)
	w.SQL(`UPDATE grants SET review = true`)
	held := w.Upload(coder, "held", noise(9))
	receipt := w.send(coder, reviewer, held)
	w.cannotFind(held.ID, reviewer, "@ben")
	w.reads("@ana", held.ID, noise(9))
	_, err := message.Approve(t.Context(), w.As("@ana"), receipt.ID, message.Approval{Edit: &message.Edit{Body: "Edited"}})
	apptest.Must(t, err)
	w.reads(reviewer, held.ID, noise(9))

	inRequests := w.Upload("@cyd", "request", noise(8))
	w.send("@cyd", coder, inRequests)
	w.cannotFind(inRequests.ID, coder)
	w.reads("@ana", inRequests.ID, noise(8))
}

func TestADownloadEndsWithTheRightToIt(t *testing.T) {
	inBothStores(t, func(t *testing.T, w world) {
		upload := w.Upload(coder, "long", noise(2*mib))
		w.send(coder, reviewer, upload)
		opened, err := message.OpenFile(t.Context(), w.As(reviewer), upload.ID)
		apptest.Must(t, err)
		defer opened.Close()
		_, err = io.CopyN(io.Discard, opened, 10)
		apptest.Must(t, err)
		w.SQL(`UPDATE copies SET delivered_at = '-infinity' WHERE NOT outgoing`)
		_, err = io.Copy(io.Discard, opened)
		apptest.Refused(t, err, refusal.NotFound)
	})
}

func TestEveryWayOfAttachingIsSearchedForCredentials(t *testing.T) {
	t.Parallel()
	w := start(t)
	token := "ghp_" + "x7Kq2LmN9pRt4VwY8zBc3DfG6hJs1AeU5iOo"
	filler := func(size int) string { return strings.Repeat("an ordinary line of a log\n", size/26+1)[:size] }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(filler(200*kib) + " " + token)
	files := map[string]string{
		"deep in a log": filler(2*mib) + " " + token + "\n" + filler(200*kib), "in UTF-16": wide, "after a false mark": "\xff\xfe " + token,
		"in an archive":              string(noise(200*kib)) + " " + token + " " + string(noise(200*kib)),
		"data.json":                  `{"key": "\u0067` + token[1:] + `"}`,
		"across windows":             filler(128*kib-20) + " " + token + "\n" + filler(200*kib),
		"across windows of one line": strings.Repeat(".", 128*kib-20) + token + strings.Repeat(".", 200*kib),
		"a key across windows": filler(128*kib-60) + "\n-----BEGIN OPENSSH PRIVATE KEY-----\n" +
			"b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQx7Kq2LmN9pRt4VwY8zBc3DfG6hJs\n" + filler(200*kib),
	}
	for name, text := range files {
		received := w.Upload("@ana", name, []byte(text))
		w.send("@ana", coder, received)
		for way, upload := range map[string]message.Upload{
			"inside the call": {Name: name, Data: []byte(text)}, "uploaded": w.Upload(coder, name, []byte(text)), "forwarded": received,
		} {
			if receipt := w.send(coder, reviewer, upload); receipt.HoldReason != "credential" {
				t.Errorf("a credential %s, %s, was not held", name, way)
			}
		}
	}
	renamed := w.Upload(coder, "plain.txt", []byte(files["data.json"]))
	if renamed.Name = "data.json"; w.send(coder, reviewer, renamed).HoldReason != "credential" {
		t.Error("a file that is renamed to data.json is not read as data")
	}
	if receipt := w.send(coder, reviewer, w.Upload(coder, "clean", []byte(filler(mib)))); receipt.HoldReason != "" {
		t.Errorf("an ordinary log was held for %s", receipt.HoldReason)
	}
}

func TestARetryOrARefusalKeepsNoSecondCopy(t *testing.T) {
	t.Parallel()
	w := start(t, quotaMiB(1))
	data := noise(600 * kib)
	draft := message.Draft{To: []string{scout}, Key: "once", Uploads: []message.Upload{{Name: "log", Data: data}}}
	_, err := w.TrySend(coder, draft)
	apptest.Refused(t, err, refusal.NoGrant)
	w.holds(0)

	draft.To = []string{reviewer}
	if first := w.Send(coder, draft); w.Send(coder, draft).ID != first.ID {
		t.Error("a retry that the quota has no room for made another message")
	}
	w.holds(1)
	w.charged(coder, len(data))

	draft = message.Draft{To: []string{reviewer}, Key: "twice", Uploads: []message.Upload{w.Upload(coder, "log", noise(5))}}
	first := w.Send(coder, draft)
	for _, upload := range []message.Upload{draft.Uploads[0], w.Upload(coder, "log", noise(5))} {
		if draft.Uploads[0] = upload; w.Send(coder, draft).ID != first.ID {
			t.Error("a retry with the same bytes made another message")
		}
	}
	draft.Uploads[0] = w.Upload(coder, "log", noise(6))
	_, err = w.TrySend(coder, draft)
	apptest.Refused(t, err, refusal.KeyReused)
}

func TestTheSameWordsAreARepeatOnlyWithTheSameFiles(t *testing.T) {
	t.Parallel()
	w := start(t)
	thread := w.Send(coder, message.Draft{To: []string{reviewer}, Body: "Hello"}).Thread
	patch := func(size int) error {
		_, err := w.TrySend(coder, message.Draft{Thread: thread, Body: "Updated patch attached", Uploads: []message.Upload{w.Upload(coder, "patch", noise(size))}})
		return err
	}
	for _, size := range []int{1, 2, 3, 3} {
		apptest.Must(t, patch(size))
	}
	apptest.Refused(t, patch(3), "repeated")
}

// Whichever comes first, a message never lists a file that is gone, and nobody pays for one.
func TestAForwardRacesWithTheLastMessagesEnd(t *testing.T) {
	t.Parallel()
	w := start(t)
	sender, forwarded := w.As("@ben"), 0
	for range 15 {
		upload := w.Upload(coder, "race", noise(10))
		first := w.send(coder, "@ben", upload)
		var racers sync.WaitGroup
		var erased, sent error
		racers.Go(func() {
			_, erased = w.Store.Jobs.Exec(t.Context(), `SELECT pg_sleep(random() * 0.01), erase_messages($1)`, []uuid.UUID{first.ID})
		})
		racers.Go(func() {
			_, sent = w.Relay.Send(t.Context(), sender, message.Draft{To: []string{reviewer}, Uploads: []message.Upload{upload}})
		})
		racers.Wait()
		if apptest.Must(t, erased); !refusal.Is(sent, refusal.NotFound) {
			apptest.Must(t, sent)
			forwarded++
			w.holds(forwarded)
			w.reads(reviewer, upload.ID, noise(10))
		}
	}
	w.holds(forwarded)
	w.charged(coder, 0)
	w.charged(reviewer, 10*forwarded)
}

func TestFilesMoveBetweenStoresWhileTheyAreRead(t *testing.T) {
	t.Parallel()
	w := start(t)
	data := noise(3*mib + 1)
	sent, unsent := w.Upload(coder, "sent", data), w.Upload(coder, "unsent", data[:5])
	w.send(coder, reviewer, sent)
	plain := w.Store.FileStore
	w = w.withBucket()
	opened, err := message.OpenFile(t.Context(), w.As(reviewer), sent.ID)
	apptest.Must(t, err)
	defer opened.Close()
	var got bytes.Buffer
	for _, step := range []struct {
		toBucket bool
		objects  int
	}{{true, 5}, {true, 5}, {false, 0}} {
		_, err = io.CopyN(&got, opened, mib)
		apptest.Must(t, err)
		move := w.Store.FileStore.MoveToDatabase
		if step.toBucket {
			move = w.Store.FileStore.MoveToBucket
		}
		apptest.Must(t, move(t.Context(), func(int64) {}))
		w.holds(2)
		w.reads(coder, unsent.ID, data[:5])
		if objects := len(w.folder.Objects()); objects != step.objects || (plain.RequireBucket(t.Context()) != nil) != step.toBucket {
			t.Fatalf("the bucket has %d objects, want %d", objects, step.objects)
		}
	}
	if _, err = io.Copy(&got, opened); err != nil || !bytes.Equal(got.Bytes(), data) {
		t.Errorf("a download across the moves gave %d bytes (%v)", got.Len(), err)
	}
}

func TestAKeyAloneFetchesNoChunk(t *testing.T) {
	t.Parallel()
	w := start(t)
	upload := w.Upload(coder, "data.json", []byte(`{}`))
	stored, err := file.Find(t.Context(), w.As(coder), upload.ID)
	apptest.Must(t, err)
	f, err := stored.Upload(w.As(coder))
	apptest.Must(t, err)
	// Even with the file's key in hand, a handler gets no chunk for someone else.
	content, err := stored.Open(t.Context(), w.As(scout), f)
	apptest.Must(t, err)
	defer content.Close()
	_, err = content.Bytes()
	apptest.Refused(t, err, refusal.NotFound)
}
