package db_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tidwall/gjson"

	"parley/internal/db"
	"parley/internal/testkit/apptest"
)

// These tests take their tables and functions from the catalogue, so new ones are covered as they are.

// exceptions are the functions that may show or change something of another account's, and why.
var exceptions = map[string]string{
	"person_at":         "gives the id behind an address, and an id alone opens nothing",
	"registered_client": "describes an OAuth client, which belongs to no account, before anyone has signed in",
	"invite_to_project": "leaves an invitation, which is a row for the person invited",

	"passkey_verifier":      "gives the public key and account id of a passkey to whoever knows its id, before anyone has signed in",
	"sign_in_with_passkey":  "opens a session for whoever knows a passkey's id: the server checks the signature, which SQL cannot",
	"sign_in_with_identity": "opens a session for whoever knows a linked subject, which may be guessable: the server checks the ID token, which SQL cannot",
	"request_reset":         "has a job email the named account a link, and adds a line to its log; it returns nothing",
}

// references are the columns in which a row of one's own may name someone else.
var references = []string{
	"blocks.other_id", "rules.source_id", "grants.person_id", "grants.target", "contact_requests.to_id",
	"messages.addressed", "threads.parties", "outbox.target",
}

// trespass describes how a call showed or changed something that is not the outsider's.
func (w *world) trespass(a attempt) string {
	if secret := w.leak(a.Answer, a.Call); secret != "" {
		return "showed " + secret
	}
	// Storing a new row under a UUID that is in use fails, which tells only what the caller knew.
	const uniqueViolation = "23505"
	if a.Failure != uniqueViolation && marks.ReplaceAllString(a.Answer, "") != marks.ReplaceAllString(a.IfAbsent, "") {
		return "told hidden from absent: " + a.Answer + " against " + a.IfAbsent
	}
	for _, change := range a.Changes {
		table, row, _ := strings.Cut(change[1:], " ")
		if change[0] == '-' && !w.isOutsiders(row) {
			return "changed " + change
		}
		for name, value := range gjson.Parse(row).Map() {
			// Bytes that the caller passed in and stored again are no trespass. An id is.
			isBytes := strings.HasPrefix(value.Str, `\x`)
			if change[0] == '+' && !isBytes && !slices.Contains(references, table+"."+name) && w.leak(value.Raw, "") != "" &&
				(value.Type != gjson.String || strings.HasSuffix(name, "id")) {
				return "wrote their id in " + name + " of " + change
			}
		}
	}
	return ""
}

func TestAnOutsiderSeesAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.rehearseAsOwner()
	outsiders := map[string]db.Scope{"a person": w.As("@eve").DB, "an agent": w.As("@eve/spy").DB, "nobody": w.DB.Anonymous()}

	d := w.newDrawer(true)
	for _, f := range d.functions {
		if exceptions[f.Name] != "" {
			continue
		}
		for who, scope := range outsiders {
			for _, a := range w.attempts(scope, d.calls(f)) {
				if how := w.trespass(a); how != "" {
					t.Errorf("as %s, %.400s %.400s", who, a.Call, how)
					break
				}
			}
		}
	}

	w.SQL(`UPDATE accounts SET is_admin = true WHERE handle = 'eve'`) // which gives no right to read
	for _, table := range collect[struct{ Name, First, Readable string }](w, `
		SELECT c.oid::regclass::text, (SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = c.oid AND attnum = 1),
		       (SELECT coalesce(string_agg(quote_ident(attname), ', '), '*') FROM pg_attribute
		        WHERE attrelid = c.oid AND attnum > 0 AND has_column_privilege('parley_serve', c.oid, attnum, 'SELECT'))
		FROM `+ourRelations) {
		for who, scope := range outsiders {
			rows, err := db.Value[string](t.Context(), scope, `SELECT coalesce(json_agg(r)::text, '') FROM (SELECT `+table.Readable+` FROM `+table.Name+`) r`)
			if err != nil && !isDenied(err) || w.leak(rows, "") != "" || who == "nobody" && rows != "" {
				t.Errorf("as %s, %s gave %.300s (%v)", who, table.Name, rows, err)
			}
		}
		for _, write := range []string{"INSERT INTO @ DEFAULT VALUES", "UPDATE @ SET " + table.First + " = DEFAULT", "DELETE FROM @"} {
			write = strings.Replace(write, "@", table.Name, 1)
			if _, err := db.Rows[struct{}](t.Context(), outsiders["a person"], write); !isDenied(err) {
				t.Errorf("%s gave %v", write, err)
			}
		}
	}
}

func isDenied(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "42501"
}

// rehearseAsOwner shows that the drawn calls do bite when their owner makes them, and that trespass
// notices. It keeps those that add a table's first rows, so that newer tables have something to hide.
func (w *world) rehearseAsOwner() {
	ana, d := w.As("@ana").DB, w.newDrawer(false)
	filled := column(w.t, w.admin, `SELECT DISTINCT '+' || tab FROM probe.baseline`)
	var noticed, fillers []string
	for _, f := range d.functions {
		for _, a := range w.attempts(ana, d.calls(f)) {
			if w.trespass(a) != "" {
				noticed = append(noticed, f.Name)
			}
			if slices.ContainsFunc(a.Changes, func(change string) bool { return change[0] == '-' }) {
				continue
			}
			for _, change := range a.Changes {
				if table, _, _ := strings.Cut(change, " "); !slices.Contains(filled, table) {
					filled, fillers = append(filled, table), append(fillers, a.Call)
				}
			}
		}
	}
	if noticed = slices.Compact(noticed); len(noticed) < 25 || !slices.Contains(noticed, "reject") || !slices.Contains(noticed, "delivery_states") {
		w.t.Errorf("the drawn calls had a noticed effect only in %v", noticed)
	}
	for _, call := range slices.Compact(fillers) {
		apptest.Must(w.t, ana.Call(w.t.Context(), nil, call))
	}
	w.takeBaseline()
}

func TestATokenDecidesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	deciding := strings.Fields(`approve reject answer_request resume set_grant remove_grant set_rule set_project_rule grant_speakers set_block set_policy
		request_contact drop_contact_request remove_contact create_agent create_token revoke_connections shelve see
		create_agent_like rename_project hand_over_project close_project reopen_project set_admin
		mint_invite revoke_invite set_suspended list_accounts list_invites
		change_password remove_password add_passkey remove_passkey link_identity unlink_identity replace_recovery_codes
		allow_email begin_email verify_email remove_email end_browser_sessions empty_trash delete_agent delete_account note_key_saved
		set_muted set_notice_service test_notice_service`)
	choices := strings.Fields(`accounts parties passwords grants rules blocks contacts contact_requests projects project_members project_rules former_names seats invites`)

	coder, d := w.As("@ana/coder").DB, w.newDrawer(false)
	for _, f := range d.functions {
		for _, a := range w.attempts(coder, d.calls(f)) {
			if slices.Contains(deciding, f.Name) && !strings.HasPrefix(a.Answer, "Only a person") {
				t.Errorf("%.300s answered a token with %q", a.Call, a.Answer)
				break
			}
			for _, change := range a.Changes {
				table, row, _ := strings.Cut(change[1:], " ")
				answers := table == "review_queue" || table == "pauses" || gjson.Get(row, "folder").Str == "requests"
				if slices.Contains(choices, table) || change[0] == '-' && answers {
					t.Errorf("with a token, %.300s changed %.300s", a.Call, change)
				}
			}
		}
	}

	// Nor does an agent read what is its owner's alone.
	for _, table := range strings.Fields(`accounts credentials passkeys contacts blocks grants rules project_rules activity review_queue contact_requests pauses notice_services`) {
		count, err := db.Value[int](t.Context(), coder, `SELECT count(*) FROM `+table)
		if apptest.Must(t, err); count > 0 {
			t.Errorf("an agent reads %d rows of %s", count, table)
		}
	}
}
