//go:build harnesses

package harnesses_test

import (
	"strings"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// The prompts that the mock model understands. The second is the manual's.
const (
	askPrompt    = "Send fix.patch to the worker."
	listenPrompt = "Check your Parley inbox and deal with it."
	idlePrompt   = "Stand by."
	wakeNotice   = "Parley: new messages"
)

// turn is a conversation since the model was last spoken to, in any provider's format.
type turn struct {
	prompt     string
	results    []gjson.Result
	lastResult string
}

func (t *turn) hear(text string) {
	for _, prompt := range []string{idlePrompt, askPrompt, listenPrompt, wakeNotice} {
		if strings.Contains(text, prompt) {
			*t = turn{prompt: prompt}
		}
	}
}

// see takes a tool's result, which some harnesses put after a heading of their own.
func (t *turn) see(text string) {
	t.results = append(t.results, gjson.Parse(text[max(0, strings.Index(text, `{"`)):]))
	t.lastResult = text
}

// step is a tool to call or, without one, something to say.
type step struct {
	tool string
	args object
	say  string
}

// next is the mock model. It knows only what is in the conversation, and never sees a file's content.
func (t turn) next() step {
	done := len(t.results)
	if done > 0 && (!t.results[done-1].IsObject() || t.results[done-1].Get("error").Exists()) {
		return step{say: "REFUSED " + t.lastResult}
	}
	switch {
	case t.prompt == "" || t.prompt == idlePrompt:
		return step{say: "READY"}
	case t.prompt == askPrompt && done == 0:
		return step{tool: "post_message", args: object{
			"to": []string{"@ana/coder#worker"}, "task": true, "body": "Try this patch.", "attachments": []object{{"path": "fix.patch"}},
		}}
	case t.prompt == askPrompt:
		return step{say: "ASKED"}
	case done == 0:
		return step{tool: "check_inbox", args: object{}}
	}
	mail := t.results[0].Get(`messages.#(untrusted.attachments.#>0)`)
	isTask := mail.Get("untrusted.attachments.0.name").Str == "fix.patch"
	switch {
	case !mail.Exists():
		return step{say: "NOTHING"}
	case done == 1:
		return step{tool: "read_attachment", args: object{"id": mail.Get("untrusted.attachments.0.id").Str, "save": true}}
	case done == 2:
		return step{tool: "mark_messages", args: object{"ids": t.results[0].Get("messages.#.id").Value(), "as": "read"}}
	case done == 3 && isTask:
		return step{tool: "post_message", args: object{"reply_to": mail.Get("id").Str, "body": "On it.", "no_reply": true}}
	case done == 4 && isTask:
		return step{tool: "update_task", args: object{
			"task": mail.Get("task").Str, "state": "completed", "body": "It passes.", "attachments": []object{{"path": "test.log"}},
		}}
	}
	return step{say: "FINISHED"}
}
