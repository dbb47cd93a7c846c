-- A session that is woken reads one page. Mail that did not fit is an event again, once the session has
-- worked far enough for the first page to end later. One that reads nothing hears nothing more.

-- The position of the last message on the first page, or null if all unread mail fits. It may take the
-- page for shorter than check_inbox makes it, which costs one event too many and never one too few.
CREATE FUNCTION parley_private.first_page_end(p_agent bigint, p_session integer) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  page_messages constant integer := 20;
  page_bytes constant integer := 24000;
  label_bytes constant integer := 600;
BEGIN
  RETURN (
    SELECT nullif(max(position) FILTER (WHERE n = 1 OR n <= page_messages AND bytes <= page_bytes), max(position))
    FROM (SELECT c.position, row_number() OVER oldest_first AS n,
                 sum(label_bytes + (SELECT octet_length(sealed_body) FROM messages WHERE id = c.message_id)) OVER oldest_first AS bytes
          FROM (SELECT position, message_id FROM copies WHERE party_id = p_agent AND folder = 'inbox' AND unread
                AND (session IS NULL OR session = p_session) ORDER BY position LIMIT page_messages + 1) c
          WINDOW oldest_first AS (ORDER BY c.position)) page);
END $$;

-- What events_after gives, with the page_end to pass next time as p_page_end. If nothing is new, the first
-- message behind p_page_end may come again, under an id of its own and at the inbox's last position.
CREATE FUNCTION parley_private.next_events(p_agent bigint, p_session integer, p_position bigint, p_page_end bigint, p_limit integer, p_told uuid[])
RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  result jsonb := events_after(p_agent, p_session, p_position, p_limit, p_told);
  page_end bigint;
  unreached jsonb;
BEGIN
  IF result -> 'events' = 'null' AND p_page_end IS NULL THEN
    RETURN result;
  END IF;
  page_end := first_page_end(p_agent, p_session);
  IF result -> 'events' = 'null' AND (page_end <= p_page_end) IS NOT TRUE THEN
    unreached := events_after(p_agent, p_session, p_page_end, 1, '{}') -> 'events' -> 0;
  END IF;
  IF unreached IS NOT NULL THEN
    result := result || jsonb_build_object('events', jsonb_build_array(unreached || jsonb_build_object(
      'id', encode(substr(sha256(uuid_send((unreached ->> 'id')::uuid) || int8send(p_page_end)), 1, 16), 'hex')::uuid,
      'position', result -> 'head')));
  END IF;
  RETURN result || jsonb_build_object('page_end', page_end);
END $$;
