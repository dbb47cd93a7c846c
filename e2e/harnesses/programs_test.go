//go:build harnesses

package harnesses_test

import (
	"bufio"
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
)

// program is how to run one harness.
type program struct {
	name string
	// prepare points it at the mock model, and gives the answers of a first start: the folders are
	// trusted, where the harness needs that. It allows no tool.
	prepare func(m *machine, folders ...string)
	// A prompt follows each of these. interactive is nil for a harness that cannot be woken.
	interactive, headless []string
}

var programs = []program{
	{"claude", prepareClaude, []string{"claude"}, []string{"claude", "-p"}},
	{"codex", prepareCodex, []string{"codex"}, []string{"codex", "exec"}},
	{"opencode", prepareOpencode, []string{"opencode", "--prompt"}, []string{"opencode", "run"}},
	{"gemini", prepareGemini, nil, []string{"gemini", "-p"}},
}

func prepareClaude(m *machine, folders ...string) {
	m.env = append(m.env, "ANTHROPIC_BASE_URL="+m.model, "ANTHROPIC_AUTH_TOKEN=mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "ENABLE_TOOL_SEARCH=false")
	// In this mode it asks about every tool that is not allowed.
	m.write(filepath.Join(m.home, ".claude", "settings.json"), `{"permissions": {"defaultMode": "default"}}`)
	projects := object{}
	for _, folder := range append(folders, m.repo) {
		projects[folder] = object{"hasTrustDialogAccepted": !m.headless}
	}
	m.write(filepath.Join(m.home, ".claude.json"), encoded(object{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "projects": projects}))
}

func prepareCodex(m *machine, folders ...string) {
	path := filepath.Join(m.home, ".codex", "config.toml")
	config := fmt.Sprintf(`model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
[projects.%q]
trust_level = "trusted"
`, m.model, m.repo)
	m.write(path, config)

	// A hook is trusted by a hash that only Codex can work out.
	server := m.command(m.repo, "codex", "app-server")
	in, err := server.StdinPipe()
	apptest.Must(m.t, err)
	out, err := server.StdoutPipe()
	apptest.Must(m.t, err)
	apptest.Must(m.t, server.Start())
	fmt.Fprintf(in, "%s\n%s\n%s\n", `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"check","version":"1"}}}`,
		`{"method":"initialized"}`, encoded(object{"id": 2, "method": "hooks/list", "params": object{"cwds": folders}}))
	lines := bufio.NewScanner(out)
	for lines.Scan() && gjson.Get(lines.Text(), "id").Int() != 2 {
	}
	trusted := map[string]string{}
	for _, hook := range gjson.Get(lines.Text(), "result.data.#.hooks|@flatten").Array() {
		trusted[hook.Get("key").Str] = hook.Get("currentHash").Str
	}
	if len(trusted) == 0 {
		m.t.Fatalf("Codex found no hooks: %s", lines.Text())
	}
	apptest.Must(m.t, in.Close())
	apptest.Must(m.t, server.Wait())
	for key, hash := range trusted {
		config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", key, hash)
	}
	m.write(path, config)
}

func prepareOpencode(m *machine, _ ...string) {
	// Offline, npm's retries would hold up each start.
	m.env = append(m.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true")
	m.write(filepath.Join(m.home, ".config", "opencode", "opencode.json"), encoded(object{
		"model": "mock/mock",
		"provider": object{"mock": object{
			"npm": "@ai-sdk/anthropic", "options": object{"baseURL": m.model + "/v1", "apiKey": "mock"}, "models": object{"mock": object{}},
		}},
	}))
}

func prepareGemini(m *machine, folders ...string) {
	m.env = append(m.env, "GOOGLE_GEMINI_BASE_URL="+m.model, "GEMINI_API_KEY=mock", "GEMINI_MODEL=mock")
	m.write(filepath.Join(m.home, ".gemini", "settings.json"), `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`)
	trusted := object{}
	for _, folder := range folders {
		trusted[folder] = "TRUST_FOLDER"
	}
	m.write(filepath.Join(m.home, ".gemini", "trustedFolders.json"), encoded(trusted))
}
