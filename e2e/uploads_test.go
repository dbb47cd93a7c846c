package e2e_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestFilesUploadWhileAMessageIsWritten(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) { s.AttachmentQuota = 20 })
	thread := app.Send("@ben", message.Draft{To: []string{"@ana"}, Subject: "Builds", Body: "Send me the build."}).Thread
	var isDown atomic.Bool
	letThrough := make(chan struct{})
	ana := talkThrough(t, app, "@ana", func(w http.ResponseWriter, r *http.Request, through http.Handler) {
		if r.URL.Path == "/uploads" {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); isDown.Load() {
				w.WriteHeader(http.StatusBadGateway)
				return
			} else if r.URL.Query().Get("name") == "build.tar" {
				<-letThrough
			}
		}
		through.ServeHTTP(w, r)
	})
	attach := func(name string, size int) []byte {
		path, data := filepath.Join(t.TempDir(), name), bytes.Repeat([]byte{0, 1, 2, 3}, size/4)
		apptest.Must(t, os.WriteFile(path, data, 0o600))
		ana.Upload("[name=files]", path)
		return data
	}
	untilUploads := func(want int) {
		t.Helper()
		apptest.Until(t, "the uploads are as many as the files", func() bool { return app.Count(`uploads WHERE sealed_file IS NOT NULL`) == want })
		pageHolds(t, ana, `document.querySelector(".composer progress").hidden`)
	}
	ana.Go("/threads/" + thread.String())
	attach("wrong.bin", 100)
	untilUploads(1)
	ana.Click("Remove wrong.bin")
	untilUploads(0)

	ana.ExpectStatus(http.StatusBadGateway)
	isDown.Store(true)
	attach("notes.bin", 100)
	ana.See("notes.bin has not been uploaded. Send tries again.")
	ana.Shots("upload-failed")
	isDown.Store(false)

	build := attach("build.tar", 12<<20)
	ana.Fill("Message", "Here it is.")
	ana.Eval(`document.querySelector(".composer .primary").click()`, nil)
	ana.See("Uploading…")
	pageHolds(t, ana, `!document.querySelector(".composer progress").hidden && document.querySelector(".chosen").innerText.includes("%")`)
	ana.Shots("uploading")
	close(letThrough)
	pageHolds(t, ana, `document.querySelectorAll("a.file").length === 2 && !document.querySelector(".chosen li")`)
	if files := app.Inbox("@ben")[0].Files; len(files) != 2 || !bytes.Equal(app.Download("@ben", files[1].ID), build) {
		t.Errorf("@ben got %d files, or other bytes", len(files))
	}

	ana.ExpectStatus(http.StatusRequestEntityTooLarge)
	app.SQL(`UPDATE meters SET attachment_bytes = 20 << 20`)
	attach("more.bin", 100)
	ana.See("more.bin was left out.")
	ana.See("quota")
}
