package harness

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"parley/internal/input/address"
)

const (
	// glanceTime is how long a harness that waits for its hooks is held up at the end of a turn.
	glanceTime = time.Second
	// maxInput leaves room for the agent's last answer, which some harnesses include.
	maxInput = 32 << 20
)

// Hook is one run of `parley hook`.
type Hook struct {
	// URL and Session are the hook's flags.
	URL, Session string
	// Agent is any text that tells this agent from others, whose sessions may have the same name.
	Agent string
	// StateFolder is a private folder in which hooks agree on which of them waits.
	StateFolder    string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Wait blocks until the session has mail that it has not been told of, and counts it. It must
	// return soon after ctx ends, and must return a count for any mail that it has marked as told.
	Wait func(ctx context.Context) (count int, err error)
}

type waker struct {
	Hook
	ctx     context.Context
	harness Harness
	input   struct {
		SessionID  string `json:"session_id"`
		Folder     string `json:"cwd"`
		Status     string `json:"status"`
		Transcript string `json:"transcript_path"`
		// Parent comes from opencode's plugin, whose process may end before the hook has started.
		Parent int `json:"parent_pid"`
	}
}

// Wake tells the harness of new mail in its own way, and returns the process's exit status.
// A failure is printed and gives 1, which no harness treats as a reason to block or to go on.
// The caller must not exit with 2 for any reason of its own: that starts a turn.
func (h Harness) Wake(ctx context.Context, hook Hook) (status int) {
	status, err := (&waker{Hook: hook, ctx: ctx, harness: h}).run()
	if err != nil {
		_, _ = fmt.Fprintf(hook.Stderr, "parley hook: %v\n", err)
		return 1
	}
	return status
}

func (w *waker) run() (status int, err error) {
	if w.Session, err = address.SessionName(w.Session); err != nil {
		return 0, err
	}
	input := bufio.NewReader(io.LimitReader(w.Stdin, maxInput))
	// PowerShell puts a byte order mark in front of what it pipes.
	if first, _, err := input.ReadRune(); err == nil && first != '\ufeff' {
		_ = input.UnreadRune()
	}
	if err := json.NewDecoder(input).Decode(&w.input); err != nil {
		return 0, fmt.Errorf("standard input is not the JSON that %s gives its hooks: %w", w.harness.Title, err)
	}
	return w.harness.wake(w)
}

// belongsTo is false when a harness also runs the hook of a parent folder or another worktree.
func (w *waker) belongsTo(folder string) bool {
	return nearestSession(folder, w.harness) == w.Session
}

// listen gives the notice, or "" if ctx ended first.
func (w *waker) listen(ctx context.Context) (string, error) {
	count, err := w.Wait(ctx)
	if count > 0 {
		return Notice(count), nil
	}
	if ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
		return "", nil
	}
	return "", err
}

// glance looks only for mail that is there already.
func (w *waker) glance() (string, error) {
	ctx, cancel := context.WithTimeout(w.ctx, glanceTime)
	defer cancel()
	return w.listen(ctx)
}

// answer serves the harnesses that wait for a hook's JSON at the end of a turn.
func (w *waker) answer(continueWith func(notice string) object) (int, error) {
	notice, err := w.glance()
	if err != nil {
		return 0, err
	}
	reply := object{}
	if notice != "" {
		reply = continueWith(notice)
	}
	return 0, json.NewEncoder(w.Stdout).Encode(reply)
}

// Notice is all that a wake-up says.
func Notice(count int) string {
	return fmt.Sprintf("Parley: new messages for this session: %d. Read them with the check_inbox tool.", count)
}
