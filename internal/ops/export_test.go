package ops_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/overload"
	"parley/internal/owner/export"
)

// interrupted calls first just before the first bytes are written.
type interrupted struct {
	bytes.Buffer
	first func()
}

func (w *interrupted) Write(data []byte) (int, error) {
	if w.Len() == 0 {
		w.first()
	}
	return w.Buffer.Write(data)
}

// export returns a person's archive and the messages in it. meanwhile runs once it is under way.
func (w world) export(person string, meanwhile func()) (*zip.Reader, gjson.Result) {
	w.t.Helper()
	out := interrupted{first: meanwhile}
	must(w.t, export.Write(w.t.Context(), w.Gate, w.As(person), &out))
	archive, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	must(w.t, err)
	messages, err := fs.ReadFile(archive, "messages.json")
	must(w.t, err)
	return archive, gjson.ParseBytes(messages)
}

var largeFile = message.Upload{Name: "large.bin", Data: make([]byte, overload.LargeBytes+1)}

func (w world) sendLargeFiles(count int) {
	for range count {
		w.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "a file", Uploads: []message.Upload{largeFile}})
	}
}

func TestAnExportIsLargerThanTheAccountsShareOfDownloads(t *testing.T) {
	w := start(t)
	w.sendLargeFiles(5)
	// The account's other downloads leave room for one file at a time.
	downloads, account := w.Gate.Limits.Downloads, w.As("@ana").Account
	for downloads.Take(account, overload.LargeBytes) == nil { // until it is full
	}
	downloads.Give(account, 2*overload.LargeBytes)

	archive, messages := w.export("@ana", func() { w.sendLargeFiles(1) })
	paths := messages.Get("#.attachments.#.path|@flatten").Array()
	equal(t, "all that were there at the start", len(paths) >= 5, true)
	for _, path := range paths {
		data, err := fs.ReadFile(archive, path.Str)
		must(t, err)
		equal(t, path.Str, bytes.Equal(data, largeFile.Data), true)
	}
}

func TestAnExportThatLacksAFileFails(t *testing.T) {
	w := start(t)
	w.sendLargeFiles(2)
	w.SQL(`DELETE FROM file_chunks WHERE file_id = (SELECT id FROM files ORDER BY id DESC LIMIT 1)`)
	w.confirm("@ana")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.Address+"/settings/data/export", nil)
	must(t, err)
	request.Header.Set("Cookie", w.BrowserHeaders("@ana")[1])
	response, err := http.DefaultClient.Do(request)
	var got []byte
	if err == nil { // if the damaged file comes first, not even the headers do
		defer response.Body.Close()
		got, err = io.ReadAll(response.Body)
	}
	failsSaying(t, err, "EOF")
	_, err = zip.NewReader(bytes.NewReader(got), int64(len(got)))
	failsSaying(t, err, "not a valid zip file")

	// A proxy that speaks HTTP/1.0 takes an orderly close for the end of the file.
	conn, err := net.Dial("tcp", request.Host)
	must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "GET %s HTTP/1.0\r\nHost: %s\r\nCookie: %s\r\n\r\n", request.URL.Path, request.Host, request.Header.Get("Cookie"))
	_, err = io.ReadAll(conn)
	failsSaying(t, err, "connection reset")
}

func TestAnExportListsRecipientsAndNotWhoRefused(t *testing.T) {
	w := start(t)
	w.write("@ben", "everyone", "@ana", "@ana/coder", "@cyd")
	w.write("@cyd", "request", "@ana/coder")
	must(t, w.As("@cyd").DB.Call(t.Context(), nil, "set_block('@ben', true)"))
	w.write("@ben", "refused", "@ana", "@cyd")

	_, received := w.export("@ana", func() {})
	equal(t, "received", received.Get("#.recipients|@ugly").Raw, `[[{"to":"@ana"},{"to":"@ana/coder"},{"to":"@cyd"}],[{"to":"@ana/coder"}],[{"to":"@ana"}]]`)
	_, sent := w.export("@ben", func() {})
	equal(t, "sent", sent.Get("1.recipients.#.outcome").Raw, `["delivered","refused"]`)
}
