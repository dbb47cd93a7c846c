package peer_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/delivery/peer"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestWhatIsRefusedLeavesNoAddressBehind(t *testing.T) {
	t.Parallel()
	a, m, third := withOpenAgent(t, func(s *server.Settings) { s.HourlyStrangers, s.AttachmentQuota = 1, 1 }), newMock(t), newMock(t)
	a.peer("add", m.URL)
	opening := m.message(a.farBot())
	equal(t, "a known author, who has now used up its limit", m.post(a, opening), delivered)
	rows := func() string {
		return fmt.Sprint(a.Count(`accounts`), a.Count(`parties`), a.Count(`mailboxes`), a.Count(`credentials WHERE prefix = 'peer'`), a.Count(`meters`), a.Count(`attempts`))
	}
	before, nobody := rows(), "@nobody@"+a.host
	const unknown, invalid, notFound = `[{"outcomes":{"@nobody":"unknown"}}]`, `[{"refused":"invalid"}]`, `[{"refused":"not_found"}]`
	other := func(kind, to, state string) func(*peer.Item) {
		return func(l *peer.Item) {
			l.Kind, l.From, l.To, l.State, l.Message = kind, strings.Replace(l.From, "/bot", "", 1), []string{to}, state, a.host+"/"+uuid.NewString()
		}
	}
	file := func(size int64) []message.ArrivingFile {
		return []message.ArrivingFile{{Name: "log.txt", Size: size, SHA256: make([]byte, sha256.Size)}}
	}
	for i, c := range []struct {
		what   string
		change func(*peer.Item)
		want   string
	}{
		{"to nobody", func(l *peer.Item) { l.To[0] = nobody }, unknown},
		{"to a person who is no contact", func(l *peer.Item) { l.From, l.Session, l.To[0] = "@eve@"+m.host, 0, a.far() }, `[{"outcomes":{"@ana":"refused"}}]`},
		{"with no body", func(l *peer.Item) { l.Body = " " }, invalid},
		{"with a long subject", func(l *peer.Item) { l.Subject = strings.Repeat("a", 201) }, `[{"refused":"too_large"}]`},
		{"in a thread that it is not in", func(l *peer.Item) { l.Thread = opening.Thread }, notFound},
		{"in a thread that is not here", func(l *peer.Item) { l.Thread = third.host + "/" + uuid.NewString() }, `[{"later":true}]`},
		{"with a file for nobody", func(l *peer.Item) { l.To[0], l.Files = nobody, file(1) }, unknown},
		{"with a file past the quota", func(l *peer.Item) { l.Files = file(2 << 20) }, `[{"refused":"too_large"}]`},
		{"from the known author", func(l *peer.Item) { l.From = opening.From }, `[{"refused":"rate_limited"}]`},
		{"a contact request to nobody", other("contact", nobody, "ask"), `[{"refused":"unknown_recipient"}]`},
		{"an acceptance that nobody asked for", other("contact", a.far(), "accept"), `[{}]`},
		{"a receipt for nothing", other("receipt", a.far(), "refused"), notFound},
	} {
		l := m.message(a.farBot(), fmt.Sprintf("@named%d/bot@%s", i, third.host))
		l.From = fmt.Sprintf("@new%d/bot@%s", i, m.host)
		c.change(&l)
		if got := m.post(a, l) + rows(); got != c.want+before {
			t.Errorf("%s: got %s, want %s", c.what, got, c.want+before)
		}
		before = rows()
	}

	// The refusal is remembered all the same, and so is who may add to the thread.
	a.peer("add", third.URL)
	must(t, agent.SetPolicy(t.Context(), a.As("@ana"), a.bot, "closed"))
	early := m.message(a.farBot(), "@max/bot@"+third.host)
	early.From = "@zoe/bot@" + m.host
	const refused = `[{"outcomes":{"@ana/bot":"refused"}}]`
	equal(t, "while it is closed", m.post(a, early), refused)
	must(t, agent.SetPolicy(t.Context(), a.As("@ana"), a.bot, "open"))
	equal(t, "its repeat", m.post(a, early)+rows(), refused+before)
	reply := third.message(a.farBot(), early.From)
	reply.Thread = early.Thread
	equal(t, "a reply from the third server", third.post(a, reply), delivered)
}

// trusted is all of a result that is outside its "untrusted" fields.
func trusted(result gjson.Result) (text string) {
	if !result.IsObject() && !result.IsArray() {
		return result.String() + " "
	}
	result.ForEach(func(key, value gjson.Result) bool {
		if key.Str != "untrusted" {
			text += trusted(value)
		}
		return true
	})
	return text
}

func TestAddressesThatAPeerOnlyNamesReachAgentsAsUntrusted(t *testing.T) {
	t.Parallel()
	a, m, third := withOpenAgent(t), newMock(t), newMock(t)
	a.peer("add", m.URL)
	a.peer("add", third.URL)
	member := "@max/bot@" + third.host
	opening := m.message(a.farBot(), "@obey/me@obey.example", "@obey/me@"+m.host, "@max/obey@"+third.host, member)
	equal(t, "the opening", m.post(a, opening), delivered)
	first := a.latest(a.bot)
	call := func(tool string, args apptest.Args) gjson.Result {
		t.Helper()
		result := a.TryCall(a.bot, tool, args)
		if strings.Contains(trusted(result), "obey") {
			t.Errorf("%s gives the peer's words as trusted: %s", tool, result)
		}
		return result
	}
	reply := func(body string) gjson.Result {
		return call("post_message", apptest.Args{"reply_to": first.ID, "body": body})
	}
	listed := func() string {
		return call("list_threads", apptest.Args{}).Get(`threads.0.[participants,untrusted.participants.#]`).Raw
	}

	equal(t, "the list", listed(), fmt.Sprintf(`[[%q,%q],4]`, opening.From, a.bot))
	equal(t, "with no grant", reply("One").Get("error.code").Str, "no_grant")
	equal(t, "the same by thread", call("post_message", apptest.Args{"thread": first.ID, "body": "One"}).Get("error.code").Str, "no_grant")
	a.grant("@max@"+m.host, false)
	a.grant("@max@"+third.host, false)
	equal(t, "the receipt", reply("Two").Get(`recipients.[0.to,1.untrusted.to,1.code,4.untrusted.to,4.outcome]`).Raw,
		fmt.Sprintf(`[%q,"@obey/me@obey.example","no_grant",%q,"queued"]`, opening.From, member))
	equal(t, "in the thread", call("read_thread", apptest.Args{"thread": first.Thread}).Get("messages.1.recipients.#").Int(), 5)
	equal(t, "among what it sent", call("check_inbox", apptest.Args{"folder": "sent"}).Get("messages.0.recipients.#").Int(), 5)
	equal(t, "in a search", call("search_messages", apptest.Args{"query": "Two"}).Get("messages.0.recipients.#").Int(), 5)

	// Once it has written, its own server has vouched for it.
	answer := third.message(a.farBot(), opening.From)
	answer.Thread = opening.Thread
	equal(t, "a member's answer", third.post(a, answer), delivered)
	equal(t, "the list after that", listed(), fmt.Sprintf(`[[%q,%q,%q],3]`, opening.From, a.bot, member))

	// This refusal would name a host that mail cannot go to.
	a.SQL(`SELECT put_grant(as_caller((party_at('@ana/bot')).id), 'thread', NULL, $1, false)`, first.Thread)
	for _, person := range []string{"@max@" + m.host, "@obey@" + m.host, "@max@" + third.host} {
		must(t, contact.SetBlock(t.Context(), a.As("@ana"), person, true))
	}
	equal(t, "with no way to anyone", reply("Three").Get("error.code").Str, "unknown_recipient")

	// What an owner's own choices or their agent named is not a stranger's word.
	a.trust("@ben@" + m.host)
	a.trust("@cyd@" + third.host)
	group := m.message(a.farBot(), "@cyd/bot@"+third.host, "@obey@"+third.host)
	group.From = "@ben/bot@" + m.host
	equal(t, "a known group", m.post(a, group), delivered)
	equal(t, "its list", listed(), fmt.Sprintf(`[[%q,%q,%q],1]`, group.From, a.bot, group.To[1]))
	own := call("post_message", apptest.Args{"to": []string{"@ben/a@" + m.host, "@ben/b@" + m.host}, "body": "Four"})
	equal(t, "a thread of its own", own.Get("recipients.1.to").Str, "@ben/b@"+m.host)
}

func TestAnAddressIsConfirmedInEachThreadApart(t *testing.T) {
	t.Parallel()
	a, m, third := withOpenAgent(t), newMock(t), newMock(t)
	a.peer("add", m.URL)
	a.peer("add", third.URL)
	a.trust("@cyd@" + third.host)
	one, two := "@cyd/one@"+third.host, "@cyd/two@"+third.host
	a.Send(a.bot, to("Its own", one, two))
	equal(t, "a stranger names one of them", m.post(a, m.message(a.farBot(), one)), delivered)
	equal(t, "the unconfirmed in each", a.Call(a.bot, "list_threads", apptest.Args{}).Get("threads.#.untrusted.participants").Raw, fmt.Sprintf("[[%q]]", one))
}

func TestTheCommandsQuoteAnAddressThatAPeerOnlyNames(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t), newMock(t)
	a.peer("add", m.URL)
	a.grant("@max@"+m.host, false)
	named := "@obey/me@" + m.host
	equal(t, "the opening", m.post(a, m.message(a.farBot(), named)), delivered)
	first := a.latest(a.bot)
	for _, args := range [][]string{{"threads"}, {"send", "--reply-to", first.ID.String()}, {"inbox", "--folder", "sent"}} {
		command := apptest.Command(t, args...)
		command.Dir, command.Stdin = t.TempDir(), strings.NewReader("Hello")
		command.Env = append(command.Env, "PARLEY_URL="+a.Address, "PARLEY_TOKEN="+a.Tokens[a.bot])
		said, err := command.CombinedOutput()
		if err != nil || !strings.Contains(string(said), "| "+named+"\n") || strings.Count(string(said), "obey") != 1 {
			t.Errorf("parley %s: %v\n%s", args[0], err, said)
		}
	}
}
