package a2a_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

func TestALargeFileGoesByItsURL(t *testing.T) {
	t.Parallel()
	w, data := start(t), bytes.Repeat([]byte{0, 1, 2}, 2<<20)
	upload := gjson.Parse(w.post(caller, endpoint+"/files?name=build.bin", data).Body)
	id := w.send(saying("", "parts", []object{{"url": upload.Get("url").Str}, {"url": "https://example.com/a2a/a/b/files/" + upload.Get("id").Str}})).Get("id").Str
	received := w.Inbox(worker)[0]
	want(t, "files", len(received.Files), 1)
	want(t, "the body", received.Body, "File: https://example.com/a2a/a/b/files/"+upload.Get("id").Str)

	w.move(id, "completed", "", object{"id": received.Files[0].ID, "name": "checked.bin"})
	part := w.rpc(caller, "GetTask", object{"id": id}).Get("result.artifacts.0.parts.0")
	has(t, part, "filename", "checked.bin")
	got := w.Do(http.MethodGet, part.Get("url").Str[len(w.Address):], nil, "Authorization", "Bearer "+w.Tokens[caller], "Range", "bytes=3-")
	want(t, "the range is the file's", got.Body == string(data[3:]), true)
	want(t, "its name", got.Header.Get("Content-Disposition"), "attachment; filename=checked.bin")
	opening := w.rpc(caller, "GetTask", object{"id": id}).Get("result.history.0.parts.1.url").Str
	got = w.Do(http.MethodHead, opening[len(w.Address):], nil, "Authorization", "Bearer "+w.Tokens[caller])
	want(t, "its first name", got.Header.Get("Content-Disposition"), "attachment; filename=build.bin")
	w.send(saying("", "parts", []object{{"url": opening}}))
	inbox := w.Inbox(worker)
	want(t, "a link that was given attaches the file under that name", inbox[len(inbox)-1].Files[0].Name, "build.bin")

	for _, other := range []uuid.UUID{w.Upload(worker, "private", data[:1]).ID, uuid.New()} {
		refused := w.rpc(caller, "SendMessage", saying("", "parts", []object{{"url": w.Address + "/api/v1/files/" + other.String()}}))
		want(t, "another's upload is refused", refused.Get("error").Exists(), true)
	}
}

func TestLongPartsArriveExactlyInBothVersions(t *testing.T) {
	t.Parallel()
	w, data := start(t), bytes.Repeat([]byte{0, 0xFF, 0xFE, 7}, 50_000)
	nested := object{"message": object{"parts": []object{{"raw": data}}}}
	w.send(saying("", "parts", []object{{"raw": data}, {"data": nested}}))
	w.post(caller, endpoint+"/message:send", saying("", "parts", []object{{"raw": data}}))
	w.post(caller, endpoint, envelope("message/send", object{"configuration": object{"blocking": false}, "message": object{
		"kind": "message", "messageId": "old", "role": "user", "parts": []object{{"kind": "file", "file": object{"name": "a", "bytes": data}}},
	}}))
	inbox := w.Inbox(worker)
	want(t, "messages", len(inbox), 3)
	for _, m := range inbox {
		want(t, "the part's bytes arrived", bytes.Equal(w.Download(worker, m.Files[0].ID), data), true)
	}
	want(t, "data that looks like a part is kept", inbox[0].Files[1].Size > len(data), true)
}
