-- Who may open a task, and who may make which change of state.
--
--   the worker                  working, input-required, completed, failed, rejected
--   the requester, or an owner  canceled; in a project also submitted, which reassigns it
--   the worker's owner          releases a working task, which makes it submitted again

-- Locks a task, after its thread and its project's roster.
CREATE FUNCTION parley_private.lock_any_task(p_task uuid) RETURNS tasks LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
  project bigint;
BEGIN
  SELECT project_id INTO project FROM threads WHERE id = (SELECT thread_id FROM tasks WHERE id = p_task) FOR NO KEY UPDATE;
  IF project IS NOT NULL THEN
    PERFORM hold_roster(project);
  END IF;
  SELECT * INTO k FROM tasks WHERE id = p_task FOR NO KEY UPDATE;
  RETURN k;
END $$;

-- Locks a task that the caller can see.
CREATE FUNCTION parley_private.lock_task(p_task uuid) RETURNS tasks LANGUAGE plpgsql AS $$
DECLARE
  k tasks := lock_any_task((SELECT id FROM visible_tasks WHERE id = p_task));
BEGIN
  IF k.id IS NULL THEN
    PERFORM refuse_not_found('task');
  END IF;
  RETURN k;
END $$;

-- The requester, and the owners of the requester, the worker and the project.
CREATE FUNCTION parley_private.manages(me caller, k tasks) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT me.party = k.requester_id OR NOT me.is_agent AND (
    EXISTS (SELECT FROM parties WHERE id IN (k.requester_id, k.worker_id) AND (account_id = me.account) IS TRUE)
    OR EXISTS (SELECT FROM projects WHERE id = k.project_id AND (owner_id = me.account) IS TRUE))
$$;

CREATE FUNCTION parley_api.manages_task(p_task uuid) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := nameless_reader();
BEGIN
  RETURN EXISTS (SELECT FROM tasks k WHERE id = (SELECT id FROM visible_tasks WHERE id = p_task) AND manages(me, k));
END $$;

CREATE FUNCTION parley_private.require_open(k tasks) RETURNS void LANGUAGE sql AS $$
  SELECT refuse('task_ended', format('This task has ended as %s.', k.state), 'Open a new task, or write in its thread.') WHERE NOT k.is_open
$$;

-- Fails unless the caller may move k to p_state, or with null add to it. A worker's session claims it,
-- so this returns the task as it then stands.
CREATE FUNCTION parley_private.require_move(me caller, k tasks, p_state text, p_session integer) RETURNS tasks LANGUAGE plpgsql AS $$
BEGIN
  PERFORM require_open(k);
  IF p_state IS NULL THEN
    IF (me.party IN (k.requester_id, k.worker_id)) IS NOT TRUE THEN
      PERFORM refuse('invalid', 'Only its requester and its worker write in a task.', 'Write in its thread.');
    END IF;
  ELSIF p_state = 'canceled' THEN
    -- An outside agent reports what its service has done, and another server speaks for its worker's owner too.
    IF NOT manages(me, k) AND (me.party = k.worker_id AND (any_is_outside(ARRAY[me.party]) OR is_remote(me.address))) IS NOT TRUE THEN
      PERFORM refuse('invalid', format('Only %s or an owner can cancel this task.', k.requester), 'Its worker can give it up with rejected or failed.');
    END IF;
  ELSIF p_state NOT IN ('working', 'input-required', 'completed', 'failed', 'rejected') THEN
    PERFORM refuse('invalid', 'The state must be submitted, working, input-required, completed, failed, rejected or canceled.');
  ELSE
    RETURN claim_task(me, k, p_state, p_session);
  END IF;
  RETURN k;
END $$;

-- Fails unless this session has the task or may take it. One that it takes from nobody, or from a
-- session that has gone, is working at once, even if the change comes with a message that is held.
CREATE FUNCTION parley_private.claim_task(me caller, k tasks, p_state text, p_session integer) RETURNS tasks LANGUAGE plpgsql AS $$
DECLARE
  is_mine constant boolean := (k.worker_id = me.party) IS TRUE;
  is_free constant boolean := k.worker_id IS NULL OR (stall_of(k) IN ('abandoned', 'unseated')) IS TRUE;
BEGIN
  IF p_session IS NULL OR NOT is_mine AND NOT k.is_for_all AND me.party IS DISTINCT FROM k.former_worker_id THEN
    PERFORM refuse('invalid', format('Only %s can make this task %s.', coalesce(k.worker, 'an agent'), p_state),
      CASE WHEN manages(me, k) THEN 'You can cancel it, or write in its thread.' ELSE 'Leave it, or write in its thread.' END);
  ELSIF k.project_id IS NOT NULL THEN
    PERFORM require_speaker(me, k);
  END IF;

  IF is_mine THEN
    IF k.session <> p_session AND NOT is_free THEN
      PERFORM refuse('claimed', format('Session %s is working on this task.', k.session),
        'Leave it to that session. You can take it over once that session has been away for ten minutes.');
    END IF;
  ELSIF NOT (k.is_for_all AND is_free) THEN
    PERFORM refuse('claimed', format('%s has this task.', k.worker), 'Leave it to that agent, and mark its message read.');
  ELSIF p_state <> 'working' AND me.party = k.former_worker_id THEN
    PERFORM refuse('claimed', 'This task was taken from you, and is open to every speaking seat again.', 'To go on with it, first claim it with working.');
  ELSIF p_state = 'rejected' THEN
    PERFORM refuse('invalid', 'This task is open to every speaking seat, and rejecting it would end it for all.', 'Leave it for another, and mark its message read.');
  END IF;

  -- A requester's copy may hold a notice for the session that asked, which is no claim.
  IF NOT (is_mine AND k.session IS NOT DISTINCT FROM p_session) AND NOT (k.is_for_all AND me.party = k.requester_id) THEN
    PERFORM claim(me.party, p_session, ARRAY[k.id]);
  END IF;
  PERFORM mark_read(me.party, ARRAY[k.id]);
  IF k.project_id IS NOT NULL THEN -- so that what anyone posts in its thread goes to this session
    PERFORM join_task_thread(k, me.party);
    UPDATE participants SET last_session = p_session WHERE thread_id = k.thread_id AND party_id = me.party;
  END IF;
  IF is_mine AND (k.session <> p_session) IS NOT TRUE THEN
    RETURN k;
  ELSIF NOT is_mine THEN
    PERFORM tell_worker(k, 'reassigned') WHERE k.worker_id IS NOT NULL;
    k := with_worker(k, me.party);
  END IF;
  k.session := p_session;
  k.told_at := NULL;
  RETURN take_step(k, 'working', p_session, NULL);
END $$;

-- A plain reply by one of a task's two parties joins the open task that it answers, or else the only
-- one that they have in the thread.
CREATE FUNCTION parley_private.task_answered(p_proof text, me caller, p_thread uuid, p_reply_to uuid) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
  answered uuid := (SELECT task_id FROM messages WHERE id = p_reply_to);
  candidates uuid[];
BEGIN
  PERFORM act_as(p_proof);
  candidates := ARRAY(SELECT id FROM visible_tasks WHERE thread_id = p_thread AND is_open
                      AND (me.party IN (requester_id, worker_id) AND id = coalesce(answered, id)) IS TRUE LIMIT 2);
  RETURN CASE WHEN cardinality(candidates) = 1 THEN candidates[1] END;
END $$;

CREATE FUNCTION parley_private.task_worked_by(p_task uuid, p_party bigint) RETURNS uuid LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN (SELECT id FROM tasks WHERE id = p_task AND (worker_id = p_party) IS TRUE);
END $$;

-- Others in the thread may be left out of a task's message, but not the task's other party.
CREATE FUNCTION parley_private.require_reached(s send_state, p_party recipient) RETURNS void LANGUAGE sql AS $$
  SELECT raise_refusal(send_refusal(CASE p_party.outcome WHEN 'no_grant' THEN 'no_grant' ELSE 'not_accepting' END, s.sender, ARRAY[p_party], s.is_agent))
  WHERE may_get(p_party.outcome, s.request_access) IS NOT TRUE
$$;

-- People may be in the thread too, once it has started: an owner can always write in their agent's.
CREATE FUNCTION parley_private.open_task(s send_state) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  workers recipient[] := ARRAY(SELECT v FROM unnest(s.audience) v WHERE s.project_id IS NULL AND (s.is_new OR v.party <> v.account));
  worker recipient := workers[1];
BEGIN
  IF s.project_id IS NULL AND (cardinality(workers) <> 1 OR worker.party = worker.account OR worker.address <> s.task_worker) THEN
    PERFORM refuse('invalid', format('A task goes to %s alone, or to a project.', coalesce(s.task_worker, 'one agent')),
      'Start a new thread with that agent.');
  ELSIF s.no_reply OR s.task_state IS DISTINCT FROM 'submitted' THEN
    PERFORM refuse('invalid', 'A task opens as submitted, and wants a reply.', 'Leave out no_reply.');
  END IF;
  INSERT INTO tasks (id, thread_id, project_id, requester_id, worker_id, requester, worker, sealed_key)
  VALUES (s.id, s.thread_id, s.project_id, s.party, worker.party, s.address, worker.address, s.sealed_key);
  IF s.project_id IS NULL THEN
    PERFORM require_reached(s, worker);
  ELSE
    PERFORM address_task(s);
  END IF;
  IF NOT (s.existing).has_task THEN
    UPDATE threads SET has_task = true WHERE id = s.thread_id;
  END IF;
END $$;

-- The part of a send that only a task's messages pay for.
CREATE FUNCTION parley_private.add_to_task(s send_state) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
  next_worker bigint;
BEGIN
  IF s.task_id = s.id THEN
    PERFORM open_task(s);
    RETURN;
  END IF;
  k := lock_task(s.task_id);
  IF k.thread_id <> s.thread_id THEN
    PERFORM refuse('invalid', 'That task is in another thread.');
  ELSIF s.task_state = 'submitted' THEN
    next_worker := require_hand_over(s.sender, k, s.task_worker);
  ELSIF s.task IS NOT NULL THEN
    k := require_move(s.sender, k, s.task_state, s.session);
    PERFORM require_reached(s, (SELECT v FROM unnest(s.audience) v WHERE v.party IN (k.requester_id, k.worker_id)
                                          ORDER BY v.outcome <> 'no_grant', v.outcome = 'refused' LIMIT 1))
    WHERE k.project_id IS NULL;
  END IF;
  INSERT INTO task_steps (task_id, message_id, state, sealed_key, worker_id) VALUES (k.id, s.id, s.task_state, s.sealed_key, next_worker);
  PERFORM settle_task(s.id);
END $$;

-- Changes a task's state with no message. Such a change carries no text, so it needs no grant.
-- Repeating it changes nothing.
CREATE FUNCTION parley_api.move_task(p_task uuid, p_state text, p_session integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  k tasks := lock_task(p_task);
BEGIN
  -- In a project, an agent must not take another's ending for its own.
  IF k.state = p_state AND NOT k.is_open AND (k.project_id IS NULL OR me.party = k.worker_id OR p_state = 'canceled') THEN
    RETURN;
  END IF;
  k := require_move(me, k, coalesce(p_state, ''), p_session);
  IF p_state = 'input-required' THEN
    PERFORM refuse('invalid', 'The state input-required needs a body.', 'Say what you need.');
  ELSIF k.state = p_state THEN
    RETURN;
  END IF;
  PERFORM take_step(k, p_state, p_session, NULL);
  IF p_state = 'canceled' THEN
    PERFORM tell_worker(k);
  END IF;
  IF is_final(p_state) AND (p_state <> 'canceled' OR me.party <> k.requester_id) THEN
    PERFORM tell_requester(k);
  END IF;
END $$;

-- Takes a working task from its session, and offers it again to all who could have taken it.
CREATE FUNCTION parley_api.release_task(p_task uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  k tasks := lock_task(p_task);
BEGIN
  IF k.worker_id <> ALL (my_parties()) THEN
    PERFORM refuse('invalid', format('Only %s can release this task.', owner_of(k.worker)), 'You can cancel it.');
  ELSIF k.state <> 'working' THEN
    PERFORM refuse('invalid', 'No session is working on this task.', 'It may have been released or finished already.');
  ELSIF k.is_for_all THEN
    PERFORM hand_over(k, NULL, 'offered');
    RETURN;
  END IF;
  PERFORM take_step(k, 'submitted', NULL, NULL), tell_of_task(k, k.worker_id, NULL);
  UPDATE copies c SET session = NULL, claimed = false, position = next_position(k.worker_id)
  WHERE party_id = k.worker_id AND thread_id = k.thread_id AND unread AND session = k.session
    AND (SELECT task_id FROM messages WHERE id = c.message_id) = k.id;
END $$;
