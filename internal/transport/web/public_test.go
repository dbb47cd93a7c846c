package web_test

import (
	"html"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/tidwall/gjson"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func readPublic(t *testing.T, app *apptest.App, path string, wanted ...string) string {
	t.Helper()
	got := app.Do(http.MethodGet, path, nil)
	if got.Status != http.StatusOK {
		t.Fatalf("%s: status %d", path, got.Status)
	}
	for _, want := range wanted {
		if !strings.Contains(got.Body, want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
	return got.Body
}

func TestPublicPagesAreLinkedAndTheirLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	signIn, home := readPublic(t, app, "/signin"), app.Get("@ana", "/").Body
	link := regexp.MustCompile(`<a href="([^"#]*)#?([^"]*)"`)
	for _, path := range []string{"/about", "/security", "/privacy", "/docs/tools"} {
		if href := `href="` + path + `"`; !strings.Contains(signIn, href) || !strings.Contains(home, href) {
			t.Errorf("%s is not linked from both the sign-in page and the app", path)
		}
		for _, found := range link.FindAllStringSubmatch(readPublic(t, app, path), -1) {
			target, anchor := found[1], found[2]
			if target == "" {
				target = path
			} else if target[0] != '/' {
				t.Fatalf("%s links to %s, which the server does not publish", path, target)
			}
			readPublic(t, app, target, `id="`+anchor)
		}
	}
}

func TestTheSecurityPageAndSecurityTxtStateTheSettings(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, "")
	readPublic(t, app, "/security", "The server can read your messages", "<dd>60 seconds</dd>", "<dd>1 hour</dd>", `id="reporting-a-flaw"`)
	text := readPublic(t, app, "/.well-known/security.txt", "Contact: "+app.Address+"/security#reporting-a-flaw\n")
	expires, err := time.Parse(time.RFC3339, regexp.MustCompile(`\nExpires: (.*)`).FindStringSubmatch(text)[1])
	if left := time.Until(expires); err != nil || left <= 0 || left > 365*24*time.Hour {
		t.Errorf("security.txt expires at %v, %v", expires, err)
	}

	for typed, uri := range map[string]string{
		" sec@example.com\r\n":       "mailto:sec@example.com",
		"MAILTO:sec@example.com":     "mailto:sec@example.com",
		"https://example.com/report": "https://example.com/report",
	} {
		node := app.Node(func(s *server.Settings) { s.SecurityContact, s.OAuth.RefreshGrace = typed, 5*time.Minute })
		readPublic(t, node, "/security", `href="`+uri+`"`, "<dd>5 minutes</dd>")
		readPublic(t, node, "/.well-known/security.txt", "Contact: "+uri+"\n")
		node.Stop()
	}
}

func TestABadSecurityContactStopsTheStart(t *testing.T) {
	t.Parallel()
	store := apptest.NewStore(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	defer listener.Close()
	for _, typed := range []string{"security", "http://example.com", "javascript:alert(1)", "a@example.com\nPolicy: x", "https://example.com/?a b"} {
		var settings server.Settings
		apptest.Must(t, kong.ApplyDefaults(&settings))
		settings.SecurityContact = typed
		if _, err := server.New(t.Context(), store, settings, listener); err == nil || !strings.Contains(err.Error(), "--security-contact") {
			t.Errorf("%q: %v", typed, err)
		}
	}
}

func TestBothToolReferencesCoverWhatAgentsAreOffered(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	manual, err := os.ReadFile("../../../docs/tools.md")
	apptest.Must(t, err)
	published := readPublic(t, app, "/docs/tools")
	listed := app.RPC(app.Tokens["@ana/coder"], []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	tools := gjson.Get(listed.Body, "result.tools").Array()
	if len(tools) == 0 {
		t.Fatal(listed.Body)
	}
	for _, tool := range tools {
		name := tool.Get("name").Str
		_, section, _ := strings.Cut(published, ">"+name+"</h2>")
		section, _, _ = strings.Cut(section, "<h2")
		row := regexp.MustCompile("(?m)^\\| `" + name + "` .*").FindString(string(manual))
		if !strings.Contains(html.UnescapeString(section), tool.Get("description").Str) {
			t.Errorf("/docs/tools does not describe %s as tools/list does", name)
		}
		for argument := range tool.Get("inputSchema.properties").Map() {
			if !strings.Contains(section, "<code>"+argument+"</code>") || !strings.Contains(row, "`"+argument+"`") {
				t.Errorf("/docs/tools or docs/tools.md lacks the argument %s of %s", argument, name)
			}
		}
	}
}
