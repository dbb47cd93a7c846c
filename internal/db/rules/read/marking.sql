-- Marking and moving. Each party changes only its own copies, so nothing that an agent does takes
-- a message away from its owner.

CREATE FUNCTION parley_private.mark_read(p_party bigint, p_messages uuid[]) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
  marked uuid[];
  senders bigint[];
  wake text;
BEGIN
  WITH updated AS (
    UPDATE copies SET unread = false, read_at = now()
    WHERE message_id = ANY (p_messages) AND (party_id = p_party AND folder <> 'requests') IS TRUE
      AND NOT outgoing AND read_at IS NULL
    RETURNING message_id)
  SELECT array_agg(message_id), array_agg((SELECT author_account FROM messages WHERE id = message_id))
  INTO marked, senders FROM updated;
  IF marked IS NOT NULL THEN
    wake := changed(VARIADIC senders);
  END IF;
  RETURN marked;
END $$;

-- Gives each message to this session, or fails whole if a present sibling has one of them.
CREATE FUNCTION parley_private.claim(p_agent bigint, p_session integer, p_messages uuid[]) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
  c copies;
  taken uuid[];
BEGIN
  FOR c IN SELECT * FROM copies WHERE message_id = ANY (p_messages) AND (party_id = p_agent) IS TRUE AND NOT outgoing
           ORDER BY message_id FOR NO KEY UPDATE LOOP
    IF c.session <> p_session AND is_present(p_agent, c.session) THEN
      PERFORM refuse('claimed', format('Session %s has message %s.', c.session, c.message_id),
        'Leave it to that session. It is released once that session has been away for ten minutes.');
    END IF;
    UPDATE copies SET session = p_session, claimed = true WHERE message_id = c.message_id AND party_id = p_agent AND NOT outgoing;
    taken := taken || c.message_id;
  END LOOP;
  RETURN taken;
END $$;

-- The caller's messages that an id stands for. A thread leaves out what waits for a sibling session.
CREATE FUNCTION parley_private.messages_named(me caller, p_session integer, p_id uuid, p_unread_only boolean)
RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF EXISTS (SELECT FROM readable_messages WHERE id = p_id) THEN
    RETURN ARRAY[p_id];
  ELSIF NOT EXISTS (SELECT FROM joined_threads WHERE id = p_id) THEN
    PERFORM refuse_not_found(format('message or thread as %s', p_id));
  ELSIF p_unread_only THEN
    RETURN ARRAY(SELECT message_id FROM copies WHERE party_id = me.party AND thread_id = p_id AND unread
                 AND (session IS NULL OR session = p_session));
  END IF;
  RETURN ARRAY(SELECT m.id FROM messages m WHERE m.thread_id = p_id AND EXISTS (
    SELECT FROM copies c WHERE c.message_id = m.id AND c.party_id = me.party AND c.folder NOT IN ('requests', 'gone')
    AND (NOT c.unread OR c.session IS NULL OR c.session = p_session) OFFSET 0));
END $$;

-- Returns the ids that changed: messages, or threads for muted.
CREATE FUNCTION parley_api.mark(p_ids uuid[], p_as text, p_session integer) RETURNS uuid[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  named uuid[] := ARRAY(SELECT DISTINCT unnest(messages_named(me, p_session, id, p_as IN ('read', 'claimed', 'pinned', 'unpinned'))) FROM unnest(p_ids) id);
  marked uuid[];
BEGIN
  CASE p_as
    WHEN 'read' THEN
      marked := mark_read(me.party, named);
    WHEN 'claimed' THEN
      marked := claim(me.party, p_session, named);
    WHEN 'unread' THEN
      WITH updated AS (
        UPDATE copies SET read_at = NULL, unread = true, folder = 'inbox'
        WHERE message_id = ANY (named) AND (party_id = me.party AND folder <> 'requests') IS TRUE AND NOT outgoing AND NOT unread
        RETURNING message_id)
      SELECT array_agg(message_id) INTO marked FROM updated;
    WHEN 'muted' THEN
      WITH updated AS (
        UPDATE participants SET muted = true
        WHERE thread_id = ANY (p_ids || ARRAY(SELECT thread_id FROM messages WHERE id = ANY (p_ids))) AND party_id = me.party AND NOT muted
        RETURNING thread_id)
      SELECT array_agg(thread_id) INTO marked FROM updated;
    WHEN 'pinned', 'unpinned' THEN
      marked := set_pins(me, p_ids, p_as = 'pinned');
    WHEN 'inbox', 'archive', 'trash' THEN
      UPDATE participants SET trashed = p_as = 'trash', muted = muted AND p_as <> 'inbox'
      WHERE thread_id = ANY (p_ids) AND party_id = me.party;
      -- An agent's unread mail is its list of work, which filing clears. A person's stays unread until they read it.
      WITH updated AS (
        UPDATE copies SET folder = home_folder(p_as, outgoing), unread = (p_as = 'inbox' OR NOT me.is_agent) AND NOT outgoing AND read_at IS NULL
        WHERE message_id = ANY (named) AND (party_id = me.party AND folder NOT IN ('requests', home_folder(p_as, outgoing))) IS TRUE
        RETURNING message_id)
      SELECT array_agg(DISTINCT message_id) INTO marked FROM updated;
    ELSE
      PERFORM refuse('invalid', '"as" must be read, unread, claimed, muted, inbox, archive, trash, pinned or unpinned.');
  END CASE;
  IF p_as IN ('inbox', 'unread') THEN
    UPDATE participants SET trashed = false
    WHERE thread_id = ANY (ARRAY(SELECT thread_id FROM messages WHERE id = ANY (marked))) AND party_id = me.party AND trashed;
  END IF;
  RETURN coalesce(marked, '{}');
END $$;

CREATE FUNCTION parley_private.home_folder(p_folder text, p_outgoing boolean) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_folder = 'inbox' AND p_outgoing THEN 'sent' ELSE p_folder END
$$;

-- Files a whole conversation in the owner's app. Their agents' folders stay as they are.
CREATE FUNCTION parley_api.shelve(p_thread uuid, p_shelf text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  IF p_shelf NOT IN ('inbox', 'archive', 'trash') THEN
    PERFORM refuse('invalid', 'A conversation can move to inbox, archive or trash.');
  END IF;
  PERFORM lock_thread(p_thread), mark(ARRAY[p_thread], p_shelf, NULL), changed(me.account);
  PERFORM tell_of_dismissal(me.account, p_thread) WHERE p_shelf <> 'inbox';
  UPDATE participants SET shelf = p_shelf WHERE thread_id = p_thread AND account_id = me.account AND shelf <> 'gone';
  DELETE FROM trash WHERE thread_id = p_thread AND account_id = me.account;
  IF p_shelf = 'trash' THEN
    INSERT INTO trash (thread_id, account_id) VALUES (p_thread, me.account);
  END IF;
END $$;
