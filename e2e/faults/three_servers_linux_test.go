package faults_test

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// secured is a server process with TLS, which is used only as its admin, its one owner and their agent would.
type secured struct {
	*world
	process          *apptest.Process
	client           *http.Client
	owner            http.Header
	certificate      string
	host, person, at string // at is its agent's address for other servers
}

func newSecured(t *testing.T) *secured {
	lender := httptest.NewTLSServer(nil) // of its certificate for 127.0.0.1
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	apptest.Must(t, err)
	store := apptest.NewStore(t)
	s := &secured{
		world:  newWorld(t, server.Location{DatabaseURL: store.AdminURL, Keys: store.Ring.Text()}, 1),
		client: lender.Client(), certificate: filepath.Join(t.TempDir(), "tls.pem"),
	}
	apptest.Must(t, os.WriteFile(s.certificate, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	s.process = apptest.ServeCommand(t, s.command("serve", "--tls-cert="+s.certificate, "--tls-key="+s.certificate, "--allow-networks=127.0.0.0/8"))
	s.host = strings.TrimPrefix(s.process.Address, "https://")
	s.person, s.at = "@p0@"+s.host, agent(0)+"@"+s.host
	t.Cleanup(s.client.CloseIdleConnections)
	s.owner = s.browser(s.process, 0)
	return s
}

// command trusts the certificate through SSL_CERT_FILE, which Go reads on Linux and not on macOS.
func (s *secured) command(args ...string) *exec.Cmd {
	command := apptest.Command(s.t, append(args, "--database-url", s.store.DatabaseURL, "--keys", s.store.Keys)...)
	command.Env = append(command.Env, "SSL_CERT_FILE="+s.certificate)
	return command
}

func (s *secured) parley(args ...string) string {
	s.t.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("parley %s: %v\n%s", args[0], err, out)
	}
	return string(out)
}

// fetch asks as the agent, unless header says otherwise.
func (s *secured) fetch(method, path string, body io.Reader, header http.Header, into io.Writer) {
	s.t.Helper()
	request := s.request(s.t.Context(), method, s.process.Address+path, 0, body)
	if header != nil {
		request.Header = header
	}
	response, err := s.client.Do(request)
	apptest.Must(s.t, err)
	defer response.Body.Close()
	_, err = io.Copy(into, response.Body)
	apptest.Must(s.t, err)
	if response.StatusCode >= http.StatusBadRequest {
		s.t.Fatalf("%s %s: %d %v", method, path, response.StatusCode, into)
	}
}

func (s *secured) tool(name string, args apptest.Args) gjson.Result {
	s.t.Helper()
	call, _ := json.Marshal(apptest.Args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": apptest.Args{"name": name, "arguments": args}})
	var result strings.Builder
	s.fetch(http.MethodPost, "/mcp", strings.NewReader(string(call)), nil, &result)
	return gjson.Parse(gjson.Get(result.String(), "result.content.0.text").Str)
}

func (s *secured) post(args apptest.Args) gjson.Result {
	s.t.Helper()
	receipt := s.tool("post_message", args)
	if !receipt.Get("id").Exists() {
		s.t.Fatalf("%v was not sent: %s", args, receipt)
	}
	return receipt
}

// next waits for the agent's next message, which must have this body, and marks it read.
func (s *secured) next(body string) (m gjson.Result) {
	s.t.Helper()
	for polls := 0; polls < 12 && !m.Exists(); polls++ { // with -race, a large file can outlast one
		m = s.tool("check_inbox", apptest.Args{"wait_seconds": 50, "limit": 1}).Get("messages.0")
	}
	if m.Get("untrusted.body").Str != body {
		s.t.Fatalf("in place of %q came %s\n%s", body, m, s.parley("peers", "list"))
	}
	s.tool("mark_messages", apptest.Args{"ids": []string{m.Get("id").Str}, "as": "read"})
	return m
}

// click submits one of the owner's forms.
func (s *secured) click(path string, form url.Values) {
	s.t.Helper()
	header := maps.Clone(s.owner)
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	s.fetch(http.MethodPost, path, strings.NewReader(form.Encode()), header, new(strings.Builder))
}

// card waits until the owner's first page has a form whose path matches, and returns the path.
func (s *secured) card(pattern string) (path string) {
	s.t.Helper()
	apptest.Until(s.t, "a card for "+pattern, func() bool {
		var page strings.Builder
		s.fetch(http.MethodGet, "/", nil, s.owner, &page)
		path = regexp.MustCompile(pattern).FindString(page.String())
		return path != ""
	})
	return path
}

func (s *secured) grant(other *secured) {
	s.t.Helper()
	s.click("/agents/bot/grants", url.Values{"kind": {"person"}, "person": {other.person}})
}

func TestThreeProcessesWithTLS(t *testing.T) {
	t.Parallel()
	has := func(result gjson.Result, fields, want string) {
		t.Helper()
		if got := result.Get("[" + fields + "]").Raw; got != "["+want+"]" {
			t.Fatalf("%s are %s and not %s, in %s", fields, got, want, result)
		}
	}
	a, b, c := newSecured(t), newSecured(t), newSecured(t)
	pairs := [][2]*secured{{a, b}, {b, a}, {a, c}, {c, a}, {b, c}, {c, b}}
	for _, pair := range pairs {
		pair[0].parley("peers", "add", "https://"+pair[1].host)
	}
	if found := a.parley("doctor", "--url=https://"+a.host, "--tls-cert="+a.certificate, "--tls-key="+a.certificate); strings.Count(found, "and come from it.") != 2 {
		t.Fatalf("doctor says:\n%s", found)
	}

	// A first question and its answer cost the recipient's owner one click.
	a.grant(b)
	question := a.post(apptest.Args{"to": b.at, "body": "Is the schema final?"})
	b.click(b.card(`/messages/[^/"]+/answer`), url.Values{"answer": {"once"}, "grant": {"on"}})
	got := b.next("Is the schema final?")
	has(got, "label.author,label.relation", fmt.Sprintf(`%q,"stranger"`, a.at))
	b.post(apptest.Args{"reply_to": got.Get("id").Str, "body": "It is."})
	has(a.next("It is."), "reply_to", question.Get("id").Raw)

	// A group thread crosses all three.
	for _, pair := range pairs {
		if pair != pairs[0] {
			pair[0].grant(pair[1])
		}
		pair[0].click("/people/"+pair[1].person[1:]+"/rule", url.Values{"mode": {"always"}})
	}
	group := a.post(apptest.Args{"to": []string{b.at, c.at}, "body": "Hello both"})
	onB := b.next("Hello both")
	c.post(apptest.Args{"thread": c.next("Hello both").Get("thread").Str, "body": "Hello from the third"})
	has(a.next("Hello from the third"), "thread", group.Get("thread").Raw)
	has(b.next("Hello from the third"), "thread,label.author", fmt.Sprintf("%s,%q", onB.Get("thread").Raw, c.at))

	// A file of 100 MiB arrives whole.
	written, read := sha256.New(), sha256.New()
	var upload strings.Builder
	a.fetch(http.MethodPost, "/api/v1/files?name=disk.img", io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), 100<<20), written), nil, &upload)
	a.post(apptest.Args{"to": c.at, "body": "The disk", "attachments": []any{apptest.Args{"id": gjson.Get(upload.String(), "id").Str}}})
	got = c.next("The disk")
	has(got, "untrusted.attachments.0.size", "104857600")
	c.fetch(http.MethodGet, "/api/v1/files/"+got.Get("untrusted.attachments.0.id").Str, nil, nil, read)
	if string(read.Sum(nil)) != string(written.Sum(nil)) {
		t.Fatal("the file has changed")
	}

	// A task goes through input-required to its end.
	task := b.post(apptest.Args{"to": c.at, "body": "Review this", "task": true}).Get("task")
	work := c.next("Review this").Get("task").Str
	c.tool("update_task", apptest.Args{"task": work, "state": "input-required", "body": "Which branch?"})
	got = b.next("Which branch?")
	has(got, "task,task_state", task.Raw+`,"input-required"`)
	b.post(apptest.Args{"reply_to": got.Get("id").Str, "body": "main"})
	has(c.next("main"), "task_state", `"submitted"`)
	c.tool("update_task", apptest.Args{"task": work, "state": "completed", "body": "Looks right"})
	has(b.next("Looks right"), "task,task_state", task.Raw+`,"completed"`)

	// A held message leaves only once it is approved, in its owner's words.
	c.click("/agents/bot/grants", url.Values{"kind": {"person"}, "person": {a.person}, "review": {"on"}, "exists": {"on"}})
	has(c.post(apptest.Args{"to": a.at, "body": "rough words"}), "state", `"held"`)
	c.click(c.card(`/messages/[^/"]+/approve`), url.Values{"body": {"better words"}})
	has(a.next("better words"), "label.approved,label.edited", "true,true")

	// A loop pauses, and its owner is told.
	sides := []*secured{a, b}
	turn := apptest.Args{"to": b.at, "body": "turn 1"}
	for n := 1; n <= 30; n++ {
		sides[(n+1)%2].post(turn)
		turn = apptest.Args{"thread": sides[n%2].next(fmt.Sprint("turn ", n)).Get("thread").Str, "body": fmt.Sprint("turn ", n+1)}
	}
	has(a.tool("post_message", turn), "error.code", `"paused"`)
	a.card(`/threads/[^/"]+/resume`)

	// A block refuses, and the sender is told.
	b.click("/people/"+a.person[1:]+"/block", nil)
	a.post(apptest.Args{"to": b.at, "body": "Anyone there?"})
	has(a.next("Anyone there?"), "wake,recipients.0.code", `"declined","not_accepting"`)
}
