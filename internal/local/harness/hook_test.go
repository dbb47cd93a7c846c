package harness

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const thread = "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0000"

type outcome struct {
	status         int
	stdout, stderr string
}

func runHook(ctx context.Context, h Harness, setup Setup, input string, wait func(context.Context) (int, error)) outcome {
	var stdout, stderr strings.Builder
	status := h.Wake(ctx, Hook{
		URL: server, Session: "api", StateFolder: filepath.Join(setup.Home, "state"),
		Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
		SessionOf: func(folder string) (string, error) { return filepath.Base(folder), nil },
		Wait: func(ctx context.Context, session string) (map[string]int, error) {
			count, err := wait(ctx)
			if count == 0 {
				return nil, err
			}
			return map[string]int{session: count}, err
		},
	})
	return outcome{status, strings.TrimSpace(stdout.String()), strings.TrimSpace(stderr.String())}
}

func twoMessages(context.Context) (int, error) { return 2, nil }

func noMail(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 0, ctx.Err()
}

func inputFor(setup Setup) string {
	return encode(object{"session_id": thread, "cwd": setup.Folder, "status": "completed"}, "", "")
}

func insideClaude(t *testing.T, setup Setup) {
	t.Setenv("CLAUDE_CODE_SESSION_ID", thread)
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	t.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	t.Setenv("CLAUDE_PROJECT_DIR", setup.Folder)
}

func TestEachHarnessIsWokenItsOwnWay(t *testing.T) {
	setup := newSetup(t)
	insideClaude(t, setup)
	program := write(t, setup.Home, "bin/codex", "#!/bin/sh\nprintf '%s|' \"$@\" >\"$0.log\"")
	check(t, os.Chmod(program, 0o755))
	t.Setenv("PATH", filepath.Dir(program))
	const notice = "Parley: new messages for this session: 2. Read them with the check_inbox tool."
	for name, want := range map[string]outcome{
		"claude":   {status: 2, stderr: notice},
		"codex":    {},
		"opencode": {stdout: notice},
		"gemini":   {stdout: `{"decision":"deny","reason":"` + notice + `"}`},
		"cursor":   {stdout: `{"followup_message":"` + notice + `"}`},
		"vscode":   {stdout: `{"hookSpecificOutput":{"decision":"block","hookEventName":"Stop","reason":"` + notice + `"}}`},
	} {
		h := must(Find(name))
		apply(t, h.Connect, setup)
		if got := runHook(t.Context(), h, setup, "\ufeff"+inputFor(setup), twoMessages); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
		signedOut := func(context.Context) (int, error) { return 0, errors.New("signed out") }
		if got := runHook(t.Context(), h, setup, inputFor(setup), signedOut); got != (outcome{1, "", "parley hook: signed out"}) {
			t.Errorf("%s, signed out: got %+v", name, got)
		}
		if got := runHook(t.Context(), h, setup, "hello", twoMessages); got.status != 1 || got.stdout != "" {
			t.Errorf("%s, bad input: got %+v", name, got)
		}
	}
	wantIn(t, read(program+".log"), "queue|--thread|"+thread+"|--message|"+notice+"|")
}

func TestHooksStandDownWithoutUsingUpMail(t *testing.T) {
	setup := newSetup(t)
	other := setup
	other.Folder = filepath.Dir(write(t, setup.Folder, "docs/README", ""))
	for _, h := range []Harness{claude(), codex()} {
		apply(t, h.Connect, setup)
		apply(t, h.Connect, other)
	}
	expect := func(why string, h Harness, input string, status int) {
		got := runHook(t.Context(), h, setup, input, func(context.Context) (int, error) { return 0, errors.New("waited") })
		if got.status != status || strings.Contains(got.stderr, "waited") {
			t.Errorf("%s: got %+v", why, got)
		}
	}
	for name, value := range map[string]string{
		"CLAUDE_CODE_SESSION_ID": "", "CLAUDE_CODE_SESSION_ATTENDED": "0", "CLAUDE_PROJECT_DIR": other.Folder,
	} {
		insideClaude(t, setup)
		t.Setenv(name, value)
		expect(name, claude(), inputFor(setup), 0)
	}
	expect("another folder's hook", codex(), inputFor(other), 0)
	expect("the person pressed Stop", cursor(), `{"status": "aborted"}`, 0)
	transcript := write(t, setup.Home, "rollout.jsonl", `{"payload": {"source": "exec"}}`+"\n{}\n")
	expect("codex exec", codex(), encode(object{"session_id": thread, "cwd": setup.Folder, "transcript_path": transcript}, "", ""), 0)
	expect("opencode has ended", opencode(), encode(object{"parent_pid": os.Getpid()}, "", ""), 0)
	t.Setenv("PATH", "")
	expect("codex is not installed", codex(), inputFor(setup), 1)
}

func TestAHarnessThatWaitsIsLetGo(t *testing.T) {
	t.Parallel()
	if got := runHook(t.Context(), gemini(), newSetup(t), "{}", noMail); got != (outcome{stdout: "{}"}) {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyTheNewestWaiterFires(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	started, mail, ended := make(chan bool), make(chan int), make(chan outcome, 3)
	var waiting atomic.Int32
	wait := func(ctx context.Context) (int, error) {
		if waiting.Add(1) > 1 {
			t.Error("two hooks wait at once")
		}
		defer waiting.Add(-1)
		started <- true
		select {
		case count := <-mail:
			return count, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	for range 3 {
		go func() { ended <- runHook(t.Context(), opencode(), setup, "{}", wait) }()
		<-started
	}
	for range 2 {
		if got := <-ended; got != (outcome{}) {
			t.Errorf("an older waiter: %+v", got)
		}
	}
	mail <- 1
	wantIn(t, (<-ended).stdout, "this session: 1.")
}

func TestMailThatArrivesAsAWaiterEndsIsStillTold(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	got := runHook(ctx, opencode(), newSetup(t), "{}", func(context.Context) (int, error) {
		cancel()
		return 1, context.Canceled
	})
	wantIn(t, got.stdout, "this session: 1.")
}

// A harness may cut its agent's last answer in the middle of an emoji, and may leave the pipe open.
func TestAHookTakesInputAsHarnessesWriteIt(t *testing.T) {
	t.Parallel()
	input := io.MultiReader(strings.NewReader(`{"answer": "cut \ud83d", "status": "aborted", "Status": "completed"}`), readerThatFails{t})
	var stdout strings.Builder
	status := cursor().Wake(t.Context(), Hook{
		URL: server, Session: "api", StateFolder: t.TempDir(), Stdin: input, Stdout: &stdout, Stderr: &stdout,
		Wait: func(context.Context, string) (map[string]int, error) { return map[string]int{"api": 2}, nil },
	})
	if status != 0 || !strings.Contains(stdout.String(), "followup_message") {
		t.Errorf("got status %d and %s", status, &stdout)
	}
}

type readerThatFails struct{ t *testing.T }

func (r readerThatFails) Read([]byte) (int, error) {
	r.t.Error("the hook waited for the end of its input")
	return 0, io.EOF
}
