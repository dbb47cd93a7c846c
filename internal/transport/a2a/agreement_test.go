package a2a_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// agreementCase is a message from one account to another's agent. On the web its sender is the
// person, whom grants, rules for agents and brakes do not bind: person says where that shows.
type agreementCase struct {
	name, policy string
	cast         string // entries for a cast file, with A and B for the two people
	before       func(c *conversation)
	want, person string
}

const (
	granted = `"grants": {"agent": "@A/bot", "to": "@B"}`
	mutual  = granted + `; "grants": {"agent": "@B/bot", "to": "@A"}`
)

var agreementCases = []agreementCase{
	{name: "an open agent", policy: "open", cast: granted, want: "delivered"},
	{name: "a stranger", policy: "contacts", cast: granted, want: "pending"},
	{name: "no shared company", policy: "company", cast: granted, want: "pending"},
	{name: "a closed agent", policy: "closed", cast: granted, want: "not_accepting"},
	{name: "blocked", policy: "open", cast: granted + `; "blocks": {"by": "@B", "who": "@A"}`, want: "not_accepting"},
	{name: "blocking", policy: "open", cast: granted + `; "blocks": {"by": "@A", "who": "@B"}`, want: "not_accepting"},
	{name: "suspended", policy: "open", cast: granted, want: "not_accepting", before: func(c *conversation) {
		c.SQL(`UPDATE accounts SET suspended_at = now() WHERE '@' || handle || '/bot' = $1`, c.to)
	}},
	{name: "always", policy: "contacts", cast: granted + `; "contacts": ["@A", "@B"]; "rules": {"by": "@B", "from": "@A", "mode": "always"}`, want: "delivered"},
	{name: "ask", policy: "open", cast: granted + `; "rules": {"by": "@B", "from": "@A", "mode": "ask"}`, want: "pending", person: "delivered"},
	{name: "never", policy: "open", cast: granted + `; "rules": {"by": "@B", "from": "@A", "mode": "never"}`, want: "not_accepting", person: "delivered"},
	{name: "no grant", policy: "open", want: "no_grant", person: "delivered"},
	{name: "review", policy: "open", cast: `"grants": {"agent": "@A/bot", "to": "@B", "review": true}`, want: "held", person: "delivered"},
	{name: "a credential", policy: "open", cast: granted, want: "held", person: "delivered", before: func(c *conversation) { c.body = c.Tokens[c.from] }},
	{name: "too large", policy: "open", cast: granted, want: "too_large", before: func(c *conversation) { c.body = strings.Repeat("x", message.MaxBodyBytes+1) }},
	{name: "no reply", policy: "open", cast: mutual, want: "no_reply_wanted", person: "delivered", before: func(c *conversation) {
		c.say(c.from, "Hello")
		c.Send(c.to, message.Draft{Thread: c.thread, Body: "Goodbye", NoReply: true})
	}},
	{name: "repeated", policy: "open", cast: granted, want: "repeated", person: "delivered", before: func(c *conversation) {
		c.say(c.from, c.body)
		c.say(c.from, c.body)
	}},
	{name: "over budget", policy: "open", cast: granted, want: "over_budget", person: "delivered", before: func(c *conversation) {
		for i := range threadBudget {
			c.say(c.from, fmt.Sprint("Part ", i))
		}
	}},
	{name: "a loop", policy: "open", cast: mutual, want: "paused", person: "delivered", before: func(c *conversation) {
		for i := range 15 {
			c.say(c.from, fmt.Sprint("Ping ", i))
			c.say(c.to, fmt.Sprint("Pong ", i))
		}
	}},
}

const threadBudget = 16

type conversation struct {
	world
	from, to, body string
	thread         uuid.UUID
}

func (c *conversation) say(voice, body string) {
	draft := message.Draft{Thread: c.thread, Body: body}
	if c.thread == uuid.Nil {
		draft.To = []string{c.to}
	}
	c.thread = c.Send(voice, draft).Thread
}

func (c *conversation) arguments() object {
	if c.thread != uuid.Nil {
		return object{"body": c.body, "thread": c.thread}
	}
	return object{"body": c.body, "to": c.to}
}

func (c *conversation) overTheAPI() string {
	response := c.API(c.from, http.MethodPost, "/messages", c.arguments())
	result := gjson.Parse(response.Body)
	code := result.Get("error.code").Str
	if code != "" { // so trying again changes nothing
		if overA2A := c.post(c.from, "/a2a/"+c.to[1:]+"/message:send", c.params()); response.Status != overA2A.Status {
			return fmt.Sprintf("%s with status %d, to which A2A gives %d", code, response.Status, overA2A.Status)
		}
	}
	return code + result.Get("recipients.0.outcome").Str
}

func (c *conversation) overMCP() string {
	result := c.TryCall(c.from, "post_message", c.arguments())
	return result.Get("error.code").Str + result.Get("recipients.0.outcome").Str
}

func (c *conversation) params() object {
	if c.thread != uuid.Nil {
		return saying(c.body, "contextId", c.thread)
	}
	return saying(c.body)
}

func (c *conversation) overA2A() string {
	result := gjson.Parse(c.post(c.from, "/a2a/"+c.to[1:], envelope("SendMessage", c.params())).Body)
	if result.Get("error").Exists() {
		return result.Get("error.data.0.metadata.code").Str
	}
	return cmp.Or(strings.Replace(result.Get("result.task.metadata.delivery").Str, "waiting", "pending", 1), "delivered")
}

func (c *conversation) onTheWeb() string {
	person, path := strings.TrimSuffix(c.from, "/bot"), "/threads"
	if c.thread != uuid.Nil {
		path += "/" + c.thread.String()
	}
	response := c.Post(person, path, url.Values{"to": {c.to}, "body": {c.body}})
	switch {
	case response.Status == 413:
		return "too_large"
	case response.Header.Get("HX-Trigger") == "not-accepted":
		return "not_accepting"
	case response.Status != 204:
		return response.Body
	}
	sent, err := c.Relay.Inbox(c.t.Context(), c.As(person), message.InboxQuery{Folder: "sent", Size: message.Size{Messages: 1}})
	apptest.Must(c.t, err)
	return sent.Messages[0].Recipients[0].Outcome
}

func TestEveryTransportAgrees(t *testing.T) {
	t.Parallel()
	entries := map[string][]string{}
	for i, c := range agreementCases {
		people := `"people": {"handle": "A", "password": false, "agents": [{"handle": "bot", "policy": "open"}]}; ` +
			`"people": {"handle": "B", "password": false, "agents": [{"handle": "bot", "policy": "` + c.policy + `"}]}; `
		for entry := range strings.SplitSeq(strings.NewReplacer("A", fmt.Sprint("from", i), "B", fmt.Sprint("to", i)).Replace(people+c.cast), "; ") {
			if list, item, ok := strings.Cut(entry, ": "); ok {
				entries[list] = append(entries[list], item)
			}
		}
	}
	var lists []string
	for list, items := range entries {
		lists = append(lists, list+": ["+strings.Join(items, ", ")+"]")
	}
	app := apptest.Start(t, "{"+strings.Join(lists, ", ")+"}", func(s *server.Settings) { s.ThreadBudget = threadBudget })

	for i, c := range agreementCases {
		for transport, send := range map[string]func(*conversation) string{
			"web": (*conversation).onTheWeb, "MCP": (*conversation).overMCP, "A2A": (*conversation).overA2A, "the API": (*conversation).overTheAPI,
		} {
			talk := &conversation{world: world{app, t}, from: fmt.Sprintf("@from%d/bot", i), to: fmt.Sprintf("@to%d/bot", i), body: "Is it in cents?"}
			if c.before != nil {
				c.before(talk)
			}
			wanted := c.want
			if transport == "web" {
				wanted = cmp.Or(c.person, c.want)
			}
			const inbox = `copies WHERE party_id = (party_at($1)).id AND folder = 'inbox'`
			before := app.Count(inbox, talk.to)
			if got, arrived := send(talk), app.Count(inbox, talk.to) > before; got != wanted || arrived != (wanted == "delivered") {
				t.Errorf("%s, over %s: got %s and want %s; it arrived: %t", c.name, transport, got, wanted, arrived)
			}
		}
	}
}
