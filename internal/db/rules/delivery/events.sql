-- The events that wake a session, for polls and webhooks alike. They are read from the inbox, so it
-- does not matter how a message got there, and nothing in requests is among them.

-- A message that comes back to the inbox with news is a new event each time.
CREATE FUNCTION parley_private.events_after(p_agent bigint, p_session integer, p_position bigint, p_limit integer, p_told uuid[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'head', (SELECT position FROM mailboxes WHERE party_id = p_agent),
    'unread', (SELECT count(*) FROM (SELECT FROM copies WHERE party_id = p_agent AND folder = 'inbox' AND unread
                                     AND (session IS NULL OR session = p_session) LIMIT 100) mail),
    'events', (SELECT json_agg(e ORDER BY e.position) FROM (
      SELECT event AS id, c.position, c.message_id AS message, c.thread_id AS thread, reason
      FROM copies c, wake_reason(c.wake, c.wake_except, p_session) reason,
      coalesce(encode(substr(sha256(uuid_send(c.message_id) || int4send(nullif(c.returns, 0))), 1, 16), 'hex')::uuid, c.message_id) event
      WHERE c.party_id = p_agent AND c.folder = 'inbox' AND c.unread AND c.position > p_position
        AND (c.session IS NULL OR c.session = p_session) AND reason IS NOT NULL AND event <> ALL (p_told)
      ORDER BY c.position LIMIT p_limit) e));
END $$;

-- Where to start for a client that has come as far as p_after (null: now) and wants nothing before p_floor.
CREATE FUNCTION parley_private.events_start(p_agent bigint, p_after bigint, p_floor bigint, OUT start bigint, OUT truncated boolean)
LANGUAGE sql STABLE AS $$
  SELECT least(position, greatest(coalesce(p_after, position), p_floor)), (least(position, p_floor) > p_after) IS TRUE
  FROM mailboxes WHERE party_id = p_agent
$$;

CREATE FUNCTION parley_api.poll_events(p_session integer, p_after bigint, p_floor bigint, p_limit integer, p_page_end bigint DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  PERFORM release_lapsed_of(me.party);
  RETURN (SELECT next_events(me.party, p_session, start, p_page_end, p_limit, '{}') || jsonb_build_object('truncated', truncated)
          FROM events_start(me.party, p_after, p_floor));
END $$;
