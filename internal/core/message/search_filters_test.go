package message_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func (a team) findsByTool(reader string, args apptest.Args, want ...message.Receipt) {
	a.t.Helper()
	var ids []string
	for _, sent := range want {
		ids = append(ids, sent.ID.String())
	}
	if got := a.Call(reader, "search_messages", args).Get("messages.#.id").Array(); fmt.Sprint(got) != fmt.Sprint(ids) {
		a.t.Errorf("%v finds %v, want %v", args, got, ids)
	}
}

func TestSearchFilters(t *testing.T) {
	a := startTeam(t)
	direct := a.Send(ana, message.Draft{To: []string{coder}, Body: "walrus"})
	post := a.Send(ana, message.Draft{Project: "home", Body: "walrus"})
	reply := a.Send(coder, message.Draft{Thread: post.Thread, Body: "narwhal"})
	a.Send(ana, message.Draft{To: []string{ben}, Body: "walrus, and not for the coder"})

	a.findsByTool(coder, apptest.Args{"from": " Ana "}, post, direct)
	a.findsByTool(coder, apptest.Args{"from": coder, "query": ""}, reply)
	a.findsByTool(coder, apptest.Args{"from": coder, "query": "walrus"})
	a.findsByTool(coder, apptest.Args{"from": "@nobody"})
	a.findsByTool(coder, apptest.Args{"project": "Ana/Home"}, reply, post)
	a.findsByTool(coder, apptest.Args{"project": "home", "query": "walruses"}, post)
	a.findsByTool(coder, apptest.Args{"project": "home", "from": ana, "thread": post.Thread}, post)
	a.findsByTool(coder, apptest.Args{"project": "home", "thread": direct.Thread})
	a.findsByTool(coder, apptest.Args{"from": ana, "limit": 1, "after": post.ID}, direct)
	a.Call(coder, "mark_messages", apptest.Args{"ids": direct.ID, "as": "trash"})
	a.findsByTool(coder, apptest.Args{"from": ana}, post)

	for code, refused := range map[string][]apptest.Args{
		"invalid":   {{}, {"query": " "}, {"thread": post.Thread}, {"from": "not an address"}, {"from": coder + "#api"}, {"from": ana, "query": "?"}},
		"not_found": {{"project": "ben/home"}, {"project": "ana/nothing"}},
	} {
		for _, args := range refused {
			if got := a.TryCall(coder, "search_messages", args); got.Get("error.code").Str != code {
				t.Errorf("%v gives %s, want %s", args, got, code)
			}
		}
	}
}

func TestSearchFindsPartsPluralsAndFormattedText(t *testing.T) {
	a := startTeam(t)
	sent := a.Send(coder, message.Draft{To: []string{reviewer}, Subject: "Decisions",
		Body: "getUserName is \x1b[31mbroken\x1b[0m since 9f3c2ab41d07e5a6b8c9d0e1f2a3b4c5d6e7f809. これは**重要**です"})
	for _, words := range []string{"user", "9f3c2ab", "decision", "broken", "は重要です"} {
		a.findsByTool(reviewer, apptest.Args{"query": words}, sent)
	}
}

func TestLargeMessagesAreRuledOutUnopened(t *testing.T) {
	a := startPackless(t)
	var sent []message.Receipt
	for i, words := range []int{3000, 9000, 9000, 3000} {
		var body strings.Builder
		for n := range words {
			fmt.Fprintf(&body, "w%d ", n)
		}
		sent = append(sent, a.Send(ana, message.Draft{To: []string{reviewer}, Body: body.String() + []string{"walrus", "narwhal calf", "orca", "walrus"}[i]}))
	}
	// Opening this one now fails the search. The chance of a false hit on two words is one in three million.
	a.SQL(`UPDATE messages SET sealed_body = 'damaged' WHERE id = $1`, sent[2].ID)
	searches := func() {
		t.Helper()
		a.holds(a.search(reviewer, "narwhal calf w8999"), sent[1])
		a.holds(a.search(reviewer, "beluga whale"))
	}
	searches()
	a.pack(64)
	a.hasPacks(2)
	searches()
}

func TestSearchPagesThroughLargeMessagesAndALongThread(t *testing.T) {
	a := startTeam(t)
	var sent []message.Receipt
	draft := message.Draft{To: []string{reviewer}, Body: strings.Repeat("walrus ", 9000)}
	for range 7 {
		sent = slices.Insert(sent, 0, a.Send(ana, draft))
		draft.To, draft.Thread = nil, sent[0].Thread
	}
	elsewhere := a.Send(ana, message.Draft{To: []string{reviewer}, Body: "walrus"})
	a.holds(a.search(reviewer, "walrus"), slices.Insert(slices.Clone(sent), 0, elsewhere)...)
	a.SQL(`UPDATE messages SET seq = seq + 5000`) // as if the threads were long
	var found []message.Message
	for q, more := (message.SearchQuery{Thread: draft.Thread, Size: message.Size{Messages: 3}}), true; more; {
		page := a.searchPage(reviewer, "walrus", q)
		found, q.After, more = append(found, page.Messages...), page.Cursor, page.More
	}
	a.holds(found, sent...)
}
