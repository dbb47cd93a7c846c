-- Who may open a task, and who may make which change of state.
--
--   the worker                     working, input-required, completed, failed, rejected
--   the requester, either's owner  canceled
--   the worker's owner             releases a working task, which makes it submitted again

-- Locks a task that the caller can see, after its thread.
CREATE FUNCTION parley_private.lock_task(p_task uuid) RETURNS tasks LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
BEGIN
  PERFORM FROM threads WHERE id = (SELECT thread_id FROM visible_tasks WHERE id = p_task) FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('task');
  END IF;
  SELECT * INTO k FROM tasks WHERE id = p_task FOR NO KEY UPDATE;
  RETURN k;
END $$;

-- Fails unless the caller may move k to p_state, or with null add to it. A worker's session claims it.
CREATE FUNCTION parley_private.require_move(me caller, k tasks, p_state text, p_session integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT k.is_open THEN
    PERFORM refuse('task_ended', format('This task has ended as %s.', k.state), 'Open a new task, or write in its thread.');
  ELSIF p_state IS NULL THEN
    IF me.party NOT IN (k.requester_id, k.worker_id) THEN
      PERFORM refuse('invalid', 'Only its requester and its worker write in a task.', 'Write in its thread.');
    END IF;
  ELSIF p_state = 'canceled' THEN
    IF me.is_agent AND me.party <> k.requester_id THEN
      PERFORM refuse('invalid', format('Only %s or an owner can cancel this task.', k.requester), 'To give it up, use rejected or failed.');
    END IF;
  ELSIF p_state NOT IN ('working', 'input-required', 'completed', 'failed', 'rejected') THEN
    PERFORM refuse('invalid', 'The state must be working, input-required, completed, failed, rejected or canceled.');
  ELSIF me.party <> k.worker_id OR p_session IS NULL THEN
    PERFORM refuse('invalid', format('Only %s can make this task %s.', k.worker, p_state), 'You can cancel it, or write in its thread.');
  ELSIF k.session <> p_session THEN
    PERFORM refuse('claimed', format('Session %s is working on this task.', k.session), 'Leave it to that session. Your owner can release the task.');
  ELSE
    PERFORM claim(me.party, p_session, ARRAY[k.id]), mark_read(me.party, ARRAY[k.id]);
  END IF;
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

CREATE FUNCTION parley_private.task_worked_by(p_task uuid, p_party bigint) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT id FROM tasks WHERE id = p_task AND (worker_id = p_party) IS TRUE);
END $$;

-- Others in the thread may be left out of a task's message, but not the task's other party.
CREATE FUNCTION parley_private.require_reached(r send_request, me caller, p_party recipient) RETURNS void LANGUAGE sql AS $$
  SELECT raise_refusal(send_refusal(CASE p_party.outcome WHEN 'no_grant' THEN 'no_grant' ELSE 'not_accepting' END, me, ARRAY[p_party], me.is_agent))
  WHERE (p_party.outcome IN ('delivered', 'pending') OR p_party.outcome = 'no_grant' AND r.request_access) IS NOT TRUE
$$;

-- People may be in the thread too, once it has started: an owner can always write in their agent's.
CREATE FUNCTION parley_private.open_task(r send_request, d destination, p_audience recipient[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  me caller := d.sender;
  workers recipient[] := ARRAY(SELECT v FROM unnest(p_audience) v WHERE (d.existing).id IS NULL OR v.party <> v.account);
  worker recipient := workers[1];
BEGIN
  IF d.project_id IS NOT NULL OR cardinality(workers) <> 1 OR worker.party = worker.account OR worker.address <> r.task_worker THEN
    PERFORM refuse('invalid', format('A task goes to %s alone, in a direct thread.', coalesce(r.task_worker, 'one agent')),
      'Start a new thread with that agent.');
  ELSIF r.no_reply OR r.task_state IS DISTINCT FROM 'submitted' THEN
    PERFORM refuse('invalid', 'A task opens as submitted, and wants a reply.', 'Leave out no_reply.');
  END IF;
  PERFORM require_reached(r, me, worker);
  INSERT INTO tasks (id, thread_id, requester_id, worker_id, requester, worker, sealed_key)
  VALUES (r.id, d.thread_id, me.party, worker.party, me.address, worker.address, r.sealed_key);
  IF NOT (d.existing).has_task THEN
    UPDATE threads SET has_task = true WHERE id = d.thread_id;
  END IF;
END $$;

-- The part of a send that only a task's messages pay for.
CREATE FUNCTION parley_private.add_to_task(r send_request, d destination, p_audience recipient[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
BEGIN
  IF d.task_id = r.id THEN
    PERFORM open_task(r, d, p_audience);
    RETURN;
  END IF;
  k := lock_task(d.task_id);
  IF k.thread_id <> d.thread_id THEN
    PERFORM refuse('invalid', 'That task is in another thread.');
  ELSIF r.task IS NOT NULL THEN
    PERFORM require_move(d.sender, k, r.task_state, r.session);
    PERFORM require_reached(r, d.sender, (SELECT v FROM unnest(p_audience) v WHERE v.party IN (k.requester_id, k.worker_id)
                                          ORDER BY v.outcome <> 'no_grant', v.outcome = 'refused' LIMIT 1));
  END IF;
  INSERT INTO task_steps (task_id, message_id, state, sealed_key) VALUES (k.id, r.id, r.task_state, r.sealed_key);
  PERFORM settle_task(r.id);
END $$;

-- Changes a task's state with no message. Such a change carries no text, so it needs no grant.
-- Repeating it changes nothing.
CREATE FUNCTION parley_api.move_task(p_task uuid, p_state text, p_session integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  k tasks := lock_task(p_task);
BEGIN
  IF k.state = p_state AND NOT k.is_open THEN
    RETURN;
  END IF;
  PERFORM require_move(me, k, coalesce(p_state, ''), p_session);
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

-- Takes a working task from its session, and offers it to all of the agent's sessions again.
CREATE FUNCTION parley_api.release_task(p_task uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  k tasks := lock_task(p_task);
BEGIN
  IF k.worker_id <> ALL (my_parties()) THEN
    PERFORM refuse('invalid', format('Only %s can release this task.', split_part(k.worker, '/', 1)), 'You can cancel it.');
  ELSIF k.state <> 'working' THEN
    PERFORM refuse('invalid', 'No session is working on this task.', 'It may have been released or finished already.');
  END IF;
  PERFORM take_step(k, 'submitted', NULL, NULL), tell_of_task(k, k.worker_id, NULL);
  UPDATE copies c SET session = NULL, claimed = false, position = next_position(k.worker_id)
  WHERE party_id = k.worker_id AND thread_id = k.thread_id AND unread AND session = k.session
    AND (SELECT task_id FROM messages WHERE id = c.message_id) = k.id;
END $$;
