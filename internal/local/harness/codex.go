package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/jsonio"
)

var threadID = regexp.MustCompile(`^[0-9a-fA-F][0-9a-fA-F-]{35}$`)

func codex() Harness {
	return Harness{
		Name: "codex", Title: "Codex", WakesIdle: true, aliases: []string{"Codex CLI", "OpenAI Codex"}, marker: "CODEX_THREAD_ID",
		Start: "Start codex in this folder, and trust the folder and its hooks.", signIn: "Run: codex mcp login {name}",
		manual: "codex mcp add parley --url {url}",
		entry:  entry{files: []string{".codex/config.toml"}, servers: tomlServers, headers: tomlHeaders, finish: codexSettings},
		hooks:  codexHooks, wake: wakeCodex,
	}
}

// codexVariables are those that `parley mcp` reads. Codex passes a server almost none unasked.
var codexVariables = []string{
	"PARLEY_TOKEN", "PARLEY_URL", "PARLEY_AGENT", "PARLEY_SESSION", "PARLEY_COUNT", "XDG_CONFIG_HOME",
	"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE",
}

func codexSettings(p *planner, settings object) {
	if !p.Remote {
		passed, _ := settings["env_vars"].([]any)
		for _, name := range anyList(codexVariables) {
			if !slices.Contains(passed, name) {
				passed = append(slices.Clip(passed), name)
			}
		}
		settings["env_vars"] = passed
	}
	for _, t := range p.Tools {
		tools := child(settings, "tools")
		if own := child(tools, t.Name); p.allows(t) {
			own["approval_mode"] = "approve"
		} else if own["approval_mode"] == "approve" {
			delete(own, "approval_mode")
		}
		if len(tools[t.Name].(object)) == 0 {
			delete(tools, t.Name)
		}
	}
}

// Codex reads a worktree's hooks from the main checkout, so that file holds one for each session.
func codexHooks(p *planner) error {
	previous := p.harness.connectionIn(p.Name, p.Folder).Session
	isThisFolders := func(item any) bool {
		command := commandOf(item)
		return p.isHook(item) && (strings.Contains(command, p.sessionFlag(p.Session)) ||
			previous != "" && strings.Contains(command, p.sessionFlag(previous)))
	}
	hook := object{"type": "command", "command": p.command(), "async": true, "timeout": backgroundSeconds}
	return p.editJSON(filepath.Join(p.repository.inMainCheckout(p.Folder), ".codex", "hooks.json"), func(d *document) {
		p.setHook(d, object{"hooks": []any{hook}}, isThisFolders, "SessionStart", "Stop")
	})
}

func wakeCodex(w *waker) (int, error) {
	if !w.settleIn(w.input.Folder) || isCodexExec(w.input.Transcript) {
		return 0, nil
	}
	// Both are checked before waiting, which uses up the wake-up.
	if !threadID.MatchString(w.input.SessionID) {
		return 0, errors.New("the hook's input has no thread id in session_id")
	}
	program, err := exec.LookPath("codex")
	if err != nil {
		return 0, err
	}
	notice, err := w.await()
	if notice == "" {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
	defer cancel()
	if output, err := exec.CommandContext(ctx, program, "queue", "--thread", w.input.SessionID, "--message", notice).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("codex queue: %w: %s", err, output)
	}
	return 0, nil
}

// isCodexExec spots a one-off `codex exec`, which must not take over from a conversation's waiter.
func isCodexExec(transcript string) bool {
	file, err := os.Open(transcript)
	if err != nil {
		return false
	}
	defer file.Close()
	var first any
	return json.UnmarshalDecode(jsontext.NewDecoder(file, jsonio.Lenient), &first) == nil && lookUp(first, "payload", "source") == "exec"
}
