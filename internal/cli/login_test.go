package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

var consentLink = regexp.MustCompile(`/oauth/authorize\S+`)

// login answers the consent page as @ana from another machine, and pastes the address that results.
func (s shell) login(app *apptest.App, form url.Values) *job {
	s.t.Helper()
	j := s.prepare("login", app.Address+"/", "--no-browser")
	keyboard, err := j.StdinPipe()
	apptest.Must(s.t, err)
	apptest.Must(s.t, j.Start())
	j.prints("Paste")
	returned := app.Post("@ana", consentLink.FindString(j.out.String()), form).Header.Get("HX-Redirect")
	for _, forged := range []string{"state=", "iss="} {
		_, err = fmt.Fprintln(keyboard, strings.NewReplacer(forged, forged+"x", "code=", "code=x").Replace(returned))
		apptest.Must(s.t, err)
	}
	_, err = fmt.Fprintf(keyboard, " %s\r\n", returned)
	apptest.Must(s.t, err)
	return j
}

func TestEachFolderKeepsItsAgent(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	coder := newShell(t)
	coder.login(app, url.Values{"answer": {"deny"}}).ends(1)
	mustHold(t, coder.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0), "Signed in as @ana/coder.")
	writer, elsewhere, inside := coder, coder, coder
	writer.folder, elsewhere.folder, inside.folder = t.TempDir(), t.TempDir(), filepath.Join(coder.folder, "src")
	apptest.Must(t, os.Mkdir(inside.folder, 0o700))
	mustHold(t, elsewhere.run("doctor"), "as @ana/coder,")
	writer.login(app, url.Values{"answer": {"allow"}, "agent": {"new"}, "handle": {"writer"}}).ends(0)

	mustHold(t, inside.run("doctor"), "as @ana/coder,")
	mustHold(t, writer.run("doctor"), "as @ana/writer,")
	elsewhere.fails(1, "Several agents", "", "inbox")
	elsewhere.run("connect", "cursor", "--agent", "Ana/Writer", "--yes")
	mustHold(t, elsewhere.run("doctor"), "as @ana/writer,")

	files, err := filepath.Glob(filepath.Join(coder.home, "*", "parley", "logins", "*.json"))
	if err != nil || len(files) != 2 {
		t.Fatalf("the sign-ins are in %v: %v", files, err)
	}
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("%s: %v, %v", file, info.Mode(), err)
		}
		apptest.Must(t, os.Chmod(file, 0o644))
	}
	coder.fails(1, "chmod 600", "", "doctor")
}

func TestProcessesShareOneRefresh(t *testing.T) {
	t.Parallel()
	// With no grace, presenting a refresh token twice would sign everybody out.
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) { s.OAuth.RefreshGrace = 0 })
	coder := newShell(t)
	coder.login(app, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}}).ends(0)
	party := app.As("@ana/coder").Party
	var waiters []*job
	for i := range 4 {
		waiters = append(waiters, coder.start("", "wait", "--session", fmt.Sprint("s", i)))
	}
	apptest.Until(t, "all wait", func() bool { return app.Hub.Watching(party) == len(waiters) })
	app.SQL(`UPDATE credentials SET expires_at = now() WHERE connection_id IS NOT NULL`)
	toCoder(app, "Wake", false)
	for _, waiter := range waiters {
		mustHold(t, waiter.ends(0), "1 new message")
	}
	app.Post("@ana", "/agents/coder/signout", nil)
	coder.fails(3, `Run "parley login `+app.Address, "", "wait")
}

func TestLoginRefusesAServerThatNamesAnothersConsentPage(t *testing.T) {
	t.Parallel()
	const elsewhere = "https://parley.invalid"
	for _, claim := range []string{"", elsewhere} {
		liar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			issuer := cmp.Or(claim, "http://"+r.Host)
			_ = json.NewEncoder(w).Encode(map[string]string{
				"issuer": issuer, "authorization_endpoint": elsewhere + "/oauth/authorize", "token_endpoint": issuer + "/oauth/token",
			})
		}))
		t.Cleanup(liar.Close)
		newShell(t).fails(1, "says that its address is", "", "login", liar.URL, "--no-browser")
	}
}
