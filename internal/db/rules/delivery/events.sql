-- The events that wake a session, for polls and webhooks alike. They are read from the inbox, so it
-- does not matter how a message got there, and nothing in requests is among them.

-- A task's opening message comes back to the inbox when the task changes, and is then a new event.
CREATE FUNCTION parley_private.events_after(p_agent bigint, p_session integer, p_position bigint, p_limit integer, p_told uuid[])
RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'head', (SELECT position FROM mailboxes WHERE party_id = p_agent),
    'unread', (SELECT count(*) FROM (SELECT FROM copies WHERE party_id = p_agent AND folder = 'inbox' AND unread
                                     AND (session IS NULL OR session = p_session) LIMIT 100) mail),
    'events', (SELECT json_agg(e ORDER BY e.position) FROM (
      SELECT m.event AS id, c.position, c.message_id AS message, c.thread_id AS thread
      FROM copies c, LATERAL (
        SELECT m.author_id, m.session, m.no_reply, m.approved_at IS NOT NULL OR m.state = 'rejected' AS is_reviewed, k.id IS NOT NULL AS has_moved,
               coalesce(encode(substr(sha256(uuid_send(k.id) || int4send(k.last_step)), 1, 16), 'hex')::uuid, m.id) AS event
        FROM messages m LEFT JOIN tasks k ON k.id = m.id AND k.last_step > 0 WHERE m.id = c.message_id OFFSET 0) m
      WHERE c.party_id = p_agent AND c.folder = 'inbox' AND c.unread AND c.position > p_position
        AND (c.session IS NULL OR c.session = p_session) AND m.event <> ALL (p_told)
        AND (m.has_moved OR m.author_id = p_agent AND m.is_reviewed
             OR NOT m.no_reply AND (m.author_id, m.session) IS DISTINCT FROM (p_agent, p_session))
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
