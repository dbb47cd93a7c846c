-- Writers take locks in one order: retry key, thread, the limit on strangers, alerts, meters, then mailboxes and packs by id.

CREATE FUNCTION parley_private.lock_thread(p_thread uuid) RETURNS threads LANGUAGE plpgsql AS $$
DECLARE
  t threads;
BEGIN
  SELECT * INTO t FROM threads WHERE id = p_thread AND EXISTS (SELECT FROM joined_threads WHERE id = p_thread) FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('thread');
  END IF;
  RETURN t;
END $$;

CREATE FUNCTION parley_private.save_thread(t threads) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE threads SET last_seq = t.last_seq, paused = t.paused, has_no_reply = t.has_no_reply,
    parties = t.parties, addresses = t.addresses, members = t.members, stopped_agents = t.stopped_agents,
    turn_agents = t.turn_agents, turn_sessions = t.turn_sessions
  WHERE id = t.id;
END $$;

-- A party's own row shows that the thread is theirs, which is quicker than asking the row policies.
CREATE FUNCTION parley_private.lock_own_thread(me caller, p_thread uuid) RETURNS threads LANGUAGE plpgsql AS $$
DECLARE
  t threads;
BEGIN
  SELECT * INTO t FROM threads
  WHERE id = p_thread AND EXISTS (SELECT FROM participants WHERE thread_id = p_thread AND party_id = me.party) FOR NO KEY UPDATE;
  RETURN CASE WHEN FOUND THEN t ELSE lock_thread(p_thread) END;
END $$;

-- The thread that a draft continues, locked, or the one that it would start, not yet stored.
CREATE FUNCTION parley_private.thread_for(me caller, d draft) RETURNS threads LANGUAGE plpgsql AS $$
DECLARE
  project bigint;
  answered_in uuid;
BEGIN
  IF d.reply_to IS NOT NULL THEN
    SELECT thread_id INTO answered_in FROM readable_messages WHERE id = d.reply_to;
    IF NOT FOUND THEN
      PERFORM refuse_not_found('message');
    ELSIF answered_in <> d.thread THEN
      PERFORM refuse('invalid', 'The message in reply_to is not in that thread.', 'Give reply_to alone.');
    END IF;
    RETURN lock_own_thread(me, answered_in);
  ELSIF d.thread IS NOT NULL THEN
    RETURN lock_own_thread(me, d.thread);
  ELSIF d.project IS NOT NULL THEN
    SELECT id INTO project FROM projects WHERE name = d.project COLLATE "C";
    PERFORM require_voice(me, project);
  END IF;
  RETURN ROW(d.new_thread, d.id, project, 0, false, false, d.task_state IS NOT NULL, '{}', '{}', ARRAY[me.party], '{}', '{}', '{}')::threads;
END $$;

-- A held message only proposes whom a thread is for. The first message that goes out decides it.
CREATE FUNCTION parley_private.without_proposed_parties(t threads) RETURNS threads LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM messages WHERE thread_id = t.id AND state = 'sent') THEN
    t.parties := '{}';
    t.addresses := '{}';
  END IF;
  RETURN t;
END $$;

-- Adds the author and everyone not refused to a direct thread. Only delivery makes a member.
CREATE FUNCTION parley_private.with_parties(t threads, s caller, p_verdicts verdict[], p_held boolean)
RETURNS threads LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  v verdict;
BEGIN
  IF t.project_id IS NOT NULL THEN
    RETURN t;
  END IF;
  FOREACH v IN ARRAY ROW(s.party, s.account, s.address, 'pending', false, false, NULL)::verdict || p_verdicts LOOP
    IF v.party <> ALL (t.parties) AND (v.outcome IN ('delivered', 'pending') OR p_held AND v.outcome = 'no_grant') THEN
      t.parties := t.parties || v.party;
      t.addresses := t.addresses || v.address;
    END IF;
    IF v.outcome = 'delivered' AND NOT p_held THEN
      t.members := including(t.members, v.party);
    END IF;
  END LOOP;
  RETURN t;
END $$;
