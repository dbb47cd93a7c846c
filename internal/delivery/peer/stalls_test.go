package peer_test

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/delivery/peer"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// itemsIn reads a request's envelope, and skips its files.
func itemsIn(r *http.Request) []peer.Item {
	var got peer.Envelope
	line, _ := bufio.NewReader(r.Body).ReadBytes('\n')
	_, _ = io.Copy(io.Discard, r.Body)
	_ = json.Unmarshal(line, &got)
	return got.Items
}

// answersEach has the mock give one answer to every item.
func (m *mock) answersEach(answer string, seen func([]peer.Item)) {
	m.answers(func(w http.ResponseWriter, r *http.Request) {
		items := itemsIn(r)
		seen(items)
		fmt.Fprintf(w, `{"answers": [%s]}`, strings.TrimSuffix(strings.Repeat(answer+",", len(items)), ","))
	})
}

func TestAFileThatWasDeclinedBeforeItsAnswerCameHoldsUpNothing(t *testing.T) {
	t.Parallel()
	a, m := start(t, "ana"), newMock(t)
	far := "@max/bot@" + m.host
	a.peer("add", m.URL)
	sent := a.Send("@ana", message.Draft{To: []string{far}, Uploads: []message.Upload{{Name: "log.txt", Data: []byte("the log")}}})
	equal(t, "the receipt", m.post(a, peer.Item{
		ID: uuid.New(), Kind: "receipt", From: far, To: []string{a.far()}, Message: a.host + "/" + sent.ID.String(), State: "refused",
	}), "[{}]")
	failedAt := a.link(m.host).FailedAt
	apptest.Until(t, "a later try", func() bool { link := a.link(m.host); return link.Queued == 0 || link.FailedAt.After(failedAt) })
	m.answersEach(`{"outcomes": {"`+far+`": "delivered"}}`, func([]peer.Item) {})
	next := a.Send("@ana", to("The next one", far))
	settle(a)
	equal(t, "the states", a.states(sent.ID)+", "+a.states(next.ID), "refused not_accepting, delivered")
}

func TestMailOfThoseWhoAreDeletedHoldsUpNothing(t *testing.T) {
	t.Parallel()
	a, m := start(t, "ana"), newMock(t)
	far := "@max@" + m.host
	a.peer("add", m.URL)
	a.trust(far)
	a.Send("@other", to("From a person", far))
	sent := a.Send(a.bot, to("From an agent", far))
	a.SQL(`SELECT erase_agent((party_at('@ana/bot')).id), erase_account((party_at('@other')).id)`)
	m.answersEach(`{"refused": "paused"}`, func([]peer.Item) {})
	settle(a)
	equal(t, "what its owner sees", a.states(sent.ID), "refused paused")
}

// Every offer counts against the server's items an hour, so a long thread would use them up.
func TestAThreadThatWasPutOffIsOfferedByItsFirstItemAlone(t *testing.T) {
	t.Parallel()
	a, m := start(t, "ana"), newMock(t)
	a.peer("add", m.URL)
	first := a.Send("@ana", to("First", "@max@"+m.host))
	a.Send("@ana", message.Draft{Thread: first.Thread, Body: "Second"})
	offers := make(chan int, 100)
	m.answersEach(`{"later": true}`, func(items []peer.Item) { offers <- len(items) })
	<-offers
	equal(t, "items in the second offer", <-offers, 1)
	m.answersEach(`{}`, func([]peer.Item) {})
	settle(a)
}

func TestNewAddressesPastTheLimitHoldUpNoOtherMail(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t, func(s *server.Settings) { s.HourlyStrangers = 50 }), newMock(t)
	a.peer("add", m.URL)
	from := func(person string, others ...string) peer.Item {
		l := m.message(append(others, a.farBot())...)
		l.From = "@" + person + "/bot@" + m.host
		return l
	}
	a.SQL(`SELECT add_attempts('new addresses ' || $1, 498)`, m.host)
	equal(t, "a group", m.post(a, from("max", "@x@"+m.host, "@y@"+m.host)), delivered)
	equal(t, "the last new author", m.post(a, from("eve")), delivered)
	equal(t, "one too many", m.post(a, from("zoe"), from("max")), `[{"refused":"rate_limited"},`+delivered[1:])
}

// Each request under way can hold a database connection, and be storing files that the server's quota has yet to count.
func TestAServerHasFewRequestsAtOnce(t *testing.T) {
	t.Parallel()
	a, m, other := withOpenAgent(t), newMock(t), newMock(t)
	a.peer("add", m.URL)
	a.peer("add", other.URL)
	statuses := make(chan int, 5)
	for range cap(statuses) {
		body, feed := io.Pipe()
		defer feed.Close()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, a.Address+peer.ItemsPath, body)
		must(t, err)
		request.ContentLength = 100
		request.Header.Set("Authorization", "Bearer "+m.sign(a, nil))
		request.Header.Set("Expect", "100-continue") // so that a refusal need not wait for the body
		go func() {
			if response, err := http.DefaultClient.Do(request); err == nil {
				statuses <- response.StatusCode
				response.Body.Close()
			}
		}()
	}
	apptest.Until(t, "one is answered", func() bool { return len(statuses) > 0 })
	equal(t, "the fifth", <-statuses, http.StatusTooManyRequests)
	equal(t, "another server's", other.post(a, other.message(a.farBot())), delivered)
}

func TestAPeerCannotGrowAQueueThatIsFull(t *testing.T) {
	t.Parallel()
	a, m := start(t, "ana"), newMock(t)
	far := "@max@" + m.host
	a.peer("add", m.URL)
	a.SQL(`SELECT make_contacts((party_at('@ana')).id, (stand_in($1)).id)`, far)
	a.SQL(`INSERT INTO peer_links (host, is_full) VALUES ($1, true)`, m.host)
	ask := func() string {
		answer := m.post(a, peer.Item{ID: uuid.New(), Kind: "contact", From: far, To: []string{a.far()}, State: "ask"})
		return fmt.Sprint(answer, a.Count(`peer_queue`))
	}
	equal(t, "while it is full", ask(), `[{"refused":"rate_limited"}]0`)
	a.SQL(`UPDATE peer_links SET is_full = false`)
	equal(t, "with room", ask(), `[{}]1`)
}

// Refusing the request would keep all that server's mail behind the file for three days.
func TestAFilePastItsServersQuotaHoldsUpNothing(t *testing.T) {
	t.Parallel()
	a, m := withOpenAgent(t, func(s *server.Settings) { s.StorageQuota = 1 }), newMock(t)
	a.peer("add", m.URL)
	content := strings.Repeat("a", 1<<19)
	digest := sha256.Sum256([]byte(content))
	offer := func(item peer.Item) string {
		item.Files = []message.ArrivingFile{{Name: "log.txt", Size: int64(len(content)), SHA256: digest[:]}}
		return a.take(m.sign(a, envelope(item)), string(envelope(item))+"\n"+content)
	}
	first, second := m.message(a.farBot()), m.message(a.farBot())
	second.From = "@eve/bot@" + m.host
	equal(t, "with room", offer(first), delivered)
	a.SQL(`UPDATE meters SET text_bytes = 10 * 1024 * 1024 - attachment_bytes - 1000`)
	equal(t, "without", offer(second), `[{"refused":"too_large"}]`)
	equal(t, "a repeat", offer(first), delivered)
}
