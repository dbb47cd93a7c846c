package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"parley/internal/core/agent"
	"parley/internal/core/screen"
	"parley/internal/keyring"
	"parley/internal/owner/admin"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func (h harness) connections() []agent.Connection {
	h.t.Helper()
	connections, err := agent.Connections(h.t.Context(), h.As("@ana"), coder)
	apptest.Must(h.t, err)
	return connections
}

func TestASignInIsOneConnectionForLife(t *testing.T) {
	h := start(t).registered("Editor <b>", callback)
	first := h.signIn(nil, with{"read_only": "on"})
	before, session := h.connections(), h.whoami(first.access).Get("session.untrusted.name").Str
	second := h.issued(h.refresh(first.refresh, nil))
	third := h.issued(h.refresh(second.refresh, with{"resource": h.Address + "/mcp"}))
	if second.refresh == first.refresh || third.refresh == second.refresh || third.access == second.access {
		t.Fatalf("tokens did not change: %v %v %v", first, second, third)
	}
	if got := h.whoami(third.access).Get("session.untrusted.name").Str; got != session || got == "" {
		t.Errorf("the session %q became %q", session, got)
	}
	h.whoami(first.access) // a sibling session may still hold it

	after := h.connections()
	if c := after[0]; len(after) != 2 || c.ID != before[0].ID || c.Name != "Editor <b>" || !c.ReadOnly || c.Audience != "mcp" || c.LastUsed == nil {
		t.Fatalf("beside the static token, the connections are %+v", after)
	}
	if page := h.Get("@ana", "/agents/coder").Body; !strings.Contains(page, "Editor &lt;b&gt;") || strings.Count(page, "Read-only") != 1 {
		t.Errorf("the agent's page is %s", page)
	}
	for _, token := range []string{first.access, first.refresh, third.access, third.refresh} {
		if screen.Credential("it is "+token) == "" {
			t.Errorf("%s could be mailed out unnoticed", token)
		}
	}
	apptest.Must(t, agent.Revoke(t.Context(), h.As("@ana"), coder, after[0].ID))
	h.dead(third)
	h.dead(first)
	h.whoami(h.Tokens[coder])
}

func TestParallelRefreshesGetOneSuccessor(t *testing.T) {
	h := start(t)
	first, nodes := h.signIn(nil, nil), []harness{h, h.on(h.Node())}
	responses := make([]apptest.Response, 5)
	var sessions sync.WaitGroup
	for i := range responses {
		sessions.Go(func() { responses[i] = nodes[i%2].refresh(first.refresh, nil) })
	}
	sessions.Wait()
	successor := h.issued(responses[0])
	for _, response := range responses {
		tokens := h.issued(response)
		if h.whoami(tokens.access); tokens.refresh != successor.refresh {
			t.Errorf("two successors: %s and %s", tokens.refresh, successor.refresh)
		}
	}
	h.whoami(h.issued(h.refresh(successor.refresh, nil)).access)
}

func TestARepeatSurvivesANewServerKey(t *testing.T) {
	h := start(t)
	first := h.signIn(nil, nil)
	second := h.issued(h.refresh(first.refresh, nil))

	store, rotated := *h.Store, *h.App
	var err error
	store.Ring, err = keyring.Load(h.Store.Ring.Text() + strings.Replace(keyring.NewRing().Text(), "key-1-", "key-2-", 1))
	apptest.Must(t, err)
	rotated.Store = &store
	h = h.on(rotated.Node())
	if repeat := h.issued(h.refresh(first.refresh, nil)); repeat != second {
		t.Errorf("the repeat got %v, and the first %v", repeat, second)
	}
	h.whoami(h.issued(h.refresh(second.refresh, nil)).access)
}

func TestRefreshingKeepsABoundedNumberOfAccessTokens(t *testing.T) {
	h := start(t)
	tokens := h.signIn(nil, nil)
	h.SQL(`SELECT issue_access(c, int4send(n), false, '1 hour') FROM credentials c, generate_series(1, 60) n WHERE c.id = $1`, h.connections()[0].ID)
	h.whoami(h.issued(h.refresh(tokens.refresh, nil)).access)
	if kept := h.Count(`credentials WHERE connection_id IS NOT NULL`); kept != 51 {
		t.Errorf("%d access tokens are kept", kept)
	}
}

func TestReuseKillsTheFamily(t *testing.T) {
	h := start(t)
	strict := h.on(h.Node(func(s *server.Settings) { s.OAuth.RefreshGrace = 0 }))
	bystander := h.signIn(nil, nil)
	for _, reuse := range []func(first, second pair) (apptest.Response, pair){
		func(first, second pair) (apptest.Response, pair) {
			h.SQL(`UPDATE oauth_sign_ins SET rotated_at = rotated_at - interval '60 seconds'`)
			return h.refresh(first.refresh, nil), second
		},
		func(first, second pair) (apptest.Response, pair) {
			third := h.issued(h.refresh(second.refresh, nil))
			return h.refresh(first.refresh, nil), third
		},
		func(first, second pair) (apptest.Response, pair) { return strict.refresh(first.refresh, nil), second },
	} {
		first := h.signIn(nil, nil)
		response, newest := reuse(first, h.issued(h.refresh(first.refresh, nil)))
		h.refused(response, "invalid_grant")
		h.dead(newest)
		h.dead(first)
	}
	if told := h.Count(`activity WHERE kind = 'token_reused'`); told != 3 {
		t.Errorf("the owner's log has %d reuses", told)
	}
	h.whoami(bystander.access)
}

func TestAMistakenRefreshHarmsNothing(t *testing.T) {
	h := start(t)
	tokens := h.signIn(nil, nil)
	h.refused(h.refresh(tokens.refresh[:len(tokens.refresh)-1], nil), "invalid_grant")
	h.refused(h.refresh(tokens.access, nil), "invalid_grant")
	h.refused(h.refresh(tokens.refresh, with{"client_id": h.registered("Other", callback).id}), "invalid_grant")
	h.refused(h.refresh(tokens.refresh, with{"client_id": "client_forgotten"}), "invalid_client")
	h.refused(h.refresh(tokens.refresh, with{"resource": h.Address + "/a2a/ben/reviewer"}), "invalid_target")
	h.status(h.CallWith(tokens.refresh, "whoami", nil), http.StatusUnauthorized)
	h.whoami(h.issued(h.refresh(" "+strings.ToUpper(tokens.refresh)+"\r\n", nil)).access)
}

func TestASuspendedAccountsTokensOpenNothingUntilItIsRestored(t *testing.T) {
	h := start(t)
	code := h.sentBack(h.Post("@ben", h.authorizeURL(nil), url.Values{"answer": {"allow"}, "agent": {"@ben/reviewer"}})).Get("code")
	tokens := h.issued(h.exchange(code, nil))
	apptest.Must(t, admin.SetSuspended(t.Context(), h.As("@ana"), "@ben", true))
	renewed := h.issued(h.refresh(tokens.refresh, nil))
	for _, token := range []string{tokens.access, renewed.access} {
		h.status(h.CallWith(token, "whoami", nil), http.StatusForbidden)
	}
	apptest.Must(t, admin.SetSuspended(t.Context(), h.As("@ana"), "@ben", false))
	h.whoami(renewed.access)
	h.whoami(h.issued(h.refresh(renewed.refresh, nil)).access)
}

// A transaction holds the connection's row until both wait for it, so each order really happens.
func TestRevocationRacingARefreshLeavesNothingAlive(t *testing.T) {
	h := start(t)
	ana := h.As("@ana")
	for _, refreshFirst := range []bool{true, false} {
		tokens := h.signIn(nil, nil)
		holder, err := h.Store.Jobs.Begin(t.Context())
		apptest.Must(t, err)
		_, err = holder.Exec(t.Context(), `SELECT FROM credentials WHERE id = $1 FOR NO KEY UPDATE`, h.connections()[0].ID)
		apptest.Must(t, err)

		var refreshed apptest.Response
		var revokeErr error
		racers := []func(){
			func() { refreshed = h.refresh(tokens.refresh, nil) },
			func() { revokeErr = agent.RevokeAll(t.Context(), ana, coder) },
		}
		if !refreshFirst {
			racers[0], racers[1] = racers[1], racers[0]
		}
		var race sync.WaitGroup
		for i, racer := range racers {
			race.Go(racer)
			apptest.Until(t, "it waits for the lock", func() bool {
				return h.Count(`pg_stat_activity WHERE datname = current_database() AND pg_blocking_pids(pid) <> '{}'`) > i
			})
		}
		apptest.Must(t, holder.Rollback(t.Context()))
		race.Wait()
		apptest.Must(t, revokeErr)

		if refreshFirst {
			h.dead(h.issued(refreshed))
		} else {
			h.refused(refreshed, "invalid_grant")
		}
		h.dead(tokens)
		if alive := h.Count(`credentials WHERE audience IS NOT NULL AND revoked_at IS NULL`); alive != 0 {
			t.Errorf("%d credentials are alive", alive)
		}
	}
}

func TestTheRevocationEndpointTakesEitherToken(t *testing.T) {
	h := start(t)
	revoke := func(token string) { h.status(h.postForm("/oauth/revoke", url.Values{"token": {token}}), http.StatusOK) }
	one, two := h.signIn(nil, nil), h.signIn(nil, nil)
	revoke(one.access)
	h.dead(one)
	revoke("unknown")
	revoke(h.Tokens[coder])
	h.whoami(h.Tokens[coder])
	h.whoami(two.access)
	revoke(two.refresh)
	revoke(two.refresh)
	h.dead(two)
}

// Left alone, a poll would look again only as it ends.
func TestALongPollEndsWithItsToken(t *testing.T) {
	h := start(t)
	poll := func(node harness, token string) func() {
		ended := make(chan apptest.Response, 1)
		go func() { ended <- node.CallWith(token, "check_inbox", apptest.Args{"wait_seconds": 50}) }()
		return func() {
			t.Helper()
			select {
			case response := <-ended:
				if response.Status != http.StatusUnauthorized || !strings.Contains(response.Header.Get("WWW-Authenticate"), "invalid_token") {
					t.Errorf("the poll ended with %+v", response)
				}
			case <-time.After(20 * time.Second):
				t.Fatal("the poll outlived its token")
			}
		}
	}
	brief := h.on(h.Node(func(s *server.Settings) { s.OAuth.TokenLifetime = 2 * time.Second }))
	tokens := brief.signIn(nil, nil)
	poll(brief, tokens.access)()

	tokens = h.issued(h.refresh(tokens.refresh, nil))
	ends := poll(brief, tokens.access)
	brief.UntilWaiting(coder)
	h.postForm("/oauth/revoke", url.Values{"token": {tokens.refresh}})
	ends()
}
