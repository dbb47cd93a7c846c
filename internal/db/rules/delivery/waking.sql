-- Why a copy wakes its agent is decided when it is stored, or when it returns to the inbox.

-- News that comes with no message of its own still has to reach an agent. The message that it is
-- about goes to the end of the agent's inbox, unread, with p_wake as the reason: review, task,
-- resumed, declined, dismissed, or one of a task's own in tasks/. An agent that cannot read that message hears nothing.
CREATE FUNCTION parley_private.return_to_inbox(p_message uuid, p_agent bigint, p_session integer, p_wake text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO copies AS c (message_id, thread_id, party_id, account_id, position, session, outgoing, unread, folder, delivered_at, wake, returns)
  SELECT m.id, m.thread_id, p.id, p.account_id, next_position(p.id), p_session, false, true, 'inbox', held.since, p_wake, 1
  FROM messages m, parties p, LATERAL (SELECT coalesce(
    (SELECT max(delivered_at) FROM copies WHERE message_id = p_message AND party_id = p_agent AND folder <> 'requests'),
    CASE WHEN m.state = 'sent' AND takes_part(m.project_id, p_agent) THEN coalesce(m.approved_at, m.sent_at) END) AS since OFFSET 0) held
  WHERE m.id = p_message AND p.id = p_agent AND p.kind = 'agent' AND is_kept(held.since)
  ON CONFLICT (message_id, party_id, outgoing) DO UPDATE SET
    -- An agent may have written to a sibling session as well, which must still get the message.
    session = CASE WHEN c.unread AND p_wake IN ('review', 'declined', 'failed') THEN c.session ELSE p_session END,
    position = excluded.position, claimed = false, unread = true, read_at = NULL, folder = 'inbox',
    wake = p_wake, wake_except = NULL, returns = c.returns + 1;
  PERFORM changed(p_agent);
END $$;

-- Why a copy wakes one session of its agent, or null. Long polls, events and webhooks all ask this.
CREATE FUNCTION parley_api.wake_reason(p_wake text, p_wake_except integer, p_session integer) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_wake_except IS DISTINCT FROM p_session THEN p_wake END
$$;
