-- How a task moves. Whoever calls these has already checked that the move is allowed.

CREATE FUNCTION parley_private.is_final(p_state text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_state IN ('completed', 'failed', 'rejected', 'canceled')
$$;

-- Stores the next step, with k's worker. A task that has ended keeps its state, and so does one with p_state null.
CREATE FUNCTION parley_private.take_step(k tasks, p_state text, p_session integer, p_message uuid, p_sealed_key bytea DEFAULT NULL)
RETURNS tasks LANGUAGE plpgsql AS $$
BEGIN
  IF k.is_open AND p_state <> k.state THEN
    IF k.is_for_all AND k.state = 'submitted' THEN
      PERFORM withdraw_offers(k);
    END IF;
    k.state := p_state;
    k.session := CASE WHEN p_state = 'working' THEN p_session END;
    k.told_at := NULL;
  END IF;
  UPDATE tasks SET state = k.state, session = k.session, is_open = NOT is_final(k.state), last_step = last_step + 1, changed_at = now(), told_at = k.told_at,
                   worker_id = k.worker_id, worker = k.worker, is_for_all = k.is_for_all, former_worker_id = k.former_worker_id
  WHERE id = k.id RETURNING * INTO k;
  INSERT INTO task_steps (task_id, number, message_id, state, sealed_key) VALUES (k.id, k.last_step, p_message, k.state, p_sealed_key);
  IF NOT k.is_open THEN
    PERFORM withdraw_opening(k);
  END IF;
  PERFORM push_step(k, id) FROM task_pushes WHERE task_id = k.id;
  PERFORM announce_task(k);
  RETURN k;
END $$;

-- Refreshes the pages and streams that show the task.
CREATE FUNCTION parley_private.announce_task(k tasks) RETURNS void LANGUAGE sql AS $$
  SELECT changed(VARIADIC array_agg(id) || array_agg(account_id) || k.project_id) FROM parties WHERE id IN (k.requester_id, k.worker_id)
$$;

-- A task that has ended leaves no card that offers to open it.
CREATE FUNCTION parley_private.withdraw_opening(k tasks) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  WITH withdrawn AS (UPDATE messages SET state = 'rejected' WHERE id = k.id AND state = 'held' RETURNING author_account)
  DELETE FROM review_queue USING withdrawn WHERE account_id = author_account AND message_id = k.id;
  PERFORM drop_request(account_id, k.id) FROM parties WHERE id = k.worker_id;
END $$;

-- A change that comes with no message still has to reach an agent: the opening message returns to
-- its inbox, showing the new state.
CREATE FUNCTION parley_private.tell_of_task(k tasks, p_agent bigint, p_session integer, p_wake text DEFAULT 'task') RETURNS void LANGUAGE sql AS $$
  SELECT return_to_inbox(k.id, p_agent, p_session, p_wake) WHERE hears_of_task(k, p_agent)
$$;

-- Nothing arrives from a party that its owner has shut out. In a project, the opening message goes
-- only where a post of the requester's could.
CREATE FUNCTION parley_private.hears_of_task(k tasks, p_agent bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
  requester caller;
  owner bigint;
BEGIN
  IF k.project_id IS NULL THEN
    RETURN NOT has_shut_out_other(k, p_agent);
  END IF;
  requester := as_caller(k.requester_id);
  owner := (SELECT account_id FROM seats WHERE project_id = k.project_id AND agent_id = p_agent);
  RETURN owner IS NOT NULL AND (SELECT NOT shuts_out(st.blocks OR st.is_blocked, false, st.mode) FROM stance(requester, owner) st);
END $$;

CREATE FUNCTION parley_private.has_shut_out_other(k tasks, p_party bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT shuts_out(st.blocks, false, st.mode)
  FROM stance(as_caller(CASE p_party WHEN k.worker_id THEN k.requester_id ELSE k.worker_id END), (as_caller(p_party)).account) st
$$;

CREATE FUNCTION parley_private.tell_requester(k tasks) RETURNS void LANGUAGE sql AS $$
  SELECT tell_of_task(k, k.requester_id, (SELECT session FROM messages WHERE id = k.id))
$$;

-- The session that must stop is the one that works it, or else the one that was sent it or has claimed it.
CREATE FUNCTION parley_private.tell_worker(k tasks, p_wake text DEFAULT 'task') RETURNS void LANGUAGE sql AS $$
  SELECT tell_of_task(k, k.worker_id, coalesce(k.session,
    (SELECT session FROM copies WHERE message_id = k.id AND party_id = k.worker_id AND NOT outgoing)), p_wake)
$$;

-- Cancels an account's direct tasks with those whom it has blocked or never wants to hear from. One
-- in a project is the team's business, and ending it would show the block to all.
CREATE FUNCTION parley_private.end_shut_out_tasks(p_account bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
BEGIN
  FOR k IN
    SELECT t.* FROM unnest(parties_in(p_account)) own, LATERAL (
      SELECT * FROM tasks WHERE worker_id = own AND is_open UNION ALL SELECT * FROM tasks WHERE requester_id = own AND is_open) t
    WHERE t.project_id IS NULL AND has_shut_out_other(t, own) ORDER BY t.thread_id
  LOOP
    PERFORM FROM threads WHERE id = k.thread_id FOR NO KEY UPDATE;
    SELECT * INTO k FROM tasks WHERE id = k.id AND is_open FOR NO KEY UPDATE;
    CONTINUE WHEN NOT FOUND;
    PERFORM take_step(k, 'canceled', NULL, NULL), tell_requester(k), tell_worker(k);
  END LOOP;
END $$;

-- A message counts in its task once it reaches the other party's inbox, and not while it is held or
-- in requests. In a project it counts once it is posted. A task whose opening message can no longer
-- get there is rejected.
CREATE FUNCTION parley_private.settle_task(p_message uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m record;
  k tasks;
  folder text;
  asked text;
  kept_key bytea;
  next_worker bigint;
BEGIN
  SELECT task_id, author_id, session, state INTO m FROM messages WHERE id = p_message;
  SELECT * INTO k FROM tasks WHERE id = m.task_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  SELECT c.folder INTO folder FROM copies c
  WHERE c.message_id = p_message AND NOT c.outgoing AND m.state = 'sent'
    AND c.party_id = CASE m.author_id WHEN k.worker_id THEN k.requester_id ELSE k.worker_id END;
  IF k.project_id IS NOT NULL AND m.state = 'sent' THEN
    folder := 'inbox';
  END IF;
  PERFORM changed(m.author_id);

  IF p_message = k.id THEN
    IF k.is_open AND folder IS NULL THEN
      PERFORM take_step(k, 'rejected', NULL, NULL), tell_requester(k);
    ELSIF k.last_step = 0 AND folder <> 'requests' THEN -- only now can anyone pick it up
      UPDATE tasks SET changed_at = now(), told_at = NULL WHERE id = k.id;
    END IF;
  ELSIF folder <> 'requests' THEN
    DELETE FROM task_steps WHERE task_id = k.id AND number IS NULL AND message_id = p_message
    RETURNING state, sealed_key, worker_id INTO asked, kept_key, next_worker;
    IF NOT FOUND THEN
      RETURN;
    ELSIF asked = 'submitted' AND k.is_open THEN
      PERFORM hand_over(k, next_worker, CASE WHEN m.author_id IS DISTINCT FROM k.worker_id THEN 'reassigned' END, p_message, kept_key);
      RETURN;
    ELSIF k.state = 'working' AND (m.author_id, m.session) IS DISTINCT FROM (k.worker_id, k.session) THEN
      UPDATE copies SET session = k.session WHERE message_id = p_message AND party_id = k.worker_id AND NOT outgoing;
    END IF;
    -- The requester's answer puts a task that needed input back in the worker's hands.
    PERFORM take_step(k, coalesce(asked, CASE WHEN k.state = 'input-required' AND m.author_id = k.requester_id THEN 'submitted' END),
                      m.session, p_message, kept_key);
  END IF;
END $$;
