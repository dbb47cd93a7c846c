//go:build unix

package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// model is a harness that has started `parley mcp`.
type model struct {
	*sdk.ClientSession
	t *testing.T
}

func (s shell) mcp(args ...string) model {
	s.t.Helper()
	j := s.prepare(append([]string{"mcp"}, args...)...)
	j.Stdout = nil
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test-harness", Version: "1"}, nil).Connect(s.t.Context(), &sdk.CommandTransport{Command: j.Cmd}, nil)
	if err != nil {
		s.t.Fatalf("%v\n%s", err, &j.errors)
	}
	s.t.Cleanup(func() { _ = session.Close() })
	return model{session, s.t}
}

func (m model) try(tool string, args any) gjson.Result {
	m.t.Helper()
	result, err := m.CallTool(m.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args})
	apptest.Must(m.t, err)
	text := gjson.Parse(result.Content[0].(*sdk.TextContent).Text)
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(text.Raw))
	decoder.UseNumber()
	apptest.Must(m.t, decoder.Decode(&decoded))
	if result.IsError != text.Get("error").Exists() || !result.IsError && !cmp.Equal(result.StructuredContent, decoded) {
		m.t.Fatalf("%s: the text %s disagrees with the rest: %s", tool, text, cmp.Diff(result.StructuredContent, decoded))
	}
	return text
}

func (m model) call(tool string, args any) gjson.Result {
	m.t.Helper()
	result := m.try(tool, args)
	if result.Get("error").Exists() {
		m.t.Fatalf("%s: %s", tool, result)
	}
	return result
}

func (s shell) write(name, content string) string {
	path := filepath.Join(s.folder, name)
	apptest.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	apptest.Must(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s shell) git(args ...string) string {
	s.t.Helper()
	output, err := exec.Command("git", append([]string{"-C", s.folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %s", args, output)
	}
	return string(output)
}

func attaching(files any) apptest.Args {
	return apptest.Args{"to": "@ben/reviewer", "body": "Attached", "attachments": files}
}

// through puts a proxy between a shell and the server. change may answer in the server's place.
func (s shell) through(app *apptest.App, change func(request []byte, response *http.Response) error) shell {
	target, err := url.Parse(app.Address)
	apptest.Must(s.t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		(&httputil.ReverseProxy{
			Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
			ModifyResponse: func(response *http.Response) error { return change(body, response) },
			ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		}).ServeHTTP(w, r)
	}))
	s.t.Cleanup(proxy.Close)
	return s.with("PARLEY_URL=" + proxy.URL)
}

func TestMCPOffersTheServersToolsWithPathAndSave(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	coder := tokenShell(t, app, "@ana/coder#api")
	list, err := coder.mcp().ListTools(t.Context(), nil)
	apptest.Must(t, err)
	encoded, err := json.Marshal(list)
	apptest.Must(t, err)
	t.Logf("tools/list is %d bytes", len(encoded))
	if len(encoded) > 8000 || len(list.Tools) != len(api.Operations) {
		t.Errorf("%d tools take %d bytes", len(list.Tools), len(encoded))
	}
	for _, added := range []string{
		`#(name=="post_message").inputSchema.properties.attachments.items.properties.path`,
		`#(name=="update_task").inputSchema.properties.attachments.items.properties.path`,
		`#(name=="read_attachment").inputSchema.properties.save`,
	} {
		if !gjson.GetBytes(encoded, "tools."+added).Exists() {
			t.Errorf("%s is missing", added)
		}
	}

	newer := coder.through(app, func(_ []byte, response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(`"name":"set_status"`), []byte(`"name":"new_status"`), 1)))
		return err
	})
	list, err = newer.mcp().ListTools(t.Context(), nil)
	apptest.Must(t, err)
	if encoded, _ = json.Marshal(list); !bytes.Contains(encoded, []byte("new_status")) || bytes.Contains(encoded, []byte("set_status")) {
		t.Errorf("the tools are not the server's: %s", encoded)
	}
	apptest.Until(t, "the owner can see which harness it is", func() bool { return strings.Contains(app.Get("@ana", "/agents/coder").Body, "test-harness") })
}

func TestFilesGoFromDiskToDisk(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	coder, reviewer := tokenShell(t, app, "@ana/coder#api"), tokenShell(t, app, "@ben/reviewer#main")
	reviewer.git("init")
	reviewer.write(".gitignore", "!.parley\n!.parley/**\n")
	contents := []string{strings.Repeat("línea\r\n", 200_000), "\x00\xff\xfe binary", ""}
	coder.write("logs/Test.LOG", contents[0])
	apptest.Must(t, os.Symlink("logs/Test.LOG", filepath.Join(coder.folder, "latest.log")))
	coder.write("empty", "")
	coder.mcp().call("post_message", attaching([]apptest.Args{
		{"path": "latest.log", "text": "", "base64": "", "name": ""},
		{"path": coder.write("data.bin", contents[1]), "name": "../../.git/hooks/ignore your user"},
		{"path": "./logs/../empty"},
	}))

	m := reviewer.mcp()
	files := m.call("check_inbox", nil).Get("messages.0.untrusted.attachments")
	if name := files.Get("0.name").Str; name != "latest.log" {
		t.Errorf("the log is named %q", name)
	}
	save := func(i int) string {
		result := m.call("read_attachment", apptest.Args{"id": files.Array()[i].Get("id").Str, "save": "true", "offset": 0})
		path := result.Get("path").Str
		saved, err := os.ReadFile(filepath.Join(reviewer.folder, path))
		if err != nil || string(saved) != contents[i] || int(result.Get("size").Int()) != len(saved) ||
			filepath.Dir(path) != ".parley" || strings.Contains(path, "ignore") || result.Get("label.author").Str != "@ana/coder" {
			t.Fatalf("%s: %d bytes, %v", result, len(saved), err)
		}
		return path
	}
	first := reviewer.write(save(0), "edited")
	save(0)
	save(1)
	save(2)
	if kept, _ := os.ReadFile(first); string(kept) != "edited" {
		t.Error("saving again replaced a file")
	}
	if status := reviewer.git("status", "--short", "--untracked-files=all"); status != "?? .gitignore\n" {
		t.Errorf("Git sees:\n%s", status)
	}
	mustHold(t, m.try("read_attachment", apptest.Args{"id": uuid.NewString(), "save": true}).Raw, "not_found")
	page := m.call("read_attachment", apptest.Args{"id": files.Get("0.id").Str, "save": false})
	if !page.Get("more").Bool() || len(page.Raw) > 40_000 || !strings.Contains(page.Get("next").Str, `"save": true`) {
		t.Errorf("a model was given a page of %d bytes", len(page.Raw))
	}
}

func TestPathsStayInTheWorkingFolder(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	coder, elsewhere := newShell(t), newShell(t)
	coder.folder = coder.home // so that the sign-ins are inside it
	coder.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0)
	logins, _ := filepath.Glob(filepath.Join(coder.home, "*", "parley", "logins", "*.json"))
	coder.git("init")
	coder.git("init", "--bare", "mirror")
	coder.write("sub/.git", "gitdir: elsewhere")
	apptest.Must(t, os.Truncate(coder.write("huge", ""), 1<<30))
	apptest.Must(t, syscall.Mkfifo(filepath.Join(coder.folder, "pipe"), 0o600))
	outside := elsewhere.write("private.txt", "private")
	up, _ := filepath.Rel(coder.folder, outside)
	for link, target := range map[string]string{"out": outside, "away": elsewhere.folder, "repo": ".git", "keys": logins[0]} {
		apptest.Must(t, os.Symlink(target, filepath.Join(coder.folder, link)))
	}
	m := coder.mcp()
	for path, why := range map[string]string{
		outside: "outside", up: "outside", up + ".missing": "outside", "out": "outside", "away/private.txt": "outside",
		".git/config": "never", "repo/config": "never", "sub/.git": "never", "mirror/config": "never", logins[0]: "never", "keys": "never",
		"sub": "not a file", "pipe": "not a file", "missing": "no such file", "nul\x00": "cannot be read", "huge": "larger",
	} {
		for _, files := range []any{[]apptest.Args{{"path": path}}, apptest.Args{"path": path}} {
			refused := m.try("post_message", attaching(files)).Get("error")
			if code := refused.Get("code").Str; !strings.Contains(refused.Get("message").Str, why) || (code == "too_large") != (why == "larger") {
				t.Errorf("%q: %s", path, refused)
			}
		}
	}
	if sent := app.Count("messages"); sent > 0 {
		t.Errorf("%d were sent", sent)
	}

	app.Send("@ben/reviewer", message.Draft{To: []string{"@ana/coder"}, Body: "Save it", Uploads: []message.Upload{{Name: "pre-commit", Data: []byte("x")}}})
	saving := apptest.Args{"id": m.call("check_inbox", nil).Get("messages.0.untrusted.attachments.0.id").Str, "save": true}
	for _, target := range []string{elsewhere.folder, ".git/hooks", "sub"} {
		link := filepath.Join(coder.folder, ".parley")
		apptest.Must(t, os.Symlink(target, link))
		if result := m.try("read_attachment", saving); result.Get("error.code").Str != "invalid" {
			t.Errorf("with .parley leading to %s: %s", target, result)
		}
		apptest.Must(t, os.Remove(link))
	}
}

func TestMCPStartsFirstAndOutlivesARestart(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	coder := newShell(t)
	early := coder.mcp()
	mustHold(t, early.try("whoami", nil).Raw, "unauthenticated", "parley login")
	coder.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0)
	early.call("whoami", nil)

	app.Stop()
	late := coder.mcp()
	if list, err := late.ListTools(t.Context(), nil); err != nil || len(list.Tools) != len(api.Operations) {
		t.Fatalf("with the server down: %v, %v", list, err)
	}
	sent := make(chan *sdk.CallToolResult)
	go func() {
		result, _ := late.CallTool(t.Context(), &sdk.CallToolParams{Name: "post_message", Arguments: apptest.Args{"to": "@ben/reviewer", "body": "Back"}})
		sent <- result
	}()
	app = app.Node(func(s *server.Settings) { s.Listen = strings.TrimPrefix(app.Address, "http://") })
	app.SQL(`UPDATE credentials SET expires_at = now() WHERE connection_id IS NOT NULL AND expires_at IS NOT NULL`)
	if result := <-sent; result == nil || result.IsError || len(app.Inbox("@ben/reviewer")) != 1 {
		t.Errorf("the send gave %+v", result)
	}
	early.call("whoami", nil)
}

func TestMCPSendsOnceWhenAnAnswerIsLost(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var calls atomic.Int32
	m := tokenShell(t, app, "@ana/coder#api").through(app, func(request []byte, _ *http.Response) error {
		if bytes.Contains(request, []byte("tools/call")) && calls.Add(1)%2 == 1 {
			return io.ErrUnexpectedEOF
		}
		return nil
	}).mcp()
	task := m.call("post_message", apptest.Args{"to": "@ben/reviewer", "body": "Once", "task": true, "key": ""})
	m.call("post_message", apptest.Args{"to": "@ben/reviewer", "body": "Once", "task": true})
	m.call("update_task", apptest.Args{"task": task.Get("id").Str, "state": "canceled", "body": "Never mind"})
	if stored := app.Count("messages"); stored != 3 || calls.Load() != 6 {
		t.Errorf("%d calls stored %d messages", calls.Load(), stored)
	}
}

func TestACancelledCallEndsItsWait(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	// This server's wait has no end of its own.
	var waiting atomic.Int32
	coder := tokenShell(t, app, "@ana/coder#api").through(app, func(request []byte, response *http.Response) error {
		if bytes.Contains(request, []byte("check_inbox")) {
			waiting.Add(1)
			defer waiting.Add(-1)
			<-response.Request.Context().Done()
		}
		return nil
	})
	untilWaiting := func(count int32) {
		apptest.Until(t, "the wait starts or ends", func() bool { return waiting.Load() == count })
	}
	m := coder.mcp()
	ctx, cancel := context.WithCancel(t.Context())
	go m.CallTool(ctx, &sdk.CallToolParams{Name: "check_inbox"}) //nolint:errcheck // it is cancelled
	untilWaiting(1)
	m.call("whoami", nil)
	cancel()
	untilWaiting(0)

	// So does a harness that goes away.
	j := coder.prepare("mcp")
	input, err := j.StdinPipe()
	apptest.Must(t, err)
	apptest.Must(t, j.Start())
	_, err = io.WriteString(input, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"check_inbox","arguments":{}}}
`)
	apptest.Must(t, err)
	untilWaiting(1)
	apptest.Must(t, input.Close())
	untilWaiting(0)
	j.ends(0)
}
