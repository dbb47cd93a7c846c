package ops_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/core/message"
	"parley/internal/core/search"
	"parley/internal/ops/purge"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
	"parley/internal/testkit/s3test"
)

func TestMain(m *testing.M) { pgtest.Main(m, s3test.Stop) }

const day = 24 * time.Hour

// In team, @ana/drafter's mail to @ben is held for review, and @cyd's to an agent waits in requests.
const team = `{
	"people": [
		{"handle": "ana", "email": "ana@acme.example", "admin": true, "password": false, "agents": [{"handle": "coder"}, {"handle": "drafter"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "scout"}]}],
	"contacts": [["@ana", "@ben"], ["@ben", "@cyd"]],
	"grants": [{"agent": "@ana/coder", "to": "@ben"}, {"agent": "@ana/drafter", "to": "@ben", "review": true}, {"agent": "@ben/reviewer", "to": "@ana"}],
	"rules": [{"by": "@ben", "from": "@ana", "mode": "always"}, {"by": "@ana", "from": "@ben", "mode": "always"}],
	"projects": [{"owner": "@ben", "handle": "launch", "members": ["@ana"], "seats": [{"agent": "@ana/coder", "role": "speak"}]},
	             {"owner": "@ana", "handle": "launch"}]}`

var must = apptest.Must

type world struct {
	*apptest.App
	t *testing.T
}

func start(t *testing.T, options ...apptest.Option) world {
	t.Parallel()
	return world{apptest.Start(t, team, options...), t}
}

func column(t *testing.T, jobs *pgxpool.Pool, sql string, args ...any) []string {
	t.Helper()
	rows, _ := jobs.Query(t.Context(), sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return values
}

const ourTables = `pg_class c WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r'`

// pass lets time go by, by moving every stored time back. The server has been watching the clock meanwhile.
func (w world) pass(d time.Duration) {
	for _, update := range column(w.t, w.Store.Jobs, `
		SELECT format('UPDATE %s SET %s', attrelid::regclass, string_agg(format('%I = %1$I - $1::interval', attname), ', '))
		FROM pg_attribute WHERE atttypid = 'timestamptz'::regtype AND attgenerated = '' AND attrelid IN (SELECT oid FROM `+ourTables+` AND relname <> 'clock')
		GROUP BY attrelid`) {
		w.SQL(update, d)
	}
}

// tablesWith names each table in which any of these values appears, in any column.
func (w world) tablesWith(values ...any) (found []string) {
	var texts []string
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	for _, table := range column(w.t, w.Store.Jobs, `SELECT relname::text FROM `+ourTables+` ORDER BY 1`) {
		if w.Count(table+` r WHERE r::text ~ $1`, strings.Join(texts, "|")) > 0 {
			found = append(found, table)
		}
	}
	return found
}

func (w world) purge() purge.Removed {
	w.t.Helper()
	removed, err := purge.Run(w.t.Context(), w.Store.Jobs)
	must(w.t, err)
	return removed
}

func (w world) write(from, body string, to ...string) message.Receipt {
	w.t.Helper()
	return w.Send(from, message.Draft{To: to, Subject: "About " + body, Body: body})
}

// read gives the bodies of what a reader sees of a thread, or nothing if it is hidden.
func (w world) read(reader string, thread uuid.UUID) string {
	w.t.Helper()
	page, err := message.ReadThread(w.t.Context(), w.As(reader), message.ThreadQuery{Thread: thread, Size: message.Size{Messages: 500}, WithOpening: true})
	if err != nil && !strings.Contains(err.Error(), "no such thread") {
		w.t.Fatal(err)
	}
	return bodies(page.Messages)
}

func bodies(messages []message.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Body)
	}
	return strings.Join(all, " ")
}

func (w world) find(reader, word string) string {
	w.t.Helper()
	words, err := search.ParseQuery(word)
	must(w.t, err)
	page, err := w.Relay.Search(w.t.Context(), w.As(reader), message.SearchQuery{Words: words, Size: message.Size{Messages: 50}})
	must(w.t, err)
	return bodies(page.Messages)
}

func (w world) post(person, path string, status int, fields ...string) string {
	w.t.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Set(pair[0], pair[1])
	}
	got := w.Post(person, path, form)
	if got.Status != status {
		w.t.Fatalf("%s: status %d, want %d: %s", path, got.Status, status, got.Body)
	}
	return got.Body
}

func (w world) page(person, path string) string {
	w.t.Helper()
	got := w.Get(person, path)
	if got.Status != http.StatusOK {
		w.t.Fatalf("%s as %s: status %d", path, person, got.Status)
	}
	return got.Body
}

func (w world) works(token string) bool {
	return w.CallWith(token, "whoami", apptest.Args{}).Status == http.StatusOK
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func says(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in: %.600s", want, text)
	}
}

func failsSaying(t *testing.T, err error, want string) {
	t.Helper()
	says(t, fmt.Sprint(err), want)
}

var notes = []message.Upload{{Name: "notes.txt", Data: []byte("attached words")}}
