package agent

import (
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
)

// Each of a session's other names costs its hook a long poll.
const maxOtherNames = 4

// NoteUse records that a model passed a session of its own, under the header of another.
func (s *Sessions) NoteUse(ctx context.Context, me *caller.Caller, number int32, name, header string) error {
	key := sessionKey{connection: me.Connection, name: name, under: header}
	if noted, ok := s.opened.Get(key); ok && noted.number == number && time.Since(noted.at) < presenceInterval {
		return nil
	}
	// The header was not needed for this call, so a bad one is no reason to refuse it.
	under, badHeader := address.SessionFromHeader(header)
	if name, _ = address.SessionName(name); badHeader == nil && name != under {
		if err := me.DB.Call(ctx, nil, "use_session_under($1, $2)", number, SessionHash(me, me.Address, under)); err != nil {
			return err
		}
	}
	s.opened.Add(key, openedSession{number, time.Now()})
	return nil
}

// OtherNames lists the sessions that were used under this one's header in the past week, latest first.
// It leaves out one whose mail has lain unread for ten minutes since, because waiting for a session
// keeps it present, and so would keep that mail from its siblings for good.
func OtherNames(ctx context.Context, me *caller.Caller, name string) (names []string, err error) {
	sessions, err := loadSessions(ctx, me, everySession+`p.id = $1 AND s.used_under = $2 AND s.used_under_at > now() - interval '7 days'
		AND NOT EXISTS (SELECT FROM copies WHERE party_id = p.id AND unread AND session = s.number
		                AND to_timestamp(position / 1e6) BETWEEN s.used_under_at AND now() - interval '10 minutes' OFFSET 0)
		ORDER BY s.used_under_at DESC LIMIT $3`, me.Party, SessionHash(me, me.Address, name), maxOtherNames)
	for _, session := range sessions {
		names = append(names, session.Name)
	}
	return names, err
}
