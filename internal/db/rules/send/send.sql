-- The one way in for new mail. A lone send is a batch of one. Starting a statement costs more than its
-- rows do, so each step runs once for the whole batch, and skips a statement that no request needs.
--
--   resolve    who is writing, and to which thread
--   authorize  the two yeses, or the seat in a project, and whether it is held
--   brake      the brakes on agents, and the account's limits
--   store      the rows
--
-- A refusal is a result, and its neighbours go on. The further checks of files, a question or a task's
-- state raise, so such a request must be alone.
--
-- Locks are taken in this order: retry key, thread, files, project roster, the limit on strangers,
-- meter, packs, alerts, then mailboxes by id. A batch of several waits only briefly for any lock, since it
-- would hold up the others. It then fails whole, and the server sends each alone.
CREATE FUNCTION parley_api.send(p_requests send_request[]) RETURNS send_result[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  s send_state;
  sends send_state[];
  allowed send_state[];
  results send_result[];
BEGIN
  IF cardinality(p_requests) > 1 THEN
    PERFORM set_config('lock_timeout', '20ms', true);
  END IF;
  sends := brake(authorize(p_requests, resolve(p_requests)));
  FOREACH s IN ARRAY sends LOOP
    CONTINUE WHEN s.stopped_by IS NOT NULL;
    allowed := allowed || s;
  END LOOP;
  PERFORM store(allowed);
  FOR n IN 1 .. cardinality(sends) LOOP
    -- A request must see the one before it in its thread, or with its key, so it has a round of its own.
    results[n] := CASE WHEN sends[n].stopped_by = 'later' THEN (send(p_requests[n:n]))[1] ELSE result_of(sends[n]) END;
  END LOOP;
  RETURN results;
END $$;

CREATE FUNCTION parley_private.result_of(s send_state, OUT result send_result) LANGUAGE plpgsql AS $$
BEGIN
  IF s.stopped_by IS NULL THEN
    result.id := s.id;
    result.thread := s.thread_id;
    result.hold_reason := s.hold_reason;
    result.recipients := s.recipients;
    result.outcomes := s.outcomes;
    result.inboxes := cardinality(s.inboxes);
    IF s.act = 'send' AND NOT s.is_new THEN
      result.turns_left := turns_left(s);
      result.open_task := CASE WHEN s.task_state IS NULL THEN task_worked_by(s.task_id, s.party) END;
    END IF;
  ELSIF s.stopped_by = 'retry' THEN
    -- After a crash, the first commit can be visible here before a replica has it. A row lock is a
    -- write, so this answer too waits for the replica.
    SELECT id, thread_id, hold_reason, addresses_of(addressed), CASE WHEN hold_reason IS NULL THEN outcomes ELSE all_held(addressed) END
    INTO result FROM messages WHERE key_hash = s.key_hash FOR KEY SHARE;
  ELSIF s.stopped_by = 'needs_keys' THEN
    -- This is how a sender gets its recipients' keys: still wrapped, and only once the permission rules have said yes.
    result.needs := wrapped_vaults(s.readers);
  ELSIF s.stopped_by = 'bad_credential' THEN
    result.refusal := credential_refusal(s.proof);
  ELSE
    result.refusal := send_refusal(s.stopped_by, s.sender, s.audience, s.is_agent AND s.act = 'send');
  END IF;
END $$;
