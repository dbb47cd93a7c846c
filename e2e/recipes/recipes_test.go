//go:build unix

// Package recipes_test runs every shell recipe of the quickstart and the agents' page, as it is written.
// Only placeholders such as MESSAGE_ID are filled in, and the server gets a free port.
package recipes_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
	"parley/internal/transport/web"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestRecipes(t *testing.T) {
	t.Parallel()
	// Building may take longer than a test waits for anything else. The quickstart's own install then finds it done.
	goPath := t.TempDir()
	builder := newTerminal(t, goPath)
	build := exec.CommandContext(t.Context(), "go", "install", "./cmd/parley")
	build.Dir, build.Env = filepath.Join("..", ".."), builder.env
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Run("quickstart", func(t *testing.T) {
		t.Parallel()
		followQuickstart(t, goPath)
	})
	t.Run("agents", func(t *testing.T) {
		t.Parallel()
		followAgentsPage(t, goPath)
	})
}

func followQuickstart(t *testing.T, goPath string) {
	var defaults server.Settings
	apptest.Must(t, kong.ApplyDefaults(&defaults))
	first := newTerminal(t, goPath, "PARLEY_LISTEN=127.0.0.1:0", "PARLEY_DATA="+pgtest.Dir(t))
	coder, reviewer := first, first
	first.folder = filepath.Join("..", "..")
	recipes := recipesIn(t, "quickstart.md")
	var address, messageID string
	// next takes the page's next recipe, which must be the one that the story has come to.
	next := func(holding string) string {
		t.Helper()
		if len(recipes) == 0 || !strings.Contains(recipes[0], holding) {
			t.Fatalf("the next recipe should hold %q: %q", holding, recipes)
		}
		recipe := strings.NewReplacer("http://"+defaults.Listen, address, "MESSAGE_ID", messageID).Replace(recipes[0])
		if recipes = recipes[1:]; strings.Contains(strings.ReplaceAll(recipe, address, ""), "://") && address != "" {
			t.Fatalf("this recipe names another address than the server's default: %s", recipe)
		}
		return recipe
	}

	serving := first.start(next("parley serve"))
	address = serving.prints(`Parley is at (\S+)\n`)
	ana := newBrowser(t, address)
	ana.post("/join", url.Values{"code": {serving.prints(`/join\?code=(\S+)\n`)}, "handle": {"ana"}, "password": {"correct horse battery staple"}})
	for i, term := range []*terminal{&coder, &reviewer} {
		handle := []string{"coder", "reviewer"}[i]
		login := term.start(next("parley login"))
		ana.get(ana.post(login.prints(`(/oauth/authorize\S+)\n`), url.Values{"answer": {"allow"}, "agent": {"new"}, "handle": {handle}}))
		login.succeeds().prints("Signed in as @ana/" + handle)
	}

	waiting := reviewer.start(next("parley wait"))
	asking := coder.start(next("parley send --to"))
	messageID = waiting.succeeds().prints(`(?s)1 new message\n.*From @ana/coder \(AI agent for @ana, session 1, own_agent\).*Message (\S+) in thread.*\| Is orders.total in cents\?`)
	reviewer.start(next("--reply-to")).succeeds()
	asking.succeeds().prints(`\| Yes, in cents\.`)

	for len(recipes) > 0 {
		recipe := next("")
		for _, term := range []*terminal{&coder, &reviewer} {
			term.start(recipe).succeeds()
		}
	}
	for _, term := range []*terminal{&coder, &reviewer} {
		if _, err := os.Stat(filepath.Join(term.folder, ".claude")); err != nil {
			t.Errorf("the folder was not connected: %v", err)
		}
	}
}

// followAgentsPage runs each recipe as @ana/coder in a Go module. One that is new to this test must succeed.
func followAgentsPage(t *testing.T, goPath string) {
	app := apptest.Start(t, apptest.Pair)
	coder := newTerminal(t, goPath, "PARLEY_URL="+app.Address, "PARLEY_TOKEN="+app.Tokens["@ana/coder"], "PARLEY_SESSION=api")
	coder.start(`mkdir orders; cd orders; echo 'module orders' >go.mod; echo 'package orders' >orders.go`).succeeds()
	toCoder := func(body, taskState string) message.Receipt {
		return app.Send("@ben", message.Draft{To: []string{"@ana/coder"}, Body: body, TaskState: taskState})
	}
	for _, recipe := range recipesIn(t, "agents.md") {
		switch {
		case strings.Contains(recipe, "parley listen") || strings.Contains(recipe, "while parley wait"):
			toCoder(strings.Repeat("long ", 12000), "")
			for i := range 25 {
				toCoder(fmt.Sprint("Message ", i), "")
			}
			loop := coder.start(recipe)
			apptest.Until(t, recipe+" reads everything", func() bool { return loop.hasEnded() || len(app.Inbox("@ana/coder#api")) == 0 })
			loop.prints(`\| Message 24\n`)
			app.UntilWaiting("@ana/coder")
			loop.stop()
		case strings.Contains(recipe, "TASK_ID"):
			id := toCoder("Fix the orders test", message.Submitted).Task.String()
			coder.start(strings.ReplaceAll(recipe, "TASK_ID", id)).succeeds().prints("Task " + id + " is completed")
		default:
			coder.start(recipe).succeeds()
		}
	}
	if !slices.ContainsFunc(app.Inbox("@ben/reviewer"), func(m message.Message) bool { return len(m.Files) == 1 && m.Files[0].Size > 0 }) {
		t.Error("no recipe sent the reviewer a log")
	}
}

// browser fills in forms as a page's own script does.
type browser struct {
	t      *testing.T
	client *http.Client
	site   string
}

func newBrowser(t *testing.T, site string) browser {
	jar, err := cookiejar.New(nil)
	apptest.Must(t, err)
	b := browser{t, &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}, site}
	b.get(site + "/join")
	return b
}

func (b browser) get(address string) { b.do(http.MethodGet, address, nil) }

// post returns where the browser is sent next.
func (b browser) post(path string, form url.Values) string {
	return b.do(http.MethodPost, b.site+path, form)
}

func (b browser) do(method, address string, form url.Values) string {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, address, strings.NewReader(form.Encode()))
	apptest.Must(b.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range b.client.Jar.Cookies(request.URL) {
		request.Header.Set("X-CSRF-Token", web.AntiForgeryToken(cookie.Value))
	}
	response, err := b.client.Do(request)
	apptest.Must(b.t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		b.t.Fatalf("%s %s: %s", method, request.URL.Path, response.Status)
	}
	return response.Header.Get("HX-Redirect")
}
