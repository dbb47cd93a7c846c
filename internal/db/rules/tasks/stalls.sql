-- Nothing stalls silently. A background job looks for tasks that have, and tells their requesters.

-- The worker has done its part, and its message waits for an owner's yes.
CREATE FUNCTION parley_private.awaits_owner(k tasks) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM task_steps s, LATERAL (SELECT author_id, state FROM messages WHERE id = s.message_id OFFSET 0) m
    WHERE s.task_id = k.id AND s.number IS NULL AND s.state <> 'working' AND m.author_id = k.worker_id
      AND (m.state = 'held' OR EXISTS (SELECT FROM copies WHERE message_id = s.message_id AND (folder = 'requests') IS TRUE OFFSET 0)));
END $$;

CREATE FUNCTION parley_private.has_waited(p_since timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_since < now() - interval '10 minutes'
$$;

-- Why an open task is not getting on, or null:
--
--   unseated   its worker can no longer speak in the project
--   abandoned  the session that works on it has been away for ten minutes. A task for all also counts if
--              it waits for the agent that asked for input, and all of that agent's sessions are away.
--   unclaimed  nobody has picked it up in ten minutes
CREATE FUNCTION parley_private.stall_of(k tasks) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  stall text;
BEGIN
  IF k.project_id IS NOT NULL AND k.worker_id IS NOT NULL AND k.is_open AND NOT speaks_in(k.project_id, k.worker_id) THEN
    RETURN 'unseated';
  ELSIF k.state = 'working' AND NOT is_remote(k.worker) AND NOT is_present(k.worker_id, k.session) THEN -- presence does not cross
    stall := 'abandoned';
  ELSIF k.state = 'submitted' AND has_waited(k.changed_at) THEN
    stall := CASE WHEN k.is_for_all AND k.worker_id IS NOT NULL AND NOT is_agent_present(k.worker_id) THEN 'abandoned' ELSE 'unclaimed' END;
  END IF;
  RETURN CASE WHEN stall IS NOT NULL AND NOT awaits_owner(k) THEN stall END;
END $$;

-- The stall that has yet to be dealt with. A session that came back and has gone again is a new one.
CREATE FUNCTION parley_private.new_stall_of(k tasks) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  stall text := stall_of(k);
BEGIN
  RETURN CASE WHEN stall IS NULL OR k.told_at IS NULL OR stall = 'unseated' OR stall = 'abandoned' AND k.is_for_all THEN stall
              WHEN (SELECT last_seen_at FROM sessions WHERE agent_id = k.worker_id AND number = k.session) > k.told_at THEN stall END;
END $$;

-- The first part of the condition is that of an index. The second spares a call for each new task on a busy server.
CREATE FUNCTION parley_private.stalled_tasks(p_limit integer) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT id FROM tasks k
    WHERE is_open AND (state = 'working' OR state = 'submitted' AND told_at IS NULL OR project_id IS NOT NULL AND worker_id IS NOT NULL)
      AND CASE WHEN state = 'working' OR project_id IS NOT NULL OR has_waited(changed_at) THEN new_stall_of(k) END IS NOT NULL ORDER BY changed_at LIMIT p_limit)
$$;

-- A task for all goes back to all, and so does one whose worker has lost its seat. Any other stays
-- with the agent that its requester chose, and is offered to that agent's other sessions.
CREATE FUNCTION parley_private.tend_task(p_task uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks := lock_any_task(p_task);
  stall text := new_stall_of(k);
BEGIN
  IF stall IS NULL THEN -- another node was first, or the session is back
    RETURN;
  ELSIF stall = 'unseated' OR stall = 'abandoned' AND k.is_for_all THEN
    PERFORM hand_over(k, NULL, 'offered');
    stall := 'reopened';
  ELSE
    PERFORM FROM mailboxes WHERE party_id = ANY (CASE WHEN k.is_for_all THEN speakers_in(k.project_id) END || ARRAY[k.worker_id, k.requester_id])
    ORDER BY party_id FOR NO KEY UPDATE;
    UPDATE tasks SET told_at = now() WHERE id = k.id;
    PERFORM announce_task(k);
    IF stall = 'abandoned' THEN
      PERFORM tell_of_task(k, k.worker_id, NULL, 'offered');
    ELSIF k.worker_id IS NULL THEN -- seats that were busy, or have joined since
      PERFORM offer_task(k, NULL);
    END IF;
  END IF;
  -- An agent that gave the task to itself has one copy for both parts, which no session may keep from the others.
  PERFORM tell_of_task(k, k.requester_id, CASE WHEN k.worker_id IS DISTINCT FROM k.requester_id THEN session_that_wrote(k.id, k.requester_id) END, stall);
END $$;

CREATE FUNCTION parley_api.task_stall(p_task uuid) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT stall_of(k) FROM tasks k WHERE id = (SELECT id FROM visible_tasks WHERE id = p_task));
END $$;
