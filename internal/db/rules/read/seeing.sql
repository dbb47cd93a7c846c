-- What a person has read. Mail to them is unread until their own copy is marked, and the badge, the
-- rows and the sender's receipt all come from that copy. For what they only look on at, such as
-- their agents' mail, they have a bookmark in each thread, which no count of unread mail uses.

-- Notes that the person has been shown these messages. With p_moves_bookmark, they have got that far.
CREATE FUNCTION parley_api.see(p_messages uuid[], p_moves_bookmark boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  IF NOT EXISTS (SELECT FROM readable_messages WHERE id = ANY (p_messages)) THEN
    PERFORM refuse_not_found('message');
  END IF;
  INSERT INTO thread_views AS v (account_id, thread_id, seen_seq)
  SELECT me.account, thread_id, max(seq) FROM readable_messages WHERE id = ANY (p_messages) AND p_moves_bookmark
  GROUP BY thread_id ORDER BY thread_id
  ON CONFLICT (account_id, thread_id) DO UPDATE SET seen_seq = excluded.seen_seq WHERE v.seen_seq < excluded.seen_seq;
  IF mark_read(me.party, p_messages) IS NOT NULL OR FOUND THEN
    PERFORM changed(me.account);
  END IF;
END $$;

-- The person says that they have done with all of a thread, as far as the last message that they knew of.
CREATE FUNCTION parley_api.see_thread(p_thread uuid, p_last_seq bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  PERFORM see(ARRAY(
    (SELECT id FROM readable_messages WHERE thread_id = p_thread AND seq <= p_last_seq ORDER BY seq DESC LIMIT 1)
    UNION ALL SELECT message_id FROM copies WHERE party_id = me.party AND thread_id = p_thread AND unread
              AND (SELECT seq FROM messages WHERE id = message_id) <= p_last_seq), true);
END $$;

-- The messages past a person's bookmark that are news to them, under their own row policies.
CREATE FUNCTION parley_api.past_bookmark(p_person bigint, p_thread uuid) RETURNS TABLE (id uuid, seq bigint) LANGUAGE sql STABLE AS $$
  SELECT m.id, m.seq FROM messages m
  WHERE m.thread_id = p_thread AND m.author_id <> p_person
    AND m.seq > coalesce((SELECT seen_seq FROM thread_views WHERE account_id = p_person AND thread_id = p_thread), 0)
    AND NOT EXISTS (SELECT FROM copies WHERE message_id = m.id AND (party_id = p_person AND folder <> 'requests') IS TRUE OFFSET 0)
$$;

-- The badge: a person's unread mail in the threads of their inbox. It steps from thread to thread,
-- newest first, so a pile of unread mail in the archive costs one look for each thread.
CREATE FUNCTION parley_api.unread_in_inbox(p_person bigint, p_most integer) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH RECURSIVE with_unread(id) AS (
      (SELECT thread_id FROM copies WHERE party_id = p_person AND unread ORDER BY thread_id DESC LIMIT 1)
      UNION ALL SELECT (SELECT thread_id FROM copies WHERE party_id = p_person AND unread AND thread_id < t.id ORDER BY thread_id DESC LIMIT 1)
                FROM with_unread t WHERE t.id IS NOT NULL)
    SELECT count(*) FROM (
      SELECT FROM with_unread t, LATERAL (SELECT FROM copies WHERE party_id = p_person AND thread_id = t.id AND unread OFFSET 0) c
      WHERE EXISTS (SELECT FROM participants WHERE thread_id = t.id AND (account_id = p_person AND shelf = 'inbox') IS TRUE OFFSET 0)
      LIMIT p_most) counted);
END $$;

-- The thread of the caller's message with this retry key, for a page that never heard how its send ended.
CREATE FUNCTION parley_api.thread_sent_with(p_key_hash bytea) RETURNS uuid
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN (SELECT thread_id FROM messages WHERE key_hash = p_key_hash AND (author_id = me.party) IS TRUE);
END $$;
