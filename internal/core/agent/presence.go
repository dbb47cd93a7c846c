package agent

import (
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/plaintext"
	"parley/internal/refusal"
)

const maxStatusChars = 200

// Session is one running copy of an agent. Only its own account learns more than Number and LastSeen.
type Session struct {
	Agent        string
	Number       int32
	Name, Status string
	LastSeen     time.Time
	// Present is false once it has been away so long that its mail goes to its siblings, or it is signed out.
	Present *bool
}

func statusField(number int32) string { return "session status " + strconv.Itoa(int(number)) }

// SetStatus replaces the status line of one of the calling agent's sessions.
func SetStatus(ctx context.Context, me *caller.Caller, number int32, status string) (Session, error) {
	status, err := plaintext.Line("status", status, maxStatusChars)
	if err != nil {
		return Session{}, err
	}
	if err := me.DB.Call(ctx, nil, "set_status($1, $2)", number, me.SealText(me.Party, statusField(number), status)); err != nil {
		return Session{}, err
	}
	return OwnSession(ctx, me, number)
}

// OwnSession returns one of the calling agent's sessions.
func OwnSession(ctx context.Context, me *caller.Caller, number int32) (Session, error) {
	sessions, err := loadSessions(ctx, me, everySession+`p.id = $1 AND s.number = $2`, me.Party, number)
	if err != nil {
		return Session{}, err
	} else if len(sessions) == 0 {
		return Session{}, refusal.NoSuch("session")
	}
	return sessions[0], nil
}

// ListSessions returns the most recently seen sessions of one of the account's agents, or with no
// agent named, of them all.
func ListSessions(ctx context.Context, me *caller.Caller, agent string, limit int) ([]Session, error) {
	return loadSessions(ctx, me, everySession+`p.account_id = $1 AND $2 IN ('', p.address) ORDER BY s.last_seen_at DESC LIMIT $3`, me.Account, agent, limit)
}

// LatestSessions returns the few most recently seen sessions of each of some of the account's agents.
func LatestSessions(ctx context.Context, me *caller.Caller, agents []int64, each int) ([]Session, error) {
	return loadSessions(ctx, me, `parties p, LATERAL (SELECT * FROM sessions WHERE agent_id = p.id ORDER BY last_seen_at DESC LIMIT $2) s
		WHERE p.id = ANY ($1) ORDER BY s.last_seen_at DESC`, agents, each)
}

const everySession = `parties p JOIN sessions s ON s.agent_id = p.id WHERE `

func loadSessions(ctx context.Context, me *caller.Caller, from string, args ...any) ([]Session, error) {
	rows, err := db.Rows[struct {
		AgentID                        int64
		Agent                          string
		Number                         int32
		Hash, SealedName, SealedStatus []byte
		LastSeen                       time.Time
		Present                        bool
	}](ctx, me.DB, `
		SELECT *, is_own_session_present(id, number) FROM (
			SELECT p.id, p.address, s.number, s.name_hash, s.sealed_name, s.sealed_status, s.last_seen_at
			FROM `+from+`) listed`, args...)
	if err != nil {
		return nil, err
	}
	sessions := make([]Session, len(rows))
	for i, row := range rows {
		s := Session{Agent: row.Agent, Number: row.Number, LastSeen: row.LastSeen, Present: new(row.Present)}
		if s.Name, err = me.OpenText(row.AgentID, sessionNameField+string(row.Hash), row.SealedName); err != nil {
			return nil, err
		}
		if s.Status, err = me.OpenText(row.AgentID, statusField(row.Number), row.SealedStatus); err != nil {
			return nil, err
		}
		sessions[i] = s
	}
	return sessions, nil
}

// SessionsSeen returns the latest sessions of other accounts' agents, among the first limit entries
// of the caller's directory that match query.
func SessionsSeen(ctx context.Context, me *caller.Caller, query string, limit int) ([]Session, error) {
	return db.Rows[Session](ctx, me.DB, `SELECT agent, session, '', '', seen, NULL::boolean FROM sessions_seen($1, $2)`, query, limit)
}

// Claim is an unread message that one session has taken.
type Claim struct {
	Session         int32
	Message, Thread uuid.UUID
	Author          string
}

// Claims lists the first few claims of each of an agent's given sessions.
func Claims(ctx context.Context, me *caller.Caller, agent string, sessions []int32, each int) ([]Claim, error) {
	return db.Rows[Claim](ctx, me.DB, `
		SELECT number, c.message_id, c.thread_id, (SELECT author FROM messages WHERE id = c.message_id)
		FROM unnest($3::integer[]) number, LATERAL (
			SELECT message_id, thread_id FROM copies
			WHERE party_id = (SELECT id FROM parties WHERE account_id = $1 AND address = $2) AND unread AND session = number AND claimed
			LIMIT $4) c`, me.Account, agent, sessions, each)
}
