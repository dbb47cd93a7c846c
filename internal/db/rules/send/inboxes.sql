-- Places in an inbox. Each inbox hands them out under its row's lock, so they commit in order.

-- Sets aside a run of positions in each inbox, and returns the parties that have webhooks.
-- The index locks the rows in the order of their ids.
CREATE FUNCTION parley_private.reserve_positions(p_parties bigint[], p_places integer) RETURNS bigint[] LANGUAGE plpgsql STRICT AS $$
DECLARE
  hooked bigint[];
BEGIN
  WITH reserved AS (UPDATE mailboxes SET position = last_of_run(position, false, p_places) WHERE party_id = ANY (p_parties) RETURNING party_id, has_webhook)
  SELECT array_agg(party_id) INTO hooked FROM reserved WHERE has_webhook;
  RETURN hooked;
END $$;

CREATE FUNCTION parley_private.next_position(p_party bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nudge_webhooks(agent) FROM unnest(reserve_positions(ARRAY[p_party], 1)) agent;
  RETURN (SELECT position FROM mailboxes WHERE party_id = p_party);
END $$;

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
