package db_test

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/ops/indexing"
	"parley/internal/testkit/apptest"
)

// @eve is the outsider. She has nothing to do with the others, who have some of everything.
const worldCast = `{
	"people": [
		{"handle": "ana", "email": "ana@acme.example", "admin": true, "agents": [{"handle": "coder"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "scout"}]},
		{"handle": "eve", "password": false, "agents": [{"handle": "spy"}]}],
	"contacts": [["@ana", "@ben"]],
	"grants": [{"agent": "@ana/coder", "to": "@ben", "review": true}, {"agent": "@cyd/scout", "to": "@ana"}, {"agent": "@ben/reviewer", "to": "ana/launch"}],
	"rules": [{"by": "@ben", "from": "@ana", "mode": "always"}, {"by": "@ana", "from": "ana/launch", "mode": "always"}],
	"blocks": [{"by": "@ben", "who": "@cyd"}],
	"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben"], "seats": [{"agent": "@ana/coder"}, {"agent": "@ben/reviewer"}]},
	             {"owner": "@eve", "handle": "lair"}]}`

// probe.attempt runs a call under the serving role, reports what it returned and which rows it
// changed, and undoes it.
const probeSchema = `
	CREATE SCHEMA probe;
	DO $$ BEGIN EXECUTE (
		SELECT 'CREATE VIEW probe.rows AS ' ||
		       string_agg(format('SELECT %L::text AS tab, to_jsonb(r)::text AS content FROM %s r', relname, oid::regclass), ' UNION ALL ')
		FROM pg_class WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r'
		AND relname NOT IN ('nodes', 'clock') /* which the server updates by itself */); END $$;
	CREATE TABLE probe.baseline AS TABLE probe.rows;
	CREATE FUNCTION probe.changes() RETURNS text[] LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
		RETURN ARRAY(SELECT CASE WHEN sum(side) > 0 THEN '+' ELSE '-' END || tab || ' ' || content
		             FROM (SELECT 1 AS side, * FROM probe.rows UNION ALL SELECT -1, * FROM probe.baseline) sides
		             GROUP BY tab, content HAVING sum(side) <> 0);
	END $$;
	CREATE FUNCTION probe.attempt(call text, OUT failure text, OUT answer text, OUT changes text[]) LANGUAGE plpgsql AS $$ BEGIN
		EXECUTE format('SELECT string_agg(r::text, '' '') FROM (SELECT %s) r', call) INTO answer;
		IF pg_current_xact_id_if_assigned() IS NOT NULL THEN changes := probe.changes(); END IF;
		RAISE SQLSTATE 'UNDO0';
	EXCEPTION WHEN SQLSTATE 'UNDO0' THEN failure := ''; WHEN OTHERS THEN failure := SQLSTATE; answer := SQLERRM;
	END $$;
	GRANT USAGE ON SCHEMA probe TO PUBLIC`

type world struct {
	*apptest.App
	t     *testing.T
	admin *pgx.Conn
	// outsiderIDs are those of @eve, her agent and her projects. A row that has none is the others'.
	outsiderIDs []string
	// secrets are the ids, hashes and ciphertexts that occur only in the others' rows.
	secrets map[string]bool
}

func newWorld(t *testing.T) *world {
	app := apptest.Start(t, worldCast)
	ctx, ana := t.Context(), app.As("@ana")
	files := []message.Upload{{Name: "notes.txt", Data: []byte("notes")}}
	first := app.Send("@ben", message.Draft{To: []string{"@ana", "@ana/coder"}, Subject: "Plan", Body: "delivered", Uploads: files, Key: "k"})
	app.Send("@ana/coder#api", message.Draft{Thread: first.Thread, Body: "held"})
	app.Send("@ana/coder", message.Draft{To: []string{"@cyd"}, Body: "held for access", RequestAccess: true})
	app.Send("@cyd/scout", message.Draft{To: []string{"@ana/coder"}, Body: "in requests"})
	posted := app.Send("@ana/coder", message.Draft{Project: "ana/launch", Body: "posted for @ben/reviewer"})
	apptest.Must(t, ana.DB.Call(ctx, nil, "mark(ARRAY[$1::uuid], 'pinned', NULL)", posted.ID))
	app.Upload("@ana/coder", "unsent.txt", []byte("unsent"))
	app.Send("@eve/spy", message.Draft{To: []string{"@eve"}, Body: "her own"})
	apptest.Must(t, indexing.Pack(ctx, app.Store.Jobs, ana.Account, 2))
	apptest.Must(t, message.See(ctx, ana, first.ID))
	_, err := contact.Request(ctx, app.As("@cyd"), "@ana")
	apptest.Must(t, err)
	apptest.Must(t, ana.DB.Call(ctx, nil, `mint_invite('\x01', 'invite_abcd', NULL)`))
	// Closed agents keep the outsider from doing what any stranger may: leaving a request.
	apptest.Must(t, agent.SetPolicy(ctx, ana, "@ana/coder", "closed"))
	app.SQL(`UPDATE parties SET policy = 'closed' WHERE policy IS NOT NULL`)
	app.SQL(`UPDATE activity SET is_news = true`)
	app.SQL(`UPDATE threads SET paused = true WHERE id = $1`, first.Thread)
	app.SQL(`INSERT INTO pauses (thread_id, account_id) VALUES ($1, $2)`, first.Thread, ana.Account)
	app.As("@eve")
	// With a fresh sign-in, the outsider's calls get past the check for one.
	app.SQL(`UPDATE credentials SET proved_at = now() WHERE party_id = account_id`)
	for _, call := range []string{
		`add_passkey('\xa1', 'localhost', sha256('a'), sha256('b'), sha256('c'), false, 0)`, `link_identity('https://id.example', '\xa2')`,
		`replace_recovery_codes(ARRAY['\xa3'::bytea])`, `begin_email('\xa4', sha256('d'), 'acme.example')`, `begin_ceremony('\xa5', sha256('e'), 'home')`,
		`set_notice_service('ntfy', sha256('f'))`,
	} {
		apptest.Must(t, ana.DB.Call(ctx, nil, call))
	}

	w := &world{App: app, t: t, admin: connect(t, app.Store.AdminURL)}
	w.outsiderIDs = column(t, w.admin, `SELECT id::text FROM parley.parties WHERE address LIKE '@eve%'
		UNION SELECT id::text FROM parley.projects WHERE name LIKE 'eve/%'`)
	_, err = w.admin.Exec(ctx, probeSchema)
	apptest.Must(t, err)
	w.takeBaseline()
	return w
}

func (w *world) takeBaseline() {
	_, err := w.admin.Exec(w.t.Context(), `TRUNCATE probe.baseline; INSERT INTO probe.baseline TABLE probe.rows`)
	apptest.Must(w.t, err)
	w.secrets = map[string]bool{}
	for _, row := range column(w.t, w.admin, `SELECT content FROM probe.baseline`) {
		for _, mark := range marks.FindAllString(row, -1) {
			isSecret, seen := w.secrets[mark]
			w.secrets[mark] = (isSecret || !seen) && !w.isOutsiders(row)
		}
	}
}

// marks finds what cannot be guessed: UUIDs, the start of long byte strings, and random 63-bit ids.
var marks = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|x[0-9a-f]{30}|\b\d{17,19}\b`)

func (w *world) isOutsiders(row string) bool {
	return slices.ContainsFunc(w.outsiderIDs, func(id string) bool { return strings.Contains(row, id) })
}

// leak returns one of the others' secrets that is in text, unless the caller supplied it in given.
func (w *world) leak(text, given string) string {
	for _, mark := range marks.FindAllString(text, -1) {
		if w.secrets[mark] && !strings.Contains(given, mark) {
			return mark
		}
	}
	if len(text) < 20 {
		return ""
	}
	for mark, isSecret := range w.secrets {
		if isSecret && mark[0] == 'x' && !strings.Contains(given, mark) {
			if raw, _ := hex.DecodeString(mark[1:]); strings.Contains(text, base64.StdEncoding.EncodeToString(raw)) {
				return mark
			}
		}
	}
	return ""
}

// attempt is the outcome of one call.
type attempt struct {
	Call, Failure, Answer string
	Changes               []string // "+table {row}" or "-table {row}"; an update is one of each
	// IfAbsent is the answer when the others' UUIDs in the call are swapped for unused ones.
	IfAbsent string
}

// Real UUIDs start with the time, and so never with this.
const unusedPrefix = "ffff"

func (w *world) attempts(scope db.Scope, calls []string) []attempt {
	w.t.Helper()
	twins := make([]string, len(calls))
	for i, call := range calls {
		twins[i] = marks.ReplaceAllStringFunc(call, func(mark string) string {
			if w.secrets[mark] && strings.Contains(mark, "-") {
				return unusedPrefix + mark[len(unusedPrefix):]
			}
			return mark
		})
	}
	attempts, err := db.Rows[attempt](w.t.Context(), scope, `
		SELECT call, failure, coalesce(answer, ''), changes,
		       coalesce(CASE WHEN twin = call THEN answer ELSE (SELECT answer FROM probe.attempt(twin)) END, '')
		FROM unnest($1::text[], $2::text[]) u(call, twin), probe.attempt(call)`, calls, twins)
	apptest.Must(w.t, err)
	for _, a := range attempts {
		if strings.HasPrefix(a.Failure, "42") { // the class of syntax errors, unknown names and missing rights
			w.t.Fatalf("%s is broken SQL: %s", a.Call, a.Answer)
		}
	}
	return attempts
}
