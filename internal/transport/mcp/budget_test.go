package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func callWithinBudget(t *testing.T, app *apptest.App, voice, tool string, arguments args) gjson.Result {
	t.Helper()
	result := app.Call(voice, tool, arguments)
	if len(result.Raw) > 36_000 {
		t.Errorf("%s gave %d bytes", tool, len(result.Raw))
	}
	return result
}

func TestPagesOfWideScriptsAreWithinTheBudgetAndWhole(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	wide := func(chars int) string { return strings.Repeat("𠮷", chars) }
	first := app.Send(coder, message.Draft{To: []string{reviewer}, Subject: wide(200), Body: "walrus"})
	const sent = 80
	for i := range sent - 1 {
		draft := message.Draft{ReplyTo: first.ID, Body: fmt.Sprint("walrus ", i)}
		if i < 8 {
			draft.Body += strings.Repeat("会", 3000)
		} else if i == 8 {
			draft.Body += wide(16_000)
			for range message.MaxFiles {
				draft.Uploads = append(draft.Uploads, message.Upload{Name: wide(200), Data: []byte(wide(20_000))})
			}
		}
		app.Send(coder, draft)
	}
	var file string
	for _, list := range []struct {
		voice, tool string
		args        args
	}{
		{reviewer, "check_inbox", args{}}, {coder, "check_inbox", args{"folder": "sent"}}, {reviewer, "search_messages", args{"query": "walrus"}},
	} {
		seen := 0
		for more := true; more; {
			list.args["limit"] = 100
			page := callWithinBudget(t, app, list.voice, list.tool, list.args)
			if id := page.Get("messages.0.untrusted.attachments.0.id").Str; id != "" {
				file = id
			}
			seen, more, list.args["after"] = seen+len(page.Get("messages").Array()), page.Get("more").Bool(), page.Get("cursor").Str
		}
		if seen != sent {
			t.Errorf("%s gave %d messages", list.tool, seen)
		}
	}
	callWithinBudget(t, app, reviewer, "read_thread", args{"thread": first.Thread, "limit": 100})
	callWithinBudget(t, app, reviewer, "read_attachment", args{"id": file})
	callWithinBudget(t, app, reviewer, "read_attachment", args{"id": attach(app, make([]byte, 100_000))})
	callWithinBudget(t, app, reviewer, "read_attachment", args{"id": attach(app, []byte(strings.Repeat(wide(900)+"\n", 30))), "find": "𠮷"})
	for range 40 {
		app.Send(coder, message.Draft{To: []string{reviewer}, Subject: wide(200), Body: wide(200)})
	}
	expect(t, callWithinBudget(t, app, reviewer, "list_threads", args{"limit": 100}), "more", "true")
}

func TestLongListsGiveWayToACount(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	first := app.Send(reviewer, message.Draft{To: []string{coder}, Body: "First"})
	for i := range 110 {
		app.Send(reviewer, message.Draft{Thread: first.Thread, Body: fmt.Sprint("Part ", i)})
	}
	expect(t, app.Call(coder, "mark_messages", args{"ids": first.Thread, "as": "read"}), "count", "111", "changed.#", "100")
}
