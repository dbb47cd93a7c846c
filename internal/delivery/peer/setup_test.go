package peer_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/delivery/peer"
	"parley/internal/owner/admin"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var must = apptest.Must

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// site is a server on loopback with one admin, who has the agent "bot".
type site struct {
	*apptest.App
	t                 *testing.T
	host, person, bot string
}

func loopback(s *server.Settings) {
	s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
}

// withTLS serves, and trusts, the certificate that httptest has for 127.0.0.1.
func withTLS(t *testing.T) apptest.Option {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "tls.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	return func(s *server.Settings) { s.TLSCert, s.TLSKey, s.OutboundRoots = file, file, roots }
}

func start(t *testing.T, handle string, options ...apptest.Option) site {
	app := apptest.Start(t, fmt.Sprintf(`{"people": [{"handle": %q, "admin": true, "password": false, "agents": [{"handle": "bot"}]},
		{"handle": "other", "password": false}]}`, handle), append(options, loopback)...)
	return site{app, t, app.URL.Host, "@" + handle, "@" + handle + "/bot"}
}

// far and farBot are the site's person and agent as other servers write them.
func (s site) far() string    { return s.person + "@" + s.host }
func (s site) farBot() string { return s.bot + "@" + s.host }

func (s site) peer(act, url string) {
	s.t.Helper()
	must(s.t, admin.SetPeer(s.t.Context(), s.As(s.person), act, url))
}

func (s site) link(host string) admin.Peer {
	list, err := admin.Peers(s.t.Context(), s.As(s.person))
	must(s.t, err)
	for _, p := range list.Peers {
		if p.Host == host {
			return p
		}
	}
	return admin.Peer{}
}

func listEachOther(sites ...site) {
	for _, one := range sites {
		for _, other := range sites {
			if one.host != other.host {
				one.peer("add", other.URL.String())
			}
		}
	}
}

func (s site) grant(person string, review bool) {
	s.t.Helper()
	must(s.t, agent.SaveGrant(s.t.Context(), s.As(s.person), s.bot, agent.Grant{Kind: "person", Person: person, Review: review}, nil))
}

// trust gives both of the site's yeses to a person elsewhere.
func (s site) trust(person string) {
	s.t.Helper()
	s.grant(person, false)
	must(s.t, contact.SetRule(s.t.Context(), s.As(s.person), person, "always"))
}

func pair(t *testing.T) (a, b site) {
	a, b = start(t, "ana"), start(t, "ben")
	listEachOther(a, b)
	a.trust(b.far())
	b.trust(a.far())
	return a, b
}

// settle waits until nothing is queued on any of the sites.
func settle(sites ...site) {
	sites[0].t.Helper()
	for range 2 { // an item can cause another
		for _, s := range sites {
			for began := time.Now(); s.Count(`peer_queue`) > 0; time.Sleep(5 * time.Millisecond) {
				if time.Since(began) > apptest.Patience {
					list, _ := admin.Peers(s.t.Context(), s.As(s.person))
					s.t.Fatalf("the queue of %s did not empty: %+v", s.person, list)
				}
			}
		}
	}
}

func befriend(a, b site) {
	a.t.Helper()
	_, err := contact.Request(a.t.Context(), a.As(a.person), b.far())
	must(a.t, err)
	settle(a)
	must(a.t, contact.Accept(a.t.Context(), b.As(b.person), a.far()))
	settle(b)
}

func (s site) get(reader string, id uuid.UUID) message.Message {
	s.t.Helper()
	m, err := message.Get(s.t.Context(), s.As(reader), id)
	must(s.t, err)
	return m
}

// states says where a message of the site's stands with each recipient.
func (s site) states(id uuid.UUID) string {
	s.t.Helper()
	var states []string
	for _, r := range s.get(s.person, id).Recipients {
		states = append(states, strings.TrimSpace(r.State+" "+string(r.Code)))
	}
	return strings.Join(states, ", ")
}

func (s site) latest(reader string) message.Message {
	s.t.Helper()
	inbox := s.Inbox(reader)
	if len(inbox) == 0 {
		s.t.Fatalf("the inbox of %s is empty", reader)
	}
	return inbox[len(inbox)-1]
}

// request is the message that waits in the site's requests.
func (s site) request() (id uuid.UUID) {
	s.t.Helper()
	must(s.t, s.Store.Jobs.QueryRow(s.t.Context(), `SELECT message_id FROM copies WHERE folder = 'requests'`).Scan(&id))
	return id
}

func to(body string, addresses ...string) message.Draft {
	return message.Draft{To: addresses, Body: body}
}

// mock is another implementation of the protocol, on loopback.
type mock struct {
	*httptest.Server
	t       *testing.T
	host    string
	key     peer.Key
	fetches atomic.Int64
	// answer replies to items. By default the mock is down.
	answer atomic.Pointer[http.HandlerFunc]
}

func newMock(t *testing.T) *mock {
	m := &mock{t: t, key: peer.KeyFromSeed([]byte(uuid.NewString()[:32]))}
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == peer.KeysPath {
			m.fetches.Add(1)
			_ = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{m.key.Public()}})
		} else if answer := m.answer.Load(); answer != nil {
			(*answer)(w, r)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(m.Close)
	m.host = m.Listener.Addr().String()
	return m
}

func (m *mock) answers(answer http.HandlerFunc) { m.answer.Store(&answer) }

// message starts a thread as the mock's agent.
func (m *mock) message(to ...string) peer.Item {
	return peer.Item{
		ID: uuid.New(), Kind: "message", From: "@max/bot@" + m.host, To: to, Thread: m.host + "/" + uuid.NewString(), Session: 1, Body: uuid.NewString(),
	}
}

func envelope(items ...peer.Item) []byte {
	text, _ := json.Marshal(peer.Envelope{Items: items})
	return text
}

func (m *mock) sign(s site, envelope []byte) string {
	token, err := m.key.Sign(m.host, s.host, time.Now(), envelope)
	must(m.t, err)
	return token
}

func (m *mock) post(s site, items ...peer.Item) string {
	return s.take(m.sign(s, envelope(items...)), string(envelope(items...))+"\n")
}

// take returns the answers to a request, or the status and code of its refusal.
func (s site) take(token, body string) string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.Address+peer.ItemsPath, strings.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(s.t, err)
	if response.StatusCode != http.StatusOK {
		return fmt.Sprint(response.StatusCode, " ", gjson.GetBytes(answer, "error.code"))
	}
	return strings.ReplaceAll(gjson.GetBytes(answer, "answers").Raw, "@"+s.host, "")
}
