package rest_test

import (
	"bytes"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"

	"parley/internal/testkit/apptest"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func files(app *apptest.App, agent, method, path string, body []byte, header ...string) apptest.Response {
	return app.Do(method, "/api/v1/files"+path, bytes.NewReader(body), append(header, "Authorization", "Bearer "+app.Tokens[agent])...)
}

func TestAFileGoesUpIsAttachedAndComesDownInRanges(t *testing.T) {
	t.Parallel()
	app, data := apptest.Start(t, apptest.Pair), noise(1<<20+100)
	id := expect(t, files(app, coder, "POST", "?name=+b%C3%BCild.bin", data, "Content-Type", "application/x-www-form-urlencoded"), 200,
		"name", "büild.bin", "type", "application/octet-stream", "size", "1048676").Get("id").Str
	hidden, absent := files(app, reviewer, "GET", "/"+id, nil), files(app, reviewer, "GET", "/"+uuid.NewString(), nil)
	if expect(t, hidden, 404); hidden.Body != absent.Body {
		t.Errorf("another's upload gives %s, and no upload %s", hidden.Body, absent.Body)
	}
	task := app.Call(reviewer, "post_message", args{"to": coder, "body": "Build it", "task": true}).Get("id").Str
	// A model fills in every field.
	app.Call(coder, "update_task", args{"task": task, "state": "completed", "attachments": []args{{"id": id, "name": "", "text": "", "base64": ""}}})
	expect(t, files(app, coder, "DELETE", "/"+id, nil), 404)

	for _, c := range []struct {
		ranges string
		status int
		want   []byte
	}{
		{"", 200, data}, {"bytes=0-0", 206, data[:1]}, {"bytes=1048570-1048580", 206, data[1048570:1048581]}, {"bytes=-7", 206, data[len(data)-7:]},
		{"bytes=70000-", 206, data[70000:]}, {"bytes=0-1,5-6", 200, data}, {"lines=1-2", 200, data},
	} {
		if got := files(app, reviewer, "GET", "/"+id, nil, "Range", c.ranges); got.Status != c.status || got.Body != string(c.want) {
			t.Errorf("%q gave %d and %d bytes", c.ranges, got.Status, len(got.Body))
		}
	}
	past := files(app, reviewer, "GET", "/"+id, nil, "Range", "bytes=2000000-")
	if expect(t, past, 416, "error.code", "invalid"); past.Header.Get("Content-Range") != "bytes */1048676" || past.Header.Get("Content-Disposition") != "" {
		t.Errorf("a range past the end gave %v", past.Header)
	}
	expect(t, files(app, reviewer, "GET", "/"+id, nil, "Range", "bytes=9-1"), 416, "error.code", "invalid")
	expect(t, files(app, reviewer, "GET", "/"+id, nil, "If-Match", `"another"`), 412, "error.code", "invalid")
	expect(t, files(app, coder, "POST", "?name=a", nil, "Origin", "https://example.com"), 403, "error.code", "invalid")

	unwanted := expect(t, files(app, coder, "POST", "?name=empty", nil), 200, "size", "0").Get("id").Str
	expect(t, files(app, reviewer, "DELETE", "/"+unwanted, nil), 404)
	expect(t, files(app, coder, "DELETE", "/"+unwanted, nil), 200)
	expect(t, files(app, coder, "GET", "/"+unwanted, nil), 404)
}

func TestBadUploadsAreRefused(t *testing.T) {
	t.Parallel()
	app, data := apptest.Start(t, apptest.Pair), []byte("words")
	for _, query := range []string{"", "?name=+", "?name=a%00", "?name=a%0Ab", "?name=%ff"} {
		expect(t, files(app, coder, "POST", query, data), 400, "error.code", "invalid")
	}
	expect(t, files(app, coder, "POST", "?name=a", data, "Content-Type", "multipart/form-data; boundary=x"), 400, "error.code", "invalid")
	expect(t, files(app, coder, "POST", "?name=a", data, "Content-Encoding", "gzip"), 400, "error.code", "invalid")
	expect(t, files(app, coder, "POST", "?name="+strings.Repeat("a", 201), data), 413, "error.code", "too_large")
	expect(t, app.API(coder, "POST", "/messages", args{"to": reviewer, "body": "x", "attachments": args{"id": uuid.New(), "text": "x"}}), 400, "error.code", "invalid")
	expect(t, app.API(coder, "POST", "/messages", args{"to": reviewer, "body": "x", "attachments": args{"id": uuid.New()}}), 404, "error.code", "not_found")
	app.SQL(`UPDATE credentials SET read_only = true`)
	expect(t, files(app, coder, "POST", "?name=a", data), 403, "error.code", "insufficient_scope")
	if count := app.Count(`files`); count > 0 {
		t.Errorf("%d files were stored", count)
	}
}

func TestADamagedFileIsNeverAShortSuccess(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	id := app.Upload(coder, "build.bin", noise(2<<20)).ID.String()
	app.SQL(`DELETE FROM file_chunks WHERE number = 1`)
	expect(t, files(app, coder, "GET", "/"+id, nil, "Range", "bytes=1048576-"), 503, "error.code", "unavailable")

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, app.Address+"/api/v1/files/"+id, nil)
	apptest.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+app.Tokens[coder])
	response, err := http.DefaultClient.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	if got, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("%d bytes passed for the whole file", len(got))
	}
	apptest.Until(t, "its memory is given back", func() bool { return app.Gate.Limits.Downloads.Used() == 0 })
}

func TestLongFilesInsideACallArriveExactly(t *testing.T) {
	t.Parallel()
	app, data, text := apptest.Start(t, apptest.Pair), noise(300_000), strings.Repeat("a \"line\" of <語>\n", 20_000)
	call := args{"to": reviewer, "body": "Both", "attachments": []args{{"name": "a", "base64": base64.StdEncoding.EncodeToString(data)}, {"name": "b", "text": text}}}
	expect(t, app.API(coder, "POST", "/messages", call), 200)
	app.Call(coder, "post_message", call)
	for _, m := range app.Inbox(reviewer) {
		if !bytes.Equal(app.Download(reviewer, m.Files[0].ID), data) || string(app.Download(reviewer, m.Files[1].ID)) != text {
			t.Errorf("the files arrived as %d and %d other bytes", m.Files[0].Size, m.Files[1].Size)
		}
	}
}

func TestAForwardedFileDownloadsUnderEachOfItsNames(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	id := app.Upload(coder, "first.txt", []byte("words")).ID.String()
	send := func(from, to, name string) string {
		return app.Call(from, "post_message", args{"to": to, "body": "See", "attachments": args{"id": id, "name": name}}).Get("id").Str
	}
	named := func(got apptest.Response, want string) {
		t.Helper()
		if saved := got.Header.Get("Content-Disposition"); saved != "attachment; filename="+want {
			t.Errorf("%d gave %q, want %s", got.Status, saved, want)
		}
	}
	first, _, hidden := send(coder, reviewer, ""), send(coder, reviewer, "second.txt"), send(coder, "@ana", "hidden.txt")
	send(reviewer, "@ben", "third.txt")

	// An agent's own forward must not make a stranger's file pass for its own.
	named(files(app, reviewer, "GET", "/"+id, nil), "second.txt")
	expect(t, app.API(reviewer, "GET", "/attachments/"+id, nil), 200, "untrusted.name", "second.txt", "label.author", coder)
	named(files(app, reviewer, "GET", "/"+id+"?message="+first, nil), "first.txt")
	expect(t, files(app, reviewer, "GET", "/"+id+"?message="+hidden, nil), 404)
	expect(t, files(app, reviewer, "GET", "/"+id+"?message=x", nil), 404)

	for _, m := range append(app.Inbox(reviewer), app.Inbox("@ben")...) {
		link := regexp.MustCompile(`/attachments/[^"]+`).FindString(app.Get("@ben", "/threads/"+m.Thread.String()).Body)
		named(app.Get("@ben", link), m.Files[0].Name)
	}
}
