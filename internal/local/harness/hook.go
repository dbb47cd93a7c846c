package harness

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/input/address"
	"parley/internal/jsonio"
)

const (
	// glanceTime is how long a harness that waits for its hooks is held up at the end of a turn.
	glanceTime = time.Second
	// maxInput leaves room for the agent's last answer, which some harnesses include.
	maxInput = 32 << 20
)

// Hook is one run of `parley hook`.
type Hook struct {
	// URL, Session and Name are the hook's flags.
	URL, Session, Name string
	// Agent is any text that tells this agent from others, whose sessions may have the same name.
	Agent string
	// StateFolder is a private folder in which hooks agree on which of them waits.
	StateFolder    string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Wait blocks until the session has mail that it has not been told of, and counts it by the
	// name that it was sent to: the session's, or one that its model passed in a call. It must
	// return soon after ctx ends, and must return a count for any mail that it has marked as told.
	Wait func(ctx context.Context, session string) (counts map[string]int, err error)
	// SessionOf names the session of a folder that borrows this hook's entry.
	SessionOf func(folder string) (string, error)
}

type waker struct {
	Hook
	ctx     context.Context
	harness Harness
	// borrower is the folder whose session this is, if that is not the one in the flags.
	borrower string
	input    struct {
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
	if err := json.UnmarshalDecode(jsontext.NewDecoder(input, jsonio.AnyCase), &w.input); err != nil {
		return 0, fmt.Errorf("standard input is not the JSON that %s gives its hooks: %w", w.harness.Title, err)
	}
	return w.harness.wake(w)
}

// settleIn is false when a harness also runs the hook of a parent folder or another worktree.
func (w *waker) settleIn(folder string) bool {
	folder, _ = filepath.Abs(folder) // if the harness names none, the one that it started the hook in
	c, found := w.harness.Connection(w.Name, folder)
	if !found || c.Session != w.Session {
		return false
	}
	// An HTTP entry gives everyone who uses it the session in its header.
	if !c.Remote {
		w.borrower = c.Borrower
	}
	return true
}

func (w *waker) session() (string, error) {
	if w.borrower == "" {
		return w.Session, nil
	}
	return w.SessionOf(w.borrower)
}

// listen gives the notice, or "" if ctx ended first.
func (w *waker) listen(ctx context.Context, session string) (string, error) {
	counts, err := w.Wait(ctx, session)
	if len(counts) > 0 {
		return w.notice(session, counts), nil
	}
	if ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
		return "", nil
	}
	return "", err
}

// glance looks only for mail that is there already.
func (w *waker) glance() (string, error) {
	session, err := w.session()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(w.ctx, glanceTime)
	defer cancel()
	return w.listen(ctx, session)
}

// answer serves the harnesses that wait for a hook's JSON at the end of a turn.
func (w *waker) answer(continueWith func(notice string) object) (int, error) {
	w.settleIn(w.input.Folder) // these harnesses run only the open folder's hooks
	notice, err := w.glance()
	if err != nil {
		return 0, err
	}
	reply := object{}
	if notice != "" {
		reply = continueWith(notice)
	}
	return 0, jsonio.WriteLine(w.Stdout, reply)
}

// notice is all that a wake-up says.
func (w *waker) notice(session string, counts map[string]int) string {
	tool := "the check_inbox tool"
	if cmp.Or(w.Name, DefaultName) != DefaultName {
		tool += " of the " + w.Name + " server"
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if name == session {
			parts = append(parts, fmt.Sprintf("Parley: new messages for this session: %d. Read them with %s.", counts[name], tool))
		} else {
			parts = append(parts, fmt.Sprintf("Parley: new messages for session %q: %d. Read them with %s, passing that as session.", name, counts[name], tool))
		}
	}
	return strings.Join(parts, " ")
}
