package peer_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"parley/internal/delivery/peer"
	"parley/internal/owner/admin"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func openToAll(s *server.Settings) { s.Federation, s.HourlyStrangers = "open", 1000 }

func TestABlockCoversEveryPortAndSubdomain(t *testing.T) {
	t.Parallel()
	a, blocked, moved, listed := withOpenAgent(t, openToAll), newMock(t), newMock(t), newMock(t)
	a.peer("add", listed.URL)
	equal(t, "before", moved.post(a, moved.message(a.farBot())), delivered)
	queued := a.Send("@ana", to("Hello", "@max@"+moved.host))

	a.peer("block", blocked.host)
	equal(t, "another port", moved.post(a, moved.message(a.farBot())), "403 not_listed")
	equal(t, "its credentials", a.Count(`credentials WHERE prefix = 'peer'`), 0)
	_, err := a.TrySend("@ana", to("Hello", "@eve@"+moved.host))
	apptest.Refused(t, err, refusal.UnknownRecipient)
	settle(a)
	equal(t, "what was queued for it", a.states(queued.ID), "failed not_listed")
	equal(t, "a port that is listed", listed.post(a, listed.message(a.farBot())), delivered)
	err = admin.SetPeer(t.Context(), a.As("@ana"), "remove", moved.host)
	equal(t, "the way to lift it is named in "+err.Error(), strings.Contains(err.Error(), blocked.host), true)
	a.peer("remove", blocked.host)
	equal(t, "once it is lifted", moved.post(a, moved.message(a.farBot())), delivered)

	// These are only asked about, and never called.
	a.peer("block", "bad.example:8443")
	a.peer("block", "[2001:db8::1]")
	for host, want := range map[string]int{
		"bad.example": 0, "bad.example:444": 0, "a.b.bad.example:444": 0, "[2001:db8::1]:444": 0,
		"notbad.example": 1, "bad.example.test": 1, "other.example": 1, "[2001:db8::2]": 1,
	} {
		equal(t, host, a.Count(`own_server WHERE exchanges_with($1)`, host), want)
	}
}

// hanging starts servers that answer nothing at path, and counts the requests that come there and those that end.
func hanging(t *testing.T, count int, path string) (hosts []string, waiting, ended *atomic.Int64) {
	waiting, ended = new(atomic.Int64), new(atomic.Int64)
	keys, _ := json.Marshal(map[string]any{"keys": []any{peer.KeyFromSeed(make([]byte, 32)).Public()}})
	for range count {
		slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != path {
				_, _ = w.Write(keys)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body) // only then is the caller's leaving noticed
			waiting.Add(1)
			defer ended.Add(1)
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
		}))
		t.Cleanup(slow.Close)
		hosts = append(hosts, slow.Listener.Addr().String())
	}
	return hosts, waiting, ended
}

func TestSlowServersInEverySlotDelayNoOther(t *testing.T) {
	t.Parallel()
	a, listed, unlisted := start(t, "ana", openToAll), newMock(t), newMock(t)
	a.peer("add", listed.URL)
	slow, waiting, ended := hanging(t, peer.UnlistedAtOnce, peer.ItemsPath)
	a.Send("@ana", to("Hello", strings.Fields("@max@"+strings.Join(slow, " @max@"))...))
	apptest.Until(t, "every slot is taken", func() bool { return waiting.Load() >= peer.UnlistedAtOnce })

	reaches := func(healthy *mock) {
		far := "@max@" + healthy.host
		healthy.answersEach(`{"outcomes": {"`+far+`": "delivered"}}`, func([]peer.Item) {})
		sent := a.Send("@ana", to("Hello", far))
		apptest.Until(t, "it arrives", func() bool { return a.states(sent.ID) == "delivered" })
	}
	reaches(listed)
	equal(t, "requests that ended first", ended.Load(), 0)
	reaches(unlisted)
	apptest.Until(t, "the admin sees which gave way", func() bool { return a.Count(`peer_links WHERE failure LIKE '%slow%'`) > 0 })
	equal(t, "what is still queued", a.Count(`peer_queue`), len(slow))
}

func TestSlowServersKeysKeepNoOtherOut(t *testing.T) {
	t.Parallel()
	a, healthy := withOpenAgent(t, openToAll), newMock(t)
	slow, waiting, _ := hanging(t, peer.KeyFetchesAtOnce, peer.KeysPath)
	var calls sync.WaitGroup
	t.Cleanup(calls.Wait)
	for _, host := range slow {
		token, err := healthy.key.Sign(host, a.host, time.Now(), nil)
		must(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, a.Address+peer.ItemsPath, nil)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		calls.Go(func() {
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
		})
	}
	apptest.Until(t, "every slot is taken", func() bool { return waiting.Load() == peer.KeyFetchesAtOnce })
	equal(t, "another server's request", healthy.post(a, healthy.message(a.farBot())), delivered)
}
