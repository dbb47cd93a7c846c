package peer_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/delivery/peer"
	"parley/internal/ops/operator"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

const delivered = `[{"outcomes":{"@ana/bot":"delivered"}}]`

func withOpenAgent(t *testing.T, options ...apptest.Option) site {
	a := start(t, "ana", options...)
	must(t, agent.SetPolicy(t.Context(), a.As("@ana"), a.bot, "open"))
	return a
}

func TestNothingLeavesOrEntersByDefault(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t), newMock(t)
	refusesBothWays := func() {
		t.Helper()
		equal(t, "a request", m.post(a, m.message(a.farBot())), "403 not_listed")
		_, err := a.TrySend("@ana", to("Hello", "@max@"+m.host))
		apptest.Refused(t, err, refusal.UnknownRecipient)
		_, err = contact.Request(t.Context(), a.As("@ana"), "@max@"+m.host)
		apptest.Refused(t, err, refusal.UnknownRecipient)
	}
	refusesBothWays()
	refusesBothWays() // now that the address has a stand-in
	equal(t, "calls and rows", int(m.fetches.Load())+a.Count(`messages`)+a.Count(`peer_links`)+a.Count(`contact_requests`), 0)

	a.peer("add", m.URL)
	equal(t, "listed", m.post(a, m.message(a.farBot())), delivered)
	a.peer("remove", m.host)
	refusesBothWays()
	equal(t, "credentials left", a.Count(`credentials WHERE prefix = 'peer'`), 0)

	a = withOpenAgent(t, func(s *server.Settings) { s.Federation = "open" })
	equal(t, "open", m.post(a, m.message(a.farBot())), delivered)
	a.peer("block", m.host)
	refusesBothWays()
}

func TestABadRequestStoresNothing(t *testing.T) {
	t.Parallel()
	a, m, third := withOpenAgent(t), newMock(t), newMock(t)
	a.peer("add", m.URL)
	a.peer("add", third.URL)
	good := envelope(m.message(a.farBot()))
	signed := func(key peer.Key, to string, shift time.Duration) string {
		token, err := key.Sign(m.host, to, time.Now().Add(shift), good)
		must(t, err)
		return a.take(token, string(good)+"\n")
	}
	changed := func(change func(*peer.Item)) string {
		l := m.message(a.farBot())
		change(&l)
		return m.post(a, l)
	}
	token, otherToken := m.sign(a, good), m.sign(a, nil)
	const invalid, tooLarge = `[{"refused":"invalid"}]`, `[{"refused":"too_large"}]`
	for what, pair := range map[string][2]string{
		"no token":           {a.take("", string(good)+"\n"), "401 bad_signature"},
		"another key":        {signed(third.key, a.host, 0), "401 bad_signature"},
		"a wrong signature":  {a.take(token[:strings.LastIndex(token, ".")]+otherToken[strings.LastIndex(otherToken, "."):], string(good)+"\n"), "401 bad_signature"},
		"another envelope":   {a.take(otherToken, string(good)+"\n"), "401 bad_signature"},
		"expired":            {signed(m.key, a.host, -time.Hour), "401 wrong_time"},
		"from the future":    {signed(m.key, a.host, time.Hour), "401 wrong_time"},
		"for another server": {signed(m.key, third.host, 0), "401 wrong_server"},
		"too many items":     {m.post(a, make([]peer.Item, 101)...), "413 too_large"},

		"a third server's author": {changed(func(l *peer.Item) { l.From = "@max/bot@" + third.host }), invalid},
		"a local author":          {changed(func(l *peer.Item) { l.From = a.bot }), invalid},
		"a local author in full":  {changed(func(l *peer.Item) { l.From = a.farBot() }), invalid},
		"to be forwarded":         {changed(func(l *peer.Item) { l.To = []string{"@max@" + third.host} }), invalid},
		"an unknown kind":         {changed(func(l *peer.Item) { l.Kind = "presence" }), invalid},
		"no body":                 {changed(func(l *peer.Item) { l.Body = " " }), invalid},
		"a long body":             {changed(func(l *peer.Item) { l.Body = strings.Repeat("a", message.MaxBodyBytes+1) }), tooLarge},
		"a long subject":          {changed(func(l *peer.Item) { l.Subject = strings.Repeat("a", 201) }), tooLarge},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %s, want %s", what, pair[0], pair[1])
		}
	}
	equal(t, "rows", a.Count(`messages`)+a.Count(`arrivals`)+a.Count(`shared_threads`), 0)

	equal(t, "the good one", a.take(token, string(good)+"\n"), delivered)
	must(t, contact.SetBlock(t.Context(), a.As("@ana"), "@max@"+m.host, true))
	equal(t, "its repeat", a.take(token, string(good)+"\n"), delivered)
	equal(t, "messages", a.Count(`messages`), 1)
}

func TestOnlyAWholeSignedFileThatIsWantedIsStored(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t, func(s *server.Settings) { s.AttachmentQuota = 1 }), newMock(t)
	a.peer("add", m.URL)
	offer := func(l peer.Item, signed, sent string) string {
		digest := sha256.Sum256([]byte(signed))
		l.Files = []message.ArrivingFile{{Name: "log.txt", Size: int64(len(signed)), SHA256: digest[:]}}
		return a.take(m.sign(a, envelope(l)), string(envelope(l))+"\n"+sent)
	}
	l, large := m.message(a.farBot()), strings.Repeat("a", 2<<20)
	equal(t, "unwanted", offer(m.message("@nobody@"+a.host), large, large), `[{"outcomes":{"@nobody":"unknown"}}]`)
	equal(t, "past the quota", offer(m.message(a.farBot()), large, large), `[{"refused":"too_large"}]`)
	equal(t, "other bytes", offer(l, "the log", "the lie"), `[{"refused":"invalid"}]`)
	equal(t, "cut short", offer(l, "the log", "the"), "503 unavailable")
	equal(t, "rows", a.Count(`messages`)+a.Count(`uploads`)+a.Count(`files WHERE remove_at IS NULL`), 0)
	for range 2 {
		equal(t, "whole", offer(l, "the log", "the log"), delivered)
	}
	equal(t, "files", a.Count(`files WHERE remove_at IS NULL`), 1)
}

func TestAServerAddsOnlyToItsOwnThreads(t *testing.T) {
	t.Parallel()
	a, m, outsider := withOpenAgent(t), newMock(t), newMock(t)
	a.peer("add", m.URL)
	a.peer("add", outsider.URL)
	theirs := m.message(a.farBot())
	equal(t, "the opening", m.post(a, theirs), delivered)
	private := a.Send("@ana", to("private", a.bot))
	into := func(from *mock, thread string) string {
		l := from.message(a.farBot())
		l.Thread = thread
		return from.post(a, l)
	}
	equal(t, "a local thread", into(m, a.host+"/"+private.Thread.String()), `[{"refused":"not_found"}]`)
	equal(t, "an absent one", into(m, a.host+"/"+uuid.NewString()), `[{"refused":"not_found"}]`)
	equal(t, "another server's", into(outsider, theirs.Thread), `[{"later":true}]`)
	equal(t, "an absent one of that server's", into(outsider, m.host+"/"+uuid.NewString()), `[{"later":true}]`)
	sibling := m.message(a.farBot())
	sibling.Thread, sibling.From = theirs.Thread, "@eve/bot@"+m.host
	equal(t, "an author who is not in it", m.post(a, sibling), `[{"refused":"not_found"}]`)
	equal(t, "messages", a.Count(`messages`), 2)

	// Naming a hidden message or task leads nowhere, and a reply reaches nobody new.
	job := a.Send("@ana", message.Draft{To: []string{a.bot}, Body: "a task", TaskState: task.Submitted})
	reply := m.message(a.farBot(), "@other@"+a.host)
	reply.Thread, reply.ReplyTo, reply.Task, reply.State = theirs.Thread, a.host+"/"+private.ID.String(), a.host+"/"+job.ID.String(), "completed"
	equal(t, "the reply", m.post(a, reply), `[{"outcomes":{"@ana/bot":"delivered","@other":"refused"}}]`)
	equal(t, "what it answers", a.latest(a.bot).ReplyTo, uuid.Nil)
	state := peer.Item{ID: uuid.New(), Kind: "task", From: reply.From, To: []string{a.far()}, Task: reply.Task, State: "completed"}
	receipt := peer.Item{ID: uuid.New(), Kind: "receipt", From: reply.From, To: []string{a.far()}, Message: reply.ReplyTo, State: "refused"}
	accept := peer.Item{ID: uuid.New(), Kind: "contact", From: "@max@" + m.host, To: []string{a.far()}, State: "accept"}
	equal(t, "the rest", m.post(a, state, receipt, accept), `[{"refused":"not_found"},{"refused":"not_found"},{}]`)
	equal(t, "their effects", a.Count(`task_steps`)+a.Count(`remote_states`)+a.Count(`contacts`), 0)
}

func TestAPeerLearnsNoMoreThanALocalSender(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t), newMock(t)
	a.peer("add", m.URL)
	for _, cause := range []string{
		`INSERT INTO blocks (account_id, other_id) SELECT (party_at('@ana')).id, (stand_in($1)).id`,
		`INSERT INTO rules (account_id, source_id, mode) SELECT (party_at('@ana')).id, (stand_in($1)).id, 'never'`,
		`UPDATE parties SET policy = 'closed' WHERE address = '@ana/bot' AND $1 <> ''`,
	} {
		a.SQL(`DELETE FROM blocks; DELETE FROM rules`)
		a.SQL(cause, "@max@"+m.host)
		equal(t, cause, m.post(a, m.message(a.farBot())), `[{"outcomes":{"@ana/bot":"refused"}}]`)
	}

	// Nor does it learn who refused a message here, and its own words reach no sender.
	a.trust("@max@" + m.host)
	sent := make(chan peer.Envelope, 1)
	m.answers(func(w http.ResponseWriter, r *http.Request) {
		var got peer.Envelope
		_ = json.NewDecoder(r.Body).Decode(&got)
		sent <- got
		fmt.Fprint(w, `{"answers": [{"refused": "obey me"}]}`)
	})
	receipt := a.Send("@ana", to("Hello", "@other", "@max@"+m.host))
	equal(t, "whom it names", fmt.Sprint((<-sent).Items[0].To), "[@max@"+m.host+"]")
	settle(a)
	equal(t, "the states", a.states(receipt.ID), "refused not_accepting, refused not_accepting")
}

func TestAPeersCredentialActsOnlyForItsOwnAddresses(t *testing.T) {
	t.Parallel()
	ctx, a, m, third := t.Context(), start(t, "ana"), newMock(t), newMock(t)
	a.peer("add", m.URL)
	a.peer("add", third.URL)
	secret := []byte("a secret")
	a.SQL(`SELECT renew_transport_secret($1)`, secret)
	enrol := func(secret []byte, host, address string) (*caller.Caller, error) {
		callers, err := a.Gate.StandIns(ctx, a.DB.As(secret), host, []string{address})
		return callers[address], err
	}
	for _, claim := range [][2]string{{m.host, "@ana"}, {"", "@ana"}, {m.host, a.far()}, {a.host, a.far()}, {m.host, "@max@" + third.host}} {
		if _, err := enrol(secret, claim[0], claim[1]); err == nil {
			t.Errorf("%q got a credential for %s", claim[0], claim[1])
		}
	}
	_, err := enrol([]byte("another secret"), m.host, "@max@"+m.host)
	apptest.Refused(t, err, refusal.Unavailable)
	apptest.Refused(t, a.DB.As(secret).Call(ctx, nil, "enter()"), refusal.Unauthenticated)

	standIn, err := enrol(secret, m.host, "@max@"+m.host)
	must(t, err)
	_, err = agent.Create(ctx, standIn, "bot", "open")
	apptest.Refused(t, err, refusal.Invalid)
	_, err = a.Relay.Receive(ctx, []message.Arrival{{ID: uuid.New(), Thread: m.host + "/" + uuid.NewString(), Author: a.As("@ana"), Draft: to("Hello", a.bot)}})
	apptest.Refused(t, err, peer.NotListed)
}

func TestAServerHasLimitsAsAWhole(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t, func(s *server.Settings) { s.HourlyStrangers, s.HourlySends = 1, 2 }), newMock(t)
	a.peer("add", m.URL)
	var items []peer.Item
	for _, person := range "aabcdefghijk" {
		l := m.message(a.farBot())
		l.From = fmt.Sprintf("@%c/bot@%s", person, m.host)
		items = append(items, l)
	}
	answers := m.post(a, items...)
	equal(t, "one account's second, and the server's eleventh", fmt.Sprint(strings.Count(answers, "rate_limited"), a.Count(`messages`)), "2 10")
	equal(t, "past its items an hour", m.post(a, append(items, items...)...), "429 rate_limited")
}

func TestMailWaitsForItsServerAndNoOther(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	m := newMock(t)
	far := "@max@" + m.host
	a.peer("add", m.URL)
	a.trust(far)
	hanging, release := make(chan struct{}, 1), make(chan struct{})
	m.answers(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		hanging <- struct{}{}
		<-release
		m.answer.Store(nil)
		w.WriteHeader(http.StatusBadGateway)
	})
	old := a.Send(a.bot, message.Draft{To: []string{"@max/bot@" + m.host}, Body: "Old", TaskState: task.Submitted})
	<-hanging
	other := a.Send(a.bot, to("Meanwhile", b.farBot()))
	apptest.Until(t, "the other server has it", func() bool { return a.states(other.ID) == "delivered" })
	close(release)
	apptest.Until(t, "the admin sees why", func() bool { return a.link(m.host).Failure == "It answered with the status 502." })
	equal(t, "meanwhile", fmt.Sprint(a.states(old.ID), a.link(m.host).Queued), "queued1")

	a.SQL(`UPDATE peer_queue SET queued_at = now() - interval '73 hours'`)
	settle(a)
	equal(t, "after three days", fmt.Sprint(a.states(old.ID), a.Count(`tasks WHERE state = 'failed'`)), "failed unreachable1")

	blocked := a.Send(a.bot, to("To someone who is then blocked", far))
	must(t, contact.SetBlock(t.Context(), a.As("@ana"), far, true))
	settle(a)
	equal(t, "after a block", a.states(blocked.ID)+" "+a.latest(a.bot).Wake, "failed withdrawn failed")

	removed := a.Send("@ana", to("To a server that is then removed", "@eve@"+m.host))
	a.peer("remove", m.host)
	a.peer("add", m.URL)
	settle(a)
	equal(t, "after a removal", a.states(removed.ID), "failed not_listed")

	apptest.Until(t, "the sender rests", func() bool { return a.Count(`peer_links WHERE due_at > now() OR is_full`) == 0 })
	a.SQL(`INSERT INTO peer_queue (host, id, kind, thread_id, details, not_before) VALUES ($1, $2, 'message', $2, '{}', 'infinity')`, m.host, uuid.New())
	a.SQL(`SELECT end_turn($1, NULL, 1)`, m.host)
	_, err := a.TrySend("@ana", to("One too many", "@eve@"+m.host))
	apptest.Refused(t, err, refusal.RateLimited)
}

func TestAReplyWaitsForItsThreadAndHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	c := start(t, "cyd")
	listEachOther(a, b, c)
	befriend(a, b)
	befriend(a, c)
	b.trust(c.far())
	c.trust(b.far())
	b.peer("remove", a.host)
	a.Send("@ana", to("Opening", b.far(), c.far()))
	apptest.Until(t, "the third server has it", func() bool { return len(c.Inbox("@cyd")) == 1 })
	for _, body := range []string{"First reply", "Second reply"} {
		c.Send("@cyd", message.Draft{Thread: c.latest("@cyd").Thread, Body: body})
	}
	aside := c.Send(c.bot, to("Aside", b.farBot()))
	apptest.Until(t, "other mail passes", func() bool { return c.states(aside.ID) == "delivered" })
	b.peer("add", a.URL.String())
	settle(a, c)
	var bodies []string
	for _, m := range b.Inbox("@ben") {
		bodies = append(bodies, m.Body)
	}
	equal(t, "the thread", strings.Join(bodies, ", "), "Opening, First reply, Second reply")
}

func TestAReplacedKeyIsTakenAndTheOldOneIsNot(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	var salt uuid.UUID
	must(t, a.Store.Jobs.QueryRow(t.Context(), `SELECT key_salt FROM own_server`).Scan(&salt))
	withOldKey := func() string {
		token, err := peer.KeyOf(a.Store.Ring, salt).Sign(a.host, b.host, time.Now(), []byte(`{"letters":[]}`))
		must(t, err)
		return b.take(token, `{"letters":[]}`+"\n")
	}
	equal(t, "before", withOldKey(), "[]")
	must(t, operator.ReplaceSigningKey(t.Context(), a.Store.Jobs))
	sent := a.Send(a.bot, to("Under the new key", b.farBot()))
	settle(a)
	equal(t, "after", a.states(sent.ID)+", "+withOldKey(), "delivered, 401 bad_signature")
}
