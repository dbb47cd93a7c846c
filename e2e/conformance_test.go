package e2e_test

import (
	"cmp"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/e2e/browser"
	"parley/internal/testkit/apptest"
)

// mcpChecker runs a program of e2e/conformance, which must succeed, and returns both its outputs.
func mcpChecker(t *testing.T, program string, args ...string) (stdout, stderr string) {
	t.Helper()
	script := filepath.Join(browser.RequireNode(t), "e2e", "conformance", "node_modules", ".bin", program)
	if _, err := os.Stat(script); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs Node 24 as node or in NODE24, and: npm ci --prefix e2e/conformance --omit=optional --ignore-scripts")
	}
	command := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("NODE24"), "node"), append([]string{script}, args...)...)
	command.Dir = t.TempDir()
	command.Env = []string{"HOME=" + command.Dir, "NO_COLOR=1"}
	var out, errors strings.Builder
	command.Stdout, command.Stderr = &out, &errors
	if err := command.Run(); err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, &out, &errors)
	}
	return out.String(), errors.String()
}

// The other scenarios call tools, prompts and resources that only the suite's own sample server has.
func TestMCPConformance(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	// The suite sends no token. The proxy adds one and changes nothing else, not even Host.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(app.URL)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+app.Tokens["@ana/coder"])
	}})
	t.Cleanup(proxy.Close)
	passed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed.*`)
	for _, run := range []string{
		"2025-11-25/server-initialize", "2025-11-25/ping", "2025-11-25/tools-list", "2025-11-25/dns-rebinding-protection",
		"2026-07-28/tools-list", "2026-07-28/caching", "2026-07-28/http-header-validation", "2026-07-28/server-sse-multiple-streams",
	} {
		revision, scenario, _ := strings.Cut(run, "/")
		t.Run(run, func(t *testing.T) {
			out, _ := mcpChecker(t, "conformance", "server", "--url", proxy.URL+"/mcp", "--scenario", scenario, "--spec-version", revision)
			if !passed.MatchString(out) {
				t.Fatal(out)
			}
			t.Log(passed.FindString(out))
		})
	}
}

func TestInspectorFindsNoFaultInTheSchemas(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	tools, findings := mcpChecker(t, "mcp-inspector", "--cli", app.Address+"/mcp", "--method", "tools/list", "--strict",
		"--header", "Authorization: Bearer "+app.Tokens["@ana/coder"])
	if !gjson.Get(tools, `tools.#(name=="whoami")`).Exists() || findings != "" {
		t.Fatalf("%s\n%s", findings, tools)
	}
}

func TestToolListFitsIn8000Bytes(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	list := app.RPC(app.Tokens["@ana/coder"], []byte(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`)).Body
	tools := gjson.Get(list, "result.tools.#").Int()
	if t.Logf("%d tools in %d bytes", tools, len(list)); tools == 0 || len(list) > 8000 {
		t.Fatal(list)
	}
}
