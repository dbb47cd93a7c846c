package message

import (
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/cursor"
	"parley/internal/refusal"
)

// MaxThreadUnread is where counting one thread's unread messages stops.
const MaxThreadUnread = 100

// everyShelf is where an agent's threads are, because its owner's filing is not its own.
var everyShelf = []string{"inbox", "archive", "trash"}

// ListQuery selects threads, most recently active first.
type ListQuery struct {
	// Project lists every thread of a project. Without it, the list is the caller's own threads,
	// and for a person also their agents'.
	Project string
	// For a person: Party keeps to the threads of one address in their account, and Shelf to those
	// filed in inbox, archive or trash. The shelf "sent" is the threads that they have written in.
	Party, Shelf string

	After string // a cursor
	Limit int
}

// Summary is one line of a list of threads.
type Summary struct {
	Thread
	ActiveAt time.Time
	// Unread counts the caller's own mail. For a person, New counts the rest that is past their bookmark.
	Unread, New int
	// Subject, and Heading, the message that it comes from, are set for a person.
	Subject string
	Heading Message
	// Last is the latest message that the caller may read and has not trashed. It carries the thread's subject.
	Last Message
}

// Cursor continues the list after this thread.
func (s Summary) Cursor() string { return cursor.Moment(s.ActiveAt, s.ID) }

// ThreadList is part of a list of threads.
type ThreadList struct {
	Threads []Summary
	Cursor  string
	More    bool
}

// Each of the listed parties gives its latest threads from an index. Where several of an account's
// parties share a thread, the most recently active stands for it, on its shelf.
const selectThreads = `
	WITH listed AS MATERIALIZED (
		SELECT p.* FROM unnest($3::bigint[]) party, unnest($4::text[]) wanted_shelf,
		LATERAL (SELECT thread_id, active_at, last_message_id FROM participants p
		         WHERE party_id = party AND shelf = wanted_shelf AND (active_at, thread_id) < ($5, $6)
		           AND NOT (trashed AND $1::bigint <> $2::bigint) AND (has_posted OR NOT $7)
		           AND (cardinality($3) = 1 OR NOT EXISTS (
		             SELECT FROM participants o WHERE o.thread_id = p.thread_id
		             AND (o.party_id = ANY ($3) AND (o.active_at, o.party_id) > (p.active_at, p.party_id)) IS TRUE OFFSET 0))
		         ORDER BY active_at DESC, thread_id DESC LIMIT $8) p
		ORDER BY active_at DESC, thread_id DESC LIMIT $8)
	SELECT ` + threadColumns + `, l.active_at,
	       coalesce((SELECT id FROM (SELECT l.last_message_id) m(id) WHERE ` + notInMyTrash + `),
	                (SELECT id FROM messages m WHERE thread_id = t.id AND ` + notInMyTrash + ` ORDER BY seq DESC LIMIT 1)),
	       (SELECT count(*) FROM (SELECT FROM copies WHERE party_id = $1 AND thread_id = t.id AND unread LIMIT $9) counted),
	       CASE WHEN $1 = $2 THEN (SELECT count(*) FROM (SELECT FROM past_bookmark($1, t.id) LIMIT $9) counted) ELSE 0 END
	FROM listed l, LATERAL (SELECT id, opening_id, project_id, addresses, paused, stopped_agents FROM threads WHERE id = l.thread_id OFFSET 0) t
	ORDER BY l.active_at DESC, t.id DESC`

// ListThreads returns a page of the caller's threads.
func ListThreads(ctx context.Context, me *caller.Caller, q ListQuery) (list ThreadList, err error) {
	beforeTime, beforeID, err := cursor.ParseMoment(q.After)
	if err != nil {
		return list, err
	}
	parties, err := listedParties(ctx, me, q)
	if err != nil {
		return list, err
	}
	shelves := []string{q.Shelf}
	if q.Shelf == "" || q.Shelf == "sent" {
		shelves = []string{"inbox", "archive"}
	}
	if me.IsAgent() {
		shelves = everyShelf
	}
	rows, err := db.Rows[struct {
		Thread
		ActiveAt    time.Time
		LastID      uuid.UUID
		Unread, New int
	}](ctx, me.DB, selectThreads, me.Party, me.Account, parties, shelves, beforeTime, beforeID, q.Shelf == "sent", q.Limit+1, MaxThreadUnread)
	if err != nil {
		return list, err
	}
	list = ThreadList{Cursor: q.After, More: len(rows) > q.Limit}
	rows = rows[:min(len(rows), q.Limit)]

	lastIDs := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		lastIDs[i] = row.LastID
		list.Cursor = Summary{Thread: row.Thread, ActiveAt: row.ActiveAt}.Cursor()
	}
	latest, err := GetAll(ctx, me, lastIDs)
	for _, last := range latest {
		row := rows[last.position-1]
		list.Threads = append(list.Threads, Summary{Thread: row.Thread, ActiveAt: row.ActiveAt.UTC(), Unread: row.Unread, New: row.New, Last: last})
	}
	if err != nil || me.IsAgent() {
		return list, err
	}
	return list, list.addSubjects(ctx, me)
}

func (l ThreadList) addSubjects(ctx context.Context, me *caller.Caller) error {
	samples := map[uuid.UUID]Message{}
	for _, s := range l.Threads {
		samples[s.Opening] = s.Last
	}
	headings, err := threadHeadings(ctx, me, samples)
	for i, s := range l.Threads {
		l.Threads[i].Subject, l.Threads[i].Heading = headings[s.ID].Subject, headings[s.ID]
	}
	return err
}

func listedParties(ctx context.Context, me *caller.Caller, q ListQuery) ([]int64, error) {
	switch {
	case q.Project != "":
		project, err := ProjectID(ctx, me, q.Project)
		return []int64{project}, err
	case me.IsAgent() || q.Shelf == "sent" && q.Party == "":
		return []int64{me.Party}, nil
	}
	if q.Party == "" {
		return db.Value[[]int64](ctx, me.DB, `SELECT my_parties()`) // deleted agents' mail stays with their owner
	}
	parties, err := db.Value[[]int64](ctx, me.DB, `SELECT ARRAY(SELECT id FROM parties WHERE account_id = $1 AND address = $2)`, me.Account, q.Party)
	if err == nil && len(parties) == 0 {
		err = refusal.NoSuch("agent")
	}
	return parties, err
}

// ProjectID finds one of the caller's projects by its name as typed.
func ProjectID(ctx context.Context, me *caller.Caller, typed string) (int64, error) {
	name, err := ProjectName(me, typed)
	if err != nil {
		return 0, err
	}
	project, err := db.One[struct{ ID int64 }](ctx, me.DB, "project", `SELECT id FROM project_at($1) id WHERE id IS NOT NULL`, name)
	return project.ID, err
}
