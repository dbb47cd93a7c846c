package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var threadID = regexp.MustCompile(`^[0-9a-fA-F][0-9a-fA-F-]{35}$`)

func codex() Harness {
	return Harness{
		Name: "codex", Title: "Codex", WakesIdle: true, aliases: []string{"Codex CLI", "OpenAI Codex"}, marker: "CODEX_THREAD_ID",
		SignIn: "Start codex in this folder and trust the folder and its hooks, then run: codex mcp login parley",
		manual: "codex mcp add parley --url {url}",
		entry:  entry{files: []string{".codex/config.toml"}, servers: tomlServers, headers: tomlHeaders},
		hooks:  codexHooks, wake: wakeCodex,
	}
}

// Codex reads a worktree's hooks from the main checkout, so that file holds one for each session.
func codexHooks(p *planner) error {
	previous := p.harness.entry.session(p.Folder)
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
	if !w.belongsTo(w.input.Folder) || isCodexExec(w.input.Transcript) {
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
	return json.NewDecoder(file).Decode(&first) == nil && lookUp(first, "payload", "source") == "exec"
}
