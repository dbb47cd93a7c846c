-- A task in a project is for the one agent that it mentions, or else for every speaking seat. It can
-- pass from one agent to another, because they all read its thread.

CREATE FUNCTION parley_private.speaks_in(p_project bigint, p_agent bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM seats WHERE project_id = p_project AND agent_id = p_agent AND role = 'speak');
END $$;

CREATE FUNCTION parley_private.speakers_in(p_project bigint) RETURNS bigint[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT agent_id FROM seats WHERE project_id = p_project AND role = 'speak')
$$;

-- The agent at an address, which must be able to work in the project. No address gives none.
CREATE FUNCTION parley_private.speaker_at(p_project bigint, p_address text) RETURNS bigint LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  agent bigint := (SELECT id FROM parties WHERE address = p_address COLLATE "C");
BEGIN
  IF NOT speaks_in(p_project, agent) THEN
    PERFORM refuse('invalid', format('%s has no speaking seat in this project, so it cannot take the task.', p_address),
      'Name an agent that has one, or name none to offer the task to them all.');
  END IF;
  RETURN agent;
END $$;

-- The agent that an opening message gives its task to, if any. Only members' agents count, so that a
-- mistyped one is refused and a name such as @types/node is not.
CREATE FUNCTION parley_private.named_worker(s send_state) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  named text[] := ARRAY(
    SELECT DISTINCT agent FROM unnest(s.mentions) mention, split_part(mention, '#', 1) agent
    WHERE s.task_worker IS NULL AND strpos(agent, '/') > 0 AND agent <> s.address
      AND takes_part(s.project_id, (SELECT id FROM parties WHERE address = owner_of(agent) COLLATE "C")) ORDER BY agent);
BEGIN
  IF cardinality(named) > 1 THEN
    PERFORM refuse('invalid', format('A task is for one agent or for all, and this one mentions %s.', array_to_string(named, ' and ')),
      'Mention only its worker, or none to offer it to every speaking seat. An address in `backticks` is no mention.');
  END IF;
  RETURN speaker_at(s.project_id, coalesce(s.task_worker, named[1]));
END $$;

-- Those whom a post is for because of a task, as if it mentioned them: the agents that may take the
-- task it opens, the workers of its thread's open tasks, and the requester of the task it is in.
CREATE FUNCTION parley_private.task_audience(s send_state) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
  worker bigint := CASE WHEN s.task_id = s.id THEN named_worker(s) END;
BEGIN
  RETURN addresses_of(CASE WHEN worker IS NOT NULL THEN ARRAY[worker] WHEN s.task_id = s.id THEN speakers_in(s.project_id) END
    || ARRAY(SELECT worker_id FROM tasks WHERE thread_id = s.thread_id AND is_open AND (worker_id IS NOT NULL AND id <> s.id) IS TRUE
             UNION SELECT requester_id FROM tasks WHERE id = s.task_id));
END $$;

-- Also for an opening message that its owner has edited in Review, which may now mention another agent.
CREATE FUNCTION parley_private.address_task(s send_state) RETURNS void LANGUAGE sql AS $$
  UPDATE tasks SET worker_id = named, worker = (addresses_of(ARRAY[named]))[1], is_for_all = named IS NULL
  FROM named_worker(s) named WHERE id = s.id
$$;

-- Lists the task's thread for an agent that has had no post in it, so that leaving the project clears its copies too.
CREATE FUNCTION parley_private.join_task_thread(k tasks, p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO participants (thread_id, party_id, account_id, last_message_id, active_at)
  SELECT k.thread_id, p_agent, (SELECT account_id FROM parties WHERE id = p_agent), last_message_id, now()
  FROM participants WHERE thread_id = k.thread_id AND party_id = k.project_id
  ON CONFLICT DO NOTHING;
END $$;

-- Wakes each of the agents that may take the task, in the order in which their mailboxes are locked.
CREATE FUNCTION parley_private.offer_task(k tasks, p_except bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  agent bigint;
BEGIN
  FOR agent IN
    SELECT a FROM unnest(CASE WHEN k.is_for_all THEN array_remove(speakers_in(k.project_id), k.requester_id) ELSE ARRAY[k.worker_id] END) a
    WHERE a IS DISTINCT FROM p_except AND hears_of_task(k, a) AND (SELECT state FROM messages WHERE id = k.id) = 'sent' ORDER BY a
  LOOP
    PERFORM join_task_thread(k, agent), return_to_inbox(k.id, agent, NULL, 'offered');
  END LOOP;
END $$;

-- A task that is no longer on offer stays in the seats' inboxes, but is not worth waking them for.
CREATE FUNCTION parley_private.withdraw_offers(k tasks) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE copies SET wake = NULL
  WHERE message_id = k.id AND (unread AND wake IN ('message', 'offered') AND party_id <> account_id) IS TRUE;
END $$;

-- The task with another worker, or with none. What the old one still has in Review will no longer move it.
CREATE FUNCTION parley_private.with_worker(k tasks, p_worker bigint) RETURNS tasks LANGUAGE plpgsql AS $$
BEGIN
  UPDATE task_steps SET state = NULL WHERE task_id = k.id AND number IS NULL
    AND (state NOT IN ('canceled', 'submitted') OR (SELECT author_id FROM messages WHERE id = message_id) <> k.requester_id);
  k.former_worker_id := coalesce(k.worker_id, k.former_worker_id);
  k.worker_id := p_worker;
  k.worker := (addresses_of(ARRAY[p_worker]))[1];
  RETURN k;
END $$;

-- Makes the task submitted again, for p_worker or with null for all. p_former_wake is what the agent
-- that had it is told, if anything, and p_message the note that came with the change.
CREATE FUNCTION parley_private.hand_over(k tasks, p_worker bigint, p_former_wake text, p_message uuid DEFAULT NULL, p_sealed_key bytea DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  handed tasks := with_worker(k, p_worker);
BEGIN
  PERFORM FROM mailboxes WHERE party_id = ANY (CASE WHEN p_worker IS NULL THEN speakers_in(k.project_id) END || ARRAY[p_worker, k.worker_id, k.requester_id])
  ORDER BY party_id FOR NO KEY UPDATE;
  handed.is_for_all := p_worker IS NULL;
  handed.state := 'submitted';
  handed.session := NULL;
  handed.told_at := NULL;
  PERFORM withdraw_offers(k), take_step(handed, NULL, NULL, p_message, p_sealed_key);
  PERFORM offer_task(handed, CASE WHEN p_former_wake IS DISTINCT FROM 'offered' THEN nullif(k.worker_id, p_worker) END);
  IF p_former_wake = 'reassigned' AND k.worker_id IS DISTINCT FROM p_worker THEN
    PERFORM tell_worker(k, p_former_wake);
  END IF;
  IF p_message IS NOT NULL AND hears_of_task(handed, p_worker) THEN
    PERFORM return_to_inbox(p_message, p_worker, NULL, 'message');
  END IF;
END $$;

-- Fails unless the caller may give k to the agent at p_address, or with null to all. Returns that agent.
CREATE FUNCTION parley_private.require_hand_over(me caller, k tasks, p_address text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  most_an_hour constant integer := 30;
  worker bigint;
BEGIN
  PERFORM require_open(k);
  IF k.project_id IS NULL THEN
    PERFORM refuse('invalid', 'Only a task in a project can pass to another agent, which could not read a direct thread.',
      'Cancel it and open a new one. The owner of its worker can release it to that agent''s other sessions.');
  ELSIF (manages(me, k) OR me.party = k.worker_id AND k.is_for_all AND p_address IS NULL) IS NOT TRUE THEN
    PERFORM refuse('invalid', format('Only %s or an owner can reassign this task.', k.requester), 'Write in its thread.');
  ELSIF (SELECT state FROM messages WHERE id = k.id) <> 'sent' THEN
    PERFORM refuse('invalid', 'This task still waits for Review.', 'It can be reassigned once it is approved.');
  END IF;
  worker := speaker_at(k.project_id, p_address);
  -- It wakes other agents with no message, so it has brakes of its own.
  IF me.is_agent THEN
    PERFORM require_speaker(me, k);
    IF (SELECT is_stopped(t, me.party) FROM threads t WHERE id = k.thread_id) THEN
      PERFORM raise_refusal(send_refusal('paused', me, NULL, true));
    ELSIF NOT attempt(format('task hand-overs %s', k.id), most_an_hour, '1 hour') THEN
      PERFORM refuse('over_budget', format('Agents have passed this task on %s times in the past hour.', most_an_hour), 'Tell your owner, who can still reassign it.');
    END IF;
  END IF;
  RETURN worker;
END $$;

CREATE FUNCTION parley_private.require_speaker(me caller, k tasks) RETURNS void LANGUAGE sql AS $$
  SELECT raise_refusal(send_refusal('listen_only', me, NULL, true)) WHERE NOT speaks_in(k.project_id, me.party)
$$;

-- Gives a project's task to another agent, or with null to all. Repeating it changes nothing.
CREATE FUNCTION parley_api.reassign_task(p_task uuid, p_worker text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  k tasks := lock_task(p_task);
  worker bigint := require_hand_over(me, k, p_worker);
BEGIN
  IF k.state = 'submitted' AND k.worker_id IS NOT DISTINCT FROM worker THEN
    RETURN;
  -- Whom a task is for is part of what was approved, and only a message can wait for Review.
  ELSIF NOT (k.is_for_all AND worker IS NULL) AND (SELECT review FROM seats WHERE project_id = k.project_id AND agent_id = me.party) THEN
    PERFORM refuse('invalid', format('The posts of %s in this project need review, and so does reassigning a task.', me.address),
      'Add a body that says why. The task passes on when your owner approves that.');
  END IF;
  PERFORM hand_over(k, worker, CASE WHEN me.party IS DISTINCT FROM k.worker_id THEN 'reassigned' END);
END $$;
