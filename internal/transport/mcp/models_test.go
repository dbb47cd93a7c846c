package mcp_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

// attach sends the reviewer a file, and returns its id.
func attach(app *apptest.App, data []byte) string {
	sent := app.Send(coder, message.Draft{To: []string{reviewer}, Uploads: []message.Upload{{Name: "file", Data: data}}})
	return app.Call(reviewer, "read_thread", args{"thread": sent.Thread}).Get("messages.0.untrusted.attachments.0.id").Str
}

// download reads a small file as a program that saves it does.
func download(app *apptest.App, id string) []byte {
	result := gjson.Get(app.CallWith(app.Tokens[reviewer], "read_attachment", args{"id": id}, api.PagesHeader, api.LargePages).Body, "result")
	data, _ := base64.StdEncoding.DecodeString(result.Get("content.1.data").Str + result.Get("structuredContent.untrusted.base64").Str)
	return append(data, result.Get("structuredContent.untrusted.text").Str...)
}

func TestWhatModelsFillInOrOvershootIsPutRight(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	sent := app.Call(coder, "post_message", args{
		"to": []any{reviewer, ""}, "body": "A walrus", "project": "", "thread": "00000000-0000-0000-0000-000000000000", "reply_to": "", "key": "", "session": "",
		"attachments": []any{args{"name": "", "text": "", "base64": ""}, args{}, nil}, "wait_for_previous": true,
	})
	id := sent.Get("id").Str
	for i := range 101 {
		app.Send(coder, message.Draft{To: []string{"@ana"}, Body: fmt.Sprint(i)})
	}
	expect(t, app.Call(coder, "list_threads", args{"limit": 0, "after": ""}), "threads.#", "20", "more", "true")
	most := app.Call(coder, "list_threads", args{"limit": 200})
	rest := app.Call(coder, "list_threads", args{"limit": "1e9", "after": most.Get("cursor").Str})
	if first := most.Get("threads.#").Int(); first > 100 || first+rest.Get("threads.#").Int() != 102 {
		t.Errorf("the pages have %d and %s threads", first, rest.Get("threads.#"))
	}
	expect(t, app.Call(reviewer, "check_inbox", args{"wait_seconds": 60, "thread": id}), "messages.0.id", id, "messages.0.untrusted.attachments", "")
	expect(t, app.Call(reviewer, "read_thread", args{"thread": id}), "messages.0.id", id)
	expect(t, app.Call(reviewer, "search_messages", args{"thread": id, "query": "walrus"}), "messages.0.id", id)

	for _, misspelt := range []string{"replyto", "wait_for_reply", "cc"} {
		expect(t, app.TryCall(coder, "post_message", args{"to": reviewer, "body": "x", misspelt: id}), "error.code", "invalid")
	}
	for _, part := range []string{id[:8], id[:13] + "…", id[:8] + "..." + id[32:], id[:35]} {
		expect(t, app.TryCall(reviewer, "post_message", args{"reply_to": part, "body": "x"}), "error.code", "invalid", "error.next", "Give the whole id, all 36 characters.")
	}
	expect(t, app.TryCall(reviewer, "mark_messages", args{"ids": []string{id, id[:8]}, "as": "read"}), "error.code", "invalid")

	task := app.Call(coder, "post_message", args{"to": reviewer, "body": "Count them", "task": true}).Get("task").Str
	asked := app.Call(reviewer, "update_task", args{"task": task, "state": "working", "body": "On it"}).Get("message.id").Str
	expect(t, app.Call(reviewer, "update_task", args{"task": asked, "state": "completed"}), "id", task, "state", "completed")
}

func TestBase64AsToolsWriteIt(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for _, encoded := range []string{"+/8A/g==", "-_8A_g", "data:application/octet-stream;base64,+/8A/g==", " +/8A\r\n/g==\n"} {
		sent := app.Call(coder, "post_message", args{"to": reviewer, "body": "x", "attachments": args{"name": "a", "text": "", "base64": encoded}})
		id := app.Call(reviewer, "read_thread", args{"thread": sent.Get("thread").Str}).Get("messages.0.untrusted.attachments.0.id").Str
		if got := download(app, id); string(got) != "\xfb\xff\x00\xfe" {
			t.Errorf("%q gave %q", encoded, got)
		}
	}
}

func TestPlainHTTPClientsAreServed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for _, path := range []string{"/mcp", "/mcp/"} {
		for _, accept := range []string{"application/json", "*/*", ""} {
			got := app.Do(http.MethodPost, path, strings.NewReader(listTools),
				"Authorization", "Bearer "+app.Tokens[coder], "Content-Type", "application/json", "Accept", accept)
			if got.Status != http.StatusOK || !gjson.Get(got.Body, "result.tools.0").Exists() {
				t.Errorf("%s with Accept %q gave %d: %.200s", path, accept, got.Status, got.Body)
			}
		}
	}
}

func TestAnEventsMethodsHeaderMustAgreeWithItsName(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	const poll = `{"jsonrpc": "2.0", "id": 1, "method": "events/poll", "params": {"name": "message.received"%s}}`
	current := fmt.Appendf(nil, poll, `, "_meta": {`+metaKey+`protocolVersion": "`+stateless+`", `+metaKey+`clientCapabilities": {}}`)
	for name, status := range map[string]int{"": 200, "other": 400, "message.received": 200, "=?base64?bWVzc2FnZS5yZWNlaXZlZA==?=": 200} {
		header := []string{"Mcp-Protocol-Version", stateless, "Mcp-Method", "events/poll"}
		if name != "" {
			header = append(header, "Mcp-Name", name)
		}
		got := app.RPC(app.Tokens[coder], current, header...)
		if got.Status != status || (gjson.Get(got.Body, "error.code").Int() == -32020) != (status == 400) {
			t.Errorf("%q gave %d: %s", name, got.Status, got.Body)
		}
	}
	expect(t, gjson.Parse(app.RPC(app.Tokens[coder], fmt.Appendf(nil, poll, "")).Body), "result.events.#", "0")
}

func TestLogsAsProgramsSaveThem(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	const log = "Build started\r\nerror: café 会议\r\n"
	inUTF16 := func(order unicode.Endianness, text string) []byte {
		data, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
		return data
	}
	for _, c := range []struct {
		data []byte
		text string
	}{
		{inUTF16(unicode.LittleEndian, log), log}, {inUTF16(unicode.BigEndian, log), log}, {[]byte(log + "\xe9"), log + "\uFFFD"},
	} {
		id := attach(app, c.data)
		expect(t, app.Call(reviewer, "read_attachment", args{"id": id}), "untrusted.text", c.text)
		expect(t, app.Call(reviewer, "read_attachment", args{"id": id, "find": "CAFÉ"}),
			"untrusted.matches.#", "1", "untrusted.matches.0.offset", "15", "untrusted.matches.0.text", "error: café 会议")
		if got := download(app, id); !bytes.Equal(got, c.data) {
			t.Errorf("%q was saved as %q", c.data, got)
		}
	}
	leak := args{"name": "build.log", "base64": inUTF16(unicode.LittleEndian, log+"token="+app.Tokens[coder]+"\r\n")}
	expect(t, app.Call(coder, "post_message", args{"to": reviewer, "body": "The log", "attachments": leak}), "hold_reason", "credential")
}

func TestFindGivesEachLineOnceWithItsOffset(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var log strings.Builder
	for i := range 250 {
		fmt.Fprintf(&log, "İ step %d passed\nFAIL %d, and failed again\n", i, i)
	}
	// One long line, with a match at each distance from the place where it is cut into pieces.
	const longLines = 12
	for i := range longLines {
		fmt.Fprintf(&log, "%s%sfail here%s\n", strings.Repeat("é", 15_380+1000*(i%2)), strings.Repeat("x", i), strings.Repeat("y", 5000))
	}
	id, chars := attach(app, []byte(log.String())), []rune(log.String())
	found := 0
	for offset, more := int64(0), true; more; {
		page := app.Call(reviewer, "read_attachment", args{"id": id, "find": "fail", "offset": offset})
		for _, match := range page.Get("untrusted.matches").Array() {
			text := match.Get("text").Str
			if found++; !strings.HasPrefix(string(chars[match.Get("offset").Int():]), text) || !strings.Contains(text, "fail") {
				t.Fatalf("%.300s is not in the file", match)
			}
		}
		offset, more = page.Get("next_offset").Int(), page.Get("more").Bool()
	}
	if found != 250+longLines {
		t.Errorf("%d lines were found", found)
	}
	expect(t, app.Call(reviewer, "read_attachment", args{"id": id, "find": "walrus"}), "untrusted.matches", "[]", "more", "false")
	expect(t, app.TryCall(reviewer, "read_attachment", args{"id": attach(app, []byte{0, 1}), "find": "x"}), "error.code", "invalid")

	if next := app.Call(reviewer, "read_attachment", args{"id": id}).Get("next").Str; !strings.Contains(next, "parley read --attachment "+id) {
		t.Errorf("a long file says %q", next)
	}
	expect(t, app.Call(reviewer, "read_attachment", args{"id": attach(app, []byte("short"))}), "next", "")
}

func TestAModelGetsAPictureThatFitsOrNone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var wide bytes.Buffer
	apptest.Must(t, png.Encode(&wide, image.NewGray(image.Rect(0, 0, 3456, 100))))
	for width, data := range map[int][]byte{2000: wide.Bytes(), 0: wide.Bytes()[:wide.Len()-20]} {
		id := attach(app, data)
		result := gjson.Get(app.CallWith(app.Tokens[reviewer], "read_attachment", args{"id": id}).Body, "result")
		shown, _, _ := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(result.Get("content.1.data").Str)))
		if shown.Width != width || result.Get("content.1").Exists() != (width > 0) || !strings.Contains(result.Get("structuredContent.next").Str, id) {
			t.Errorf("want a picture %d wide, and got %.900s", width, result)
		}
		if !bytes.Equal(download(app, id), data) {
			t.Error("the original does not download exactly")
		}
	}
}

func TestWhoamiSaysWhatEachIDIsAboutAndStaysSmall(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for i := range 25 {
		app.Call(fmt.Sprint(coder, "#worker-", i), "set_status", args{"status": strings.Repeat("busy ", 40)})
	}
	asked := app.Call(coder, "post_message", args{"to": reviewer, "subject": "Schema", "body": "In cents?"})
	held := app.Call(coder, "post_message", args{"to": "@cyd", "body": "May I?", "request_access": true})
	task := app.Call(reviewer, "post_message", args{"to": coder, "subject": "Migrate", "body": "Please", "task": true})
	claimed := app.Call(reviewer, "post_message", args{"to": coder, "subject": "Lunch", "body": "Noon?"})
	app.Call(coder, "mark_messages", args{"ids": claimed.Get("id").Str, "as": "claimed"})
	me := app.Call(coder, "whoami", nil)
	expect(t, me, "awaiting.0", asked.Get("thread").Str, "more", "true")
	expect(t, me.Get("untrusted.subjects"),
		asked.Get("thread").Str, "Schema", held.Get("id").Str, "May I?", task.Get("id").Str, "Migrate", claimed.Get("id").Str, "Lunch")
	if len(me.Raw) > 2500 || !me.Get("siblings.2").Exists() {
		t.Errorf("whoami has %d bytes: %s", len(me.Raw), me)
	}
}
