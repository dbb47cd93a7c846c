package outbox_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"parley/internal/testkit/apptest"
)

// service stands in for Slack and for ntfy.
type service struct {
	world
	*httptest.Server
	status atomic.Int32
	heard  chan push
}

func newService(t *testing.T) *service {
	s := &service{heard: make(chan push, 100)}
	s.status.Store(http.StatusOK)
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(int(s.status.Load()))
		r.Header.Set("Request", r.Method+" "+r.URL.Path)
		s.heard <- push{r.Header, body}
	}))
	t.Cleanup(s.Close)
	s.world = world{apptest.Start(t, apptest.Pair, trusting(s.Server)), t}
	return s
}

func (s *service) post(path string, status int, form url.Values) {
	s.t.Helper()
	got := s.Post("@ben", "/settings/services/"+path, form)
	want(s.t, path+" ("+got.Body+")", got.Status, status)
}

func (s *service) release() {
	s.t.Helper()
	s.SQL(`UPDATE notice_services SET alerted_at = NULL`)
	s.hurry("service")
}

func (s *service) settingsSay(words string, wanted bool) {
	s.t.Helper()
	want(s.t, "the settings say "+words, strings.Contains(s.Get("@ben", "/settings").Body, words), wanted)
}

func TestSlackAndNtfyGetACountAndALink(t *testing.T) {
	t.Parallel()
	s := newService(t)
	s.request("From before")
	s.post("slack", http.StatusNoContent, url.Values{"url": {" " + s.URL + "/private-hook\n"}})
	s.SQL(`SELECT alert_owner($1)`, s.As("@ben").Account)
	s.release()
	want(t, "notices of what waited already", len(s.heard), 0)

	sent := s.Send("@ana", toBen("Private"))
	s.release()
	got := next(t, s.heard)
	want(t, "Slack's request", got.header.Get("Request")+" "+got.header.Get("Content-Type"), "POST /private-hook application/json")
	want(t, "Slack's body", string(got.body),
		fmt.Sprintf(`{"text":"1 thing needs you, and you have 1 unread message in Parley: %s/messages/%s","unfurl_links":false}`, s.Address, sent.ID))
	s.Send("@ana", toBen("Private again"))
	s.hurry("service")
	want(t, "notices within a minute of the last", len(s.heard), 0)
	s.post("slack/stop", http.StatusNoContent, nil)

	s.post("ntfy", http.StatusNoContent, url.Values{"url": {s.Listener.Addr().String() + "/private-topic"}, "token": {"tk_private"}})
	s.decide("@cyd", "request_contact('@ben')")
	s.release()
	got = next(t, s.heard)
	want(t, "ntfy's request", got.header.Get("Request")+" "+got.header.Get("Authorization"), "POST /private-topic Bearer tk_private")
	want(t, "ntfy's body", string(got.body), "2 things need you, and you have 2 unread messages in Parley")
	want(t, "ntfy's link, which names nobody", got.header.Get("Click"), s.Address+"/")
	want(t, "notices to the one that was turned off", len(s.heard), 0)

	want(t, "rows with a secret in clear", s.Count("notice_services WHERE position('private' IN sealed) > 0"), 0)
	s.settingsSay("private", false)
	s.SQL(`UPDATE notice_services SET alerted_at = now() + interval '1 hour'`)
	s.Send("@ana", toBen("Just before"))
	s.decide("@ana", "set_suspended('@ben', true)")
	s.release()
	want(t, "notices to a suspended account", len(s.heard), 0)
}

func TestTheTestButtonSaysWhatHappened(t *testing.T) {
	t.Parallel()
	s := newService(t)
	s.post("ntfy/test", http.StatusNotFound, nil)
	s.post("other", http.StatusNotFound, url.Values{"url": {s.URL + "/a"}})
	for _, form := range []url.Values{
		{}, {"url": {s.URL}}, {"url": {"http://" + s.Listener.Addr().String() + "/a"}}, {"url": {s.URL + "/a"}, "token": {"tk_a\nb"}},
	} {
		s.post("ntfy", http.StatusUnprocessableEntity, form)
	}
	s.post("ntfy", http.StatusNoContent, url.Values{"url": {s.URL + "/a"}})
	test := func(outcome string) {
		t.Helper()
		s.post("ntfy/test", http.StatusNoContent, nil)
		s.hurry("service_test")
		s.settingsSay(outcome, true)
	}
	test("Last delivered")
	want(t, "the test", string(next(t, s.heard).body), "This is a test of your notices from Parley")
	s.status.Store(http.StatusBadGateway)
	test("Not delivered: the receiver answered 502.")
	want(t, "tries of a failed test", len(s.heard), 1)

	s.status.Store(http.StatusForbidden)
	s.Send("@ana", toBen("Private"))
	s.release()
	s.settingsSay("Not delivered: the receiver answered 403.", true)

	// A node whose operator has not allowed the receiver's network.
	s.Stop()
	s.App = s.Node()
	test("private or reserved address")
	s.post("slack", http.StatusUnprocessableEntity, url.Values{"url": {s.URL + "/a"}})
	want(t, "requests in all, after the first", len(s.heard), 2)
}
