//go:build unix

package cli_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func (s shell) in(path ...string) shell {
	s.folder = filepath.Join(append([]string{s.folder}, path...)...)
	apptest.Must(s.t, os.MkdirAll(s.folder, 0o700))
	return s
}

func (s shell) setting(file, path string) gjson.Result {
	content, err := os.ReadFile(filepath.Join(s.folder, file))
	apptest.Must(s.t, err)
	return gjson.GetBytes(content, path)
}

// claudeEntry starts, in this shell's folder, the server that another's entry names.
func (s shell) claudeEntry(of shell) model {
	var args []string
	for _, arg := range of.setting(".mcp.json", "mcpServers.parley.args").Array()[1:] {
		args = append(args, arg.Str)
	}
	return s.mcp(args...)
}

func (s shell) claudeHook(of shell) *job {
	line := of.setting(".claude/settings.local.json", "hooks.Stop.0.hooks.0.command").Str
	return s.with("CLAUDE_CODE_SESSION_ID=s", "CLAUDE_CODE_SESSION_ATTENDED=1", "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PROJECT_DIR="+s.folder).
		start(`{"session_id": "s"}`, strings.Fields(line)[1:]...)
}

func (s shell) isSession(name string) {
	s.t.Helper()
	mustHold(s.t, s.run("doctor"), ", session "+name+" (")
}

func TestTwoHarnessesInOneFolderFollowTheirOwnAgents(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	s := newShell(t).in("api")
	s.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0)
	s.run("connect", "claude", "-y")
	s.login(app, url.Values{"answer": {"allow"}, "agent": {"new"}, "handle": {"writer"}}).ends(0)
	s.run("connect", "cursor", "-y")
	mustHold(t, s.run("connect", "claude", "--unattended", "--dry-run"), "mcp__parley__post_message")

	mustHold(t, s.claudeEntry(s).call("whoami", nil).Raw, `"address":"@ana/coder"`)
	mustHold(t, s.with("CLAUDECODE=1").run("doctor"), "knows this as @ana/coder")
	mustHold(t, s.run("doctor"), "knows this as @ana/writer")
	hook := s.claudeHook(s)
	app.UntilWaiting("@ana/coder")
	toCoder(app, "Wake", false)
	hook.ends(2)
	mustHold(t, s.run("connect", "claude", "--unattended", "-y"), "of @ana/coder")
}

func TestEachFolderAndWorktreeIsASession(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	top := newShell(t)
	shop, blog, wiki := top.in("shop", "src"), top.in("blog", "src"), top.in("wiki", "src")
	shop.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0)
	mustHold(t, blog.run("connect", "claude", "-y"), "session blog-src")
	mustHold(t, shop.run("connect", "claude", "-y"), "session src ")
	wiki.isSession("wiki-src")

	// An earlier release gave both folders one name. The one that had it first keeps it.
	blog.run("connect", "claude", "-y", "--remote", "--session", "src")
	mustHold(t, blog.run("doctor"), "Another folder is session src too")
	mustHold(t, shop.run("connect", "claude", "-y"), "session src ")
	mustHold(t, blog.run("connect", "claude", "-y"), "session blog-src")

	// Another agent's folder is no rival, and a worktree has its repository's agent.
	docs := top.in("docs", "src")
	docs.login(app, url.Values{"answer": {"allow"}, "agent": {"new"}, "handle": {"writer"}}).ends(0)
	docs.isSession("src")
	shop.git("init")
	shop.git("commit", "--allow-empty", "-m", "Start")
	shop.git("worktree", "add", "../../beside")
	mustHold(t, top.in("beside").run("connect", "codex", "-y"), "session beside of @ana/coder")

	shop.git("worktree", "add", ".claude/worktrees/fix")
	fix := shop.in(".claude", "worktrees", "fix")
	fix.in("db").isSession("fix")
	shop.in("db").isSession("src")
	mustHold(t, fix.claudeEntry(shop).call("whoami", nil).Get("session").Raw, `"name":"fix"`)
	hook := fix.claudeHook(shop)
	app.Send("@ana", message.Draft{To: []string{"@ana/coder#fix"}, Body: "Wake"})
	hook.ends(2)
}

func TestAReplyToASessionThatTheModelNamedWakesItsFolder(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	top := tokenShell(t, app, "@ana/coder")
	api, docs := top.in("api"), top.in("docs")
	api.run("connect", "claude", "-y", "--remote")
	docs.run("connect", "claude", "-y")
	for _, session := range []string{"docs", "Backend"} {
		asked := app.Call("@ana/coder#api", "post_message", apptest.Args{"to": "@ben/reviewer", "body": "In cents, " + session + "?", "session": session})
		app.Call("@ben/reviewer", "post_message", apptest.Args{"reply_to": asked.Get("id").Str, "body": "Yes"})
	}
	hook := api.claudeHook(api)
	hook.prints("Parley:")
	if said := hook.ends(2) + hook.errors.String(); !strings.Contains(said, `session "backend": 1.`) || strings.Contains(said, "docs") {
		t.Errorf("the hook said %q", said)
	}
	hook = docs.claudeHook(docs)
	hook.prints("this session: 1.")
	hook.ends(2)
}

func TestDoctorSaysOnlyWhatItHasSeen(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	s := newShell(t).in("api")
	s.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0)
	s.run("connect", "claude", "-y")
	mustHold(t, s.run("doctor"), "has not been seen to start", "No hook is waiting")
	m := s.claudeEntry(s)
	mustHold(t, s.run("doctor"), "No call of its has reached")
	m.call("whoami", nil)
	hook := s.claudeHook(s)
	app.UntilWaiting("@ana/coder")
	mustHold(t, s.run("doctor"), "last called Parley at", "A hook is waiting for the mail of @ana/coder, session api")
	toCoder(app, "Wake", false)
	hook.ends(2)

	s.login(app, url.Values{"answer": {"allow"}, "agent": {"new"}, "handle": {"writer"}}).ends(0)
	mustHold(t, s.run("connect", "gemini", "-y", "--remote"), "allowPrivateNetwork")
	app.Post("@ana", "/agents/coder/signout", nil)
	report := s.start("", "doctor").ends(1)
	mustHold(t, report, "problem  Claude Code: The sign-in of @ana/coder has expired", "Gemini CLI signs in by itself")
}

func TestARunThatListenStartedReadsTheListenersMail(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	s := tokenShell(t, app, "@ana/coder").in("api")
	s.run("connect", "claude", "-y")
	for want, env := range map[string][]string{"api": {"PARLEY_SESSION=ci"}, "ci": {"PARLEY_SESSION=ci", "PARLEY_COUNT=1"}} {
		mustHold(t, s.with(env...).claudeEntry(s).call("whoami", nil).Get("session").Raw, `"name":"`+want+`"`)
	}
}

func TestDoctorSendsATokenToNoAddressInTheFolder(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another server") }))
	defer other.Close()
	s := newShell(t)
	s.run("connect", "claude", "-y", "--url", other.URL)
	s.with("PARLEY_TOKEN="+app.Tokens["@ana/coder"]).fails(1, "is set up for "+other.URL, "", "doctor", "--url", app.Address)
}
