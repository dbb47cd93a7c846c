package message

import "parley/internal/auth/caller"

// selection is a query for a list of messages. PostgreSQL sets up every part of a query each time
// that it runs, so an agent's leaves out what only a person is shown.
type selection struct{ forAgent, forPerson string }

func (s selection) sql(me *caller.Caller) string {
	if me.IsAgent() {
		return s.forAgent
	}
	return s.forPerson
}

// selectMessages makes the query that every list of messages uses. pick yields (id, position), and
// may use $1, the reader's party, $2, their account, and its own arguments from $4. Row policies
// drop what the reader may not see. The rows come in no order.
func selectMessages(pick string) selection {
	return selectWaking(`SELECT *, NULL::text FROM (` + pick + `) picked`)
}

// selectWaking is selectMessages for an inbox, where pick also yields why each message wakes the reader.
func selectWaking(pick string) selection {
	query := func(pending string) string {
		return `
	WITH page AS MATERIALIZED (
		SELECT picked.position, picked.wake, m.* FROM (` + pick + `) picked(id, position, wake),
		LATERAL (SELECT id, thread_id, opening_id, reply_to, task_id, project_id, sent_at, no_reply, author_id, author_account, author,
		                session, approved_at, edited, state, safety_score, safety_flags,
		                sealed_subject, sealed_body, sealed_files, sealed_reason, by_outside, ` + vaultOfMessage + ` AS vault
		         FROM messages WHERE id = picked.id OFFSET 0) m)
	SELECT m.position, coalesce(m.wake, ''), m.id, m.thread_id, m.reply_to,
	       CASE WHEN m.project_id IS NULL THEN ''
	            ELSE coalesce((SELECT project_names(ARRAY(SELECT project_id FROM page))) ->> m.project_id::text, '') END,
	       m.sent_at, m.no_reply, m.author, coalesce(m.session, 0), m.approved_at IS NOT NULL, m.edited, m.by_outside,
	       (SELECT relations(ARRAY(SELECT author_account FROM page))) ->> m.author_account::text,
	       m.state, m.safety_score, m.safety_flags, m.task_id,
	       CASE WHEN m.author_account = $2 THEN
	         (SELECT delivery_states(ARRAY(SELECT id FROM page WHERE author_account = $2))) -> m.id::text END,
	       ` + pending + `,
	       m.vault, (SELECT wrapped FROM message_keys WHERE vault_id = m.vault AND message_id = m.id),
	       m.sealed_subject, m.sealed_files, m.sealed_reason, ` + bodyInBudget + `,
	       m.opening_id, coalesce(opening.author, ''), coalesce(opening.vault, 0), opening.sealed_subject,
	       CASE WHEN opening.vault IS NOT NULL THEN
	         (SELECT wrapped FROM message_keys WHERE vault_id = opening.vault AND message_id = m.opening_id) END
	FROM page m
	LEFT JOIN LATERAL (
		SELECT author, sealed_subject, ` + vaultOfMessage + ` AS vault
		FROM messages WHERE id = m.opening_id AND m.id <> m.opening_id AND m.sealed_subject IS NULL AND sealed_subject IS NOT NULL
		OFFSET 0) opening ON true
	WHERE $1::bigint IS NOT NULL` // which gives $1 its type if nothing else uses it
	}
	return selection{forAgent: query(`NULL::text[]`), forPerson: query(pendingForPerson)}
}

const (
	vaultOfMessage = `CASE WHEN state = 'sent' THEN coalesce(project_id, $2) ELSE $2 END`

	pendingForPerson = `ARRAY(
		SELECT CASE WHEN folder = 'requests' THEN address_of(party_id) ELSE 'unread' END FROM copies
		WHERE message_id = m.id AND (folder = 'requests' OR unread AND party_id = $1) IS TRUE)`

	// Bodies past the byte budget in $3 stay in the database, unless fetching one costs less than adding them up.
	bodyInBudget = `CASE WHEN octet_length(m.sealed_body) <= $3::bigint / 8
		OR (SELECT sum(octet_length(sealed_body)) > $3 FROM page WHERE position < m.position) IS NOT TRUE THEN m.sealed_body END`
)
