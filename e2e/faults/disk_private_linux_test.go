package faults_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"parley/internal/ops/disk"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestOnASmallDiskBackupsGiveWayThenSendsWhileReadingAndDeletingGoOn(t *testing.T) {
	t.Parallel()
	data := pgtest.Dir(t)
	if err := syscall.Mount("tmpfs", data, "tmpfs", 0, "size=300m,mode=0700"); err != nil {
		t.Skipf("this user cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() { apptest.Must(t, syscall.Unmount(data, syscall.MNT_DETACH)) })
	w := newWorld(t, server.Location{Data: data}, 2)
	_, err := w.store.Jobs.Exec(t.Context(), `UPDATE accounts SET is_admin = true WHERE handle = 'p0'`)
	apptest.Must(t, err)
	node := w.serve("--upkeep=200ms")
	admin := w.browser(node, 0)
	browse := func(method, path string) answer {
		request := w.request(t.Context(), method, node.Address+path, 0, nil)
		request.Header = admin
		return do(request)
	}
	file, sent := make([]byte, 3<<20), 0
	_, _ = rand.Read(file)
	send := func() answer {
		sent++
		message := messageTo(1, fmt.Sprint(sent))
		message["attachments"] = []apptest.Args{{"name": "data.bin", "base64": base64.StdEncoding.EncodeToString(file)}}
		return w.call(t.Context(), node, 0, "post_message", message)
	}
	backups := func() []string {
		whole, _ := filepath.Glob(filepath.Join(data, "backups", "*", "manifest.sha256"))
		return whole
	}
	days := 0
	passADay := func() {
		var today string
		apptest.Until(t, "there is a backup of today", func() bool {
			for _, digest := range backups() {
				if today = filepath.Dir(digest); filepath.Base(today) > time.Now().Add(-time.Hour).UTC().Format("2006-01-02T15") {
					return true
				}
			}
			return false
		})
		days++
		apptest.Must(t, os.Rename(today, filepath.Join(data, "backups", time.Now().AddDate(0, 0, days-25).UTC().Format("2006-01-02T150405Z"))))
	}

	for i := range 500 { // 30 MiB of text, which each backup holds again, as it does not a file
		message := messageTo(1, fmt.Sprint("text ", i))
		message["body"] = strings.Repeat("=", 63<<10)
		if got := w.call(t.Context(), node, 0, "post_message", message); !got.ok() {
			t.Fatal(got.Raw)
		}
	}
	for range 10 { // which would take the whole disk
		passADay()
	}
	if kept := len(backups()); kept < 1 || kept > 6 {
		t.Errorf("%d backups are kept", kept)
	}

	// Filling the disk takes long, so each step of it has the patience to itself.
	refused := send()
	for kept := len(backups()); refused.ok() || kept > 1; kept = len(backups()) {
		apptest.Until(t, "a send is stored, or a backup gives way", func() bool {
			refused = send()
			return refused.ok() || len(backups()) < max(kept, 2)
		})
	}
	if refused.status != http.StatusServiceUnavailable || !strings.Contains(refused.Get("error.message").Str, "disk is full") {
		t.Fatalf("the refusal is %d: %s", refused.status, refused.Raw)
	}
	var said []byte
	apptest.Until(t, "the metrics, the admin's queue and doctor all say so", func() bool {
		for send().ok() { // a checkpoint gives some of the log's space back
		}
		for _, digest := range backups() {
			days++ // so that another is due
			_ = os.Rename(filepath.Dir(digest), filepath.Join(data, "backups", time.Now().Add(-48*time.Hour+time.Duration(days)*time.Second).UTC().Format("2006-01-02T150405Z")))
		}
		metrics := do(w.request(t.Context(), http.MethodGet, node.After("Metrics are at "), 0, nil)).Raw
		queue := browse(http.MethodGet, "/").Raw
		said, err = apptest.Command(t, "doctor", "--data", data, "--url", node.Address).CombinedOutput()
		return strings.Contains(metrics, "\nparley_disk_low 1\n") && strings.Contains(metrics, `parley_job_failing{name="backup"} 1`) &&
			strings.Contains(queue, "last backup failed") && strings.Contains(queue, "low on disk space") &&
			err != nil && strings.Contains(string(said), "problem  Space is low") && strings.Contains(string(said), "problem  The backup has failed")
	})

	if inbox := w.call(t.Context(), node, 1, "check_inbox", apptest.Args{}); inbox.Get("messages.#").Int() == 0 {
		t.Fatalf("reading gives %s", inbox.Raw)
	}
	_, err = w.store.Jobs.Exec(t.Context(), `
		UPDATE participants SET shelf = 'trash'; INSERT INTO trash (thread_id, account_id) SELECT DISTINCT thread_id, account_id FROM participants`)
	apptest.Must(t, err)
	for _, admin = range []http.Header{w.browser(node, 1), admin} {
		if got := browse(http.MethodPost, "/trash/empty"); got.status != http.StatusNoContent {
			t.Fatalf("emptying the trash gives %d: %s", got.status, got.Raw)
		}
	}
	var left int
	apptest.Must(t, w.store.Jobs.QueryRow(t.Context(), `SELECT count(*) FROM messages`).Scan(&left))
	space, err := disk.Measure(data)
	if apptest.Must(t, err); left > 0 || len(backups()) == 0 || strings.Contains(node.Output(), "starting it again") {
		t.Errorf("%d messages and %d backups are left, with %d MiB free:\n%s", left, len(backups()), space.Free>>20, node.Output())
	}
	t.Logf("%d sends; %d MiB free; doctor said:\n%s", sent, space.Free>>20, said)
}
