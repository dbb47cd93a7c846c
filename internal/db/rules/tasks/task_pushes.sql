-- A2A push notifications. They say which task and which state, and nothing else.

CREATE FUNCTION parley_private.push_step(k tasks, p_push bigint) RETURNS void LANGUAGE sql AS $$
  SELECT enqueue('task_push', p_push, jsonb_build_object('id', k.id, 'thread', k.thread_id, 'state', k.state, 'changed_at', k.changed_at))
$$;

CREATE FUNCTION parley_private.require_push_room(me caller, p_task uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT count(*) FROM task_pushes WHERE task_id = p_task AND party_id = me.party) >= 5 THEN
    PERFORM refuse('too_large', 'A task can have at most 5 of your push notification configurations.', 'Delete one first.');
  ELSIF attempts_used(format('task pushes %s', me.account), '1 hour') >= setting('hourly_sends') THEN
    PERFORM refuse('rate_limited', format('The limit is %s new push notification configurations an hour.', setting('hourly_sends')), 'Try again later.');
  END IF;
END $$;

-- Comes before a send that brings a target, so that nothing is stored if there is no room for it.
CREATE FUNCTION parley_api.check_task_push(p_task uuid, p_name_hash bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
BEGIN
  IF NOT EXISTS (SELECT FROM task_pushes WHERE task_id = p_task AND party_id = me.party AND name_hash = p_name_hash) THEN
    PERFORM require_push_room(me, p_task);
  END IF;
END $$;

-- Adds or replaces one of the caller's targets. If the task has already moved, the target is told where to.
CREATE FUNCTION parley_api.set_task_push(p_task uuid, p_name_hash bytea, p_sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  k tasks := lock_task(p_task);
  push bigint;
BEGIN
  UPDATE task_pushes SET sealed = p_sealed, credential_id = me.credential
  WHERE task_id = k.id AND party_id = me.party AND name_hash = p_name_hash;
  IF FOUND THEN
    RETURN;
  END IF;
  PERFORM require_push_room(me, k.id), add_attempts(format('task pushes %s', me.account), 1);
  INSERT INTO task_pushes (task_id, party_id, credential_id, name_hash, sealed)
  VALUES (k.id, me.party, me.credential, p_name_hash, p_sealed) RETURNING id INTO push;
  IF k.last_step > 0 THEN
    PERFORM push_step(k, push);
  END IF;
END $$;

CREATE FUNCTION parley_api.delete_task_push(p_task uuid, p_name_hash bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  k tasks := lock_task(p_task);
BEGIN
  DELETE FROM task_pushes WHERE task_id = k.id AND party_id = me.party AND name_hash = p_name_hash;
END $$;
