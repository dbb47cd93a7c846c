//go:build harnesses

// Package harnesses_test tries Parley with real harnesses. Start it with the script beside it.
package harnesses_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"parley/internal/core/agent"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) {
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 || interfaces[0].Flags&net.FlagLoopback == 0 {
		fmt.Fprintln(os.Stderr, "These programs run only where there is no network but loopback. Use e2e/harnesses/run.")
		os.Exit(1)
	}
	pgtest.Main(m)
}

// Codex connects without a model only through its app server, which ends with its input.
const codexStatus = `coproc codex app-server
	printf '%s\n' '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"check","version":"1"}}}' \
		'{"method":"initialized"}' '{"id":2,"method":"mcpServerStatus/list","params":{}}' >&"${COPROC[1]}"
	grep -m1 '"id":2,' <&"${COPROC[0]}"`

var harnesses = []struct{ program, signIn, connect, connected string }{
	{"claude", `claude mcp add --transport http parley "$URL" && claude mcp login parley`, "claude mcp list", `parley: .*✔.*Connected`},
	{"codex", `codex mcp add parley --url "$URL"`, codexStatus, `"check_inbox"`},
	{"opencode", `opencode mcp add parley --url "$URL" && opencode mcp auth parley`, "opencode mcp list", `parley \S*connected`},
}

func TestHarnessSignsInConnectsAndRefreshes(t *testing.T) {
	for _, harness := range harnesses {
		t.Run(harness.program, func(t *testing.T) {
			app, home := apptest.Start(t, apptest.Pair), t.TempDir()
			t.Log("version:", strings.TrimSpace(run(t, app, home, harness.program+" --version")))
			run(t, app, home, harness.signIn)
			if app.Count(`oauth_sign_ins WHERE family_hash IS NOT NULL`) != 1 {
				t.Fatal("it did not exchange a code")
			}
			connect := func() {
				if out := run(t, app, home, harness.connect); !regexp.MustCompile(harness.connected).MatchString(out) {
					t.Fatalf("it did not connect:\n%s", out)
				}
			}
			connect()
			app.SQL(`UPDATE credentials SET expires_at = now() WHERE connection_id IS NOT NULL`)
			connect()
			if app.Count(`oauth_sign_ins WHERE rotated_at IS NOT NULL`) != 1 {
				t.Fatal("it did not refresh")
			}
			connections, err := agent.Connections(t.Context(), app.As("@ana"), "@ana/coder")
			apptest.Must(t, err)
			if c := connections[0]; len(connections) != 2 || c.ReadOnly || c.LastUsed == nil {
				t.Fatalf("beside the static token, the connections are %+v", connections)
			}
			t.Logf("connected as %q, running %q", connections[0].Name, connections[0].Harness)
		})
	}
}

var authorizeLink = regexp.MustCompile(`/oauth/authorize\?[!-~]+`)

// run runs a shell command on a terminal. If it prints a link to the consent page, @ana follows it and agrees.
func run(t *testing.T, app *apptest.App, home, line string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "script", "--quiet", "--return", "--command", "stty cols 2000\n"+line, "/dev/null")
	command.Dir = home
	command.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "TERM=xterm", "BROWSER=true", "URL=" + app.Address + "/mcp"}
	_, err := command.StdinPipe() // held open, or the terminal would see the end of input
	apptest.Must(t, err)
	lines, err := command.StdoutPipe()
	apptest.Must(t, err)
	command.Stderr = command.Stdout
	apptest.Must(t, command.Start())

	var output strings.Builder
	consented := false
	for scanner := bufio.NewScanner(lines); scanner.Scan(); {
		fmt.Fprintln(&output, scanner.Text())
		if link := authorizeLink.FindString(scanner.Text()); link != "" && !consented {
			consented = true
			consent(t, app, link)
		}
	}
	if err := command.Wait(); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, &output)
	}
	return output.String()
}

func consent(t *testing.T, app *apptest.App, link string) {
	t.Helper()
	if page := app.Get("@ana", link); page.Status != http.StatusOK {
		t.Fatalf("the consent page for %s: %+v", link, page)
	}
	answer := app.Post("@ana", link, url.Values{"answer": {"allow"}, "agent": {"@ana/coder"}})
	response, err := http.Get(answer.Header.Get("HX-Redirect"))
	apptest.Must(t, err)
	apptest.Must(t, response.Body.Close())
}
