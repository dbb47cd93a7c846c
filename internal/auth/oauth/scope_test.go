package oauth_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"parley/internal/auth/caller"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestATokenOpensOnlyItsOwnDoor(t *testing.T) {
	h := start(t)
	forA2A := h.signIn(with{"resource": h.Address + "/a2a/ben/reviewer"}, nil)
	forA2A = h.issued(h.refresh(forA2A.refresh, nil))
	_, err := h.Gate.Agent(t.Context(), forA2A.access, caller.A2A)
	apptest.Must(t, err)
	h.status(h.CallWith(forA2A.access, "whoami", nil), http.StatusUnauthorized)

	forMCP := h.signIn(nil, nil)
	_, rows, _ := strings.Cut(h.Get("@ana", "/agents/coder").Body, `id="connections"`)
	if rows, _, _ = strings.Cut(rows, `id="token-form"`); strings.Count(rows, "A2A") != 1 {
		t.Errorf("one connection should be marked as for A2A: %s", rows)
	}
	_, err = h.Gate.Agent(t.Context(), forMCP.access, caller.A2A)
	apptest.Refused(t, err, refusal.Unauthenticated)
	_, err = h.Gate.Person(t.Context(), forMCP.access)
	apptest.Refused(t, err, refusal.Unauthenticated)

	_, err = h.Gate.Agent(t.Context(), h.Tokens[coder], caller.A2A)
	apptest.Must(t, err)
}

func TestAReadTokenReadsAndCannotWrite(t *testing.T) {
	h := start(t)
	sent := h.Call("@ben/reviewer", "post_message", apptest.Args{"to": coder, "body": "Is it in cents?"})
	id, thread := sent.Get("id").Str, sent.Get("thread").Str
	ticked := h.signIn(nil, with{"read_only": "on"})
	for _, tokens := range []pair{
		ticked,
		h.issued(h.refresh(ticked.refresh, with{"scope": "parley:read parley:write"})),
		h.signIn(with{"scope": "parley:read offline_access"}, nil),
		h.issued(h.refresh(h.signIn(nil, nil).refresh, with{"scope": "parley:read"})),
	} {
		if tokens.scope != "parley:read" {
			t.Errorf("the scope is %q", tokens.scope)
		}
		for tool, args := range map[string]apptest.Args{
			"post_message": {"reply_to": id, "body": "Yes"}, "mark_messages": {"ids": []string{id}, "as": "trash"},
		} {
			response := h.CallWith(tokens.access, tool, args)
			if response.Status != http.StatusForbidden || !strings.Contains(response.Header.Get("WWW-Authenticate"), `error="insufficient_scope"`) {
				t.Errorf("%s: %+v", tool, response)
			}
		}
	}
	for tool, args := range map[string]apptest.Args{
		"whoami": {}, "find_recipients": {"query": "ben"}, "check_inbox": {}, "list_threads": {},
		"read_thread": {"thread": thread}, "search_messages": {"query": "cents"}, "read_attachment": {"id": id},
	} {
		if response := h.CallWith(ticked.access, tool, args); !gjson.Get(response.Body, "result.structuredContent").Exists() {
			t.Errorf("%s: %+v", tool, response)
		}
	}
	if h.Count("messages") != 1 || len(h.Inbox(coder)) != 1 {
		t.Error("a read token changed mail")
	}
}

// A function that can write must start with caller(), and one that cannot with reader().
func TestEveryFunctionAsksForTheRightScope(t *testing.T) {
	h := start(t)
	bookkeeping := []string{
		"identify", "name_harness", // the connection's last use and its program
		"open_session", "withdraw_session", "use_session_under", "stream_events", // presence
		"release_lapsed", // the clock decides what lapses, and not the caller
		"poll_events",    // releases lapsed claims first
	}
	rows, _ := h.Store.Jobs.Query(t.Context(), `
		SELECT proname::text FROM pg_proc WHERE pronamespace = 'parley_api'::regnamespace
		AND prosrc ~ CASE provolatile WHEN 'v' THEN '\m(nameless_)?reader\(|\mcaller\(false|\mpresented\M|\mmy_\w+\(\)' ELSE '\mcaller\(\)' END
		AND NOT (provolatile = 'v' AND prosrc ~ '\m(caller|person|admin)\(\)')`)
	odd, err := pgx.CollectRows(rows, pgx.RowTo[string])
	apptest.Must(t, err)
	slices.Sort(odd)
	if slices.Sort(bookkeeping); !slices.Equal(odd, bookkeeping) {
		t.Errorf("these write for a read token, or refuse to read for one:\n%v\nonly these should:\n%v", odd, bookkeeping)
	}
}
