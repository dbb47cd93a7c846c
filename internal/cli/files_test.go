//go:build unix

package cli_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

// largeLog is more than a call can carry.
var largeLog = strings.Repeat("línea\n", message.MaxFileBytes/6)

func TestALargeFileIsUploadedAndABrokenDownloadGoesOn(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := tokenShell(t, app, "@ana/coder")
	ana.write("build.log", largeLog)
	ana.fails(1, "no_grant", "Log", "send", "--to", "@cyd", "--attach", "build.log")
	for range 2 {
		mustHold(t, ana.start("Log", "send", "--to", "@ben/reviewer", "--attach", "build.log", "--key", "once").ends(0), "delivered")
	}
	if uploads, sent := app.Count("uploads"), app.Count("messages"); uploads != 0 || sent != 1 {
		t.Fatalf("a refusal and a retry left %d uploads and %d messages", uploads, sent)
	}

	var downloads atomic.Int32
	ben := tokenShell(t, app, "@ben/reviewer").with("PARLEY_URL=" + proxyTo(t, app, func(r *http.Response) error {
		if strings.HasPrefix(r.Request.URL.Path, "/api/v1/files/") && downloads.Add(1) <= 2 {
			r.Body = struct {
				io.Reader
				io.Closer
			}{io.MultiReader(io.LimitReader(r.Body, 3<<20), iotest.ErrReader(errors.New("cut"))), r.Body}
		}
		return nil
	}))
	received := app.Inbox("@ben/reviewer")[0]
	if got := ben.run("read", "--attachment", received.Files[0].ID.String()); got != largeLog || downloads.Load() != 3 {
		t.Errorf("%d requests gave %d bytes", downloads.Load(), len(got))
	}
	if got := ben.run("read", "--attachment", received.ID.String()); got != "Log" {
		t.Errorf("a message's id gave %q", got)
	}
}

func TestAFileThatCannotBeFetchedWholeIsNotSaved(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ana", message.Draft{To: []string{"@ben/reviewer"}, Uploads: []message.Upload{app.Upload("@ana", "build.log", []byte(largeLog))}}).Thread
	ben := tokenShell(t, app, "@ben/reviewer").with("PARLEY_URL=" + proxyTo(t, app, func(r *http.Response) error {
		if r.Request.Header.Get("Range") != "" {
			return answerInstead(r, http.StatusForbidden)
		} else if strings.HasPrefix(r.Request.URL.Path, "/api/v1/files/") {
			r.Body = struct {
				io.Reader
				io.Closer
			}{io.LimitReader(r.Body, 1<<20), r.Body}
		}
		return nil
	}))
	ben.fails(1, "forbids", "", "read", thread.String(), "--save", "saved")
	if left, _ := os.ReadDir(filepath.Join(ben.folder, "saved")); len(left) > 0 {
		t.Errorf("%s was left", left[0].Name())
	}
}

func TestParleyMCPMovesALargeFileAndReportsProgress(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	coder, reviewer := tokenShell(t, app, "@ana/coder"), tokenShell(t, app, "@ben/reviewer")
	coder.write("build.log", largeLog)
	j := coder.prepare("mcp")
	j.Stdout = nil
	var reported atomic.Int64
	harness, err := sdk.NewClient(&sdk.Implementation{Name: "test-harness", Version: "1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			reported.Store(int64(r.Params.Progress))
		},
	}).Connect(t.Context(), &sdk.CommandTransport{Command: j.Cmd}, nil)
	apptest.Must(t, err)
	defer harness.Close()
	call := &sdk.CallToolParams{Name: "post_message", Arguments: attaching(apptest.Args{"path": "build.log"}), Meta: sdk.Meta{"progressToken": "t"}}
	if result, err := harness.CallTool(t.Context(), call); err != nil || result.IsError {
		t.Fatalf("%v: %+v", err, result)
	}
	apptest.Until(t, "the harness hears of the last byte", func() bool { return reported.Load() == int64(len(largeLog)) })

	saved := reviewer.mcp().call("read_attachment", apptest.Args{"id": app.Inbox("@ben/reviewer")[0].Files[0].ID, "save": true})
	if got, err := os.ReadFile(filepath.Join(reviewer.folder, saved.Get("path").Str)); string(got) != largeLog {
		t.Errorf("%d bytes were saved (%v)", len(got), err)
	}
}
