-- The items that carry no text: contacts, receipts and tasks' states. me is the stand-in of their author.

CREATE FUNCTION parley_private.receive_contact(me caller, p_person text, p_state text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  other bigint := local_person(me, p_person);
BEGIN
  IF me.is_agent THEN
    PERFORM refuse('invalid', 'Only people are contacts.');
  END IF;
  PERFORM pg_advisory_xact_lock(me.account # other);
  IF p_state = 'end' THEN
    DELETE FROM contact_requests WHERE (from_id, to_id) IN ((me.account, other), (other, me.account));
    PERFORM end_contact(me.account, other), changed(other);
  ELSIF EXISTS (SELECT FROM contact_requests WHERE from_id = other AND to_id = me.account) THEN
    PERFORM make_contacts(me.account, other);
  ELSIF p_state = 'ask' AND relation(me, other) = 'contact' THEN -- their server has forgotten
    PERFORM tell_of_contact(p_person, me.address, 'accept');
  ELSIF p_state = 'ask' THEN
    PERFORM leave_contact_request(me, other);
  END IF;
END $$;

CREATE FUNCTION parley_private.receive_receipt(me caller, p_message uuid, p_state text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  account bigint;
BEGIN
  SELECT author_account INTO account FROM messages
  WHERE id = p_message AND NOT is_remote(author) AND outcomes[array_position(addressed, me.party)] = 'queued' FOR KEY SHARE;
  IF NOT FOUND OR p_state NOT IN ('delivered', 'refused') THEN
    PERFORM refuse_not_found('message');
  ELSIF note_state(p_message, me.party, p_state, NULL, '{waiting}') THEN
    PERFORM bounce(p_message, me.party, p_state);
  END IF;
  PERFORM changed(account);
END $$;

-- The worker's server speaks for the worker and its owner, and the requester's can only cancel.
CREATE FUNCTION parley_private.receive_task_state(me caller, p_task uuid, p_state text, p_session integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks := lock_task(p_task);
BEGIN
  IF (me.party = k.worker_id OR me.party = k.requester_id AND p_state = 'canceled') IS NOT TRUE THEN
    PERFORM refuse('invalid', 'That is not yours to report.');
  ELSIF k.is_open AND (k.state <> p_state OR k.session <> p_session) THEN
    k.session := p_session; -- another may have taken the task over
    PERFORM set_config('parley.received_task', k.id::text, true);
    PERFORM take_step(k, p_state, p_session, NULL);
    PERFORM CASE me.party WHEN k.worker_id THEN tell_requester(k) ELSE tell_worker(k) END WHERE is_final(p_state);
  END IF;
END $$;

CREATE FUNCTION parley_api.receive_update(p_item jsonb) RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  peer text := lock_arrivals(current_setting('parley.proof', true));
  me caller := caller();
  state text := p_item ->> 'state';
  given jsonb := (SELECT answer FROM arrivals WHERE host = peer AND id = (p_item ->> 'id')::uuid);
  code text;
BEGIN
  IF given IS NOT NULL THEN
    RETURN given;
  END IF;
  BEGIN
    CASE p_item ->> 'kind'
      WHEN 'contact' THEN PERFORM receive_contact(me, p_item -> 'to' ->> 0, state);
      WHEN 'receipt' THEN PERFORM receive_receipt(me, message_named(p_item ->> 'message'), state);
      WHEN 'task' THEN PERFORM receive_task_state(me, message_named(p_item ->> 'task'), state, (p_item ->> 'session')::integer);
    END CASE;
    given := '{}';
  EXCEPTION WHEN SQLSTATE 'PA000' THEN
    GET STACKED DIAGNOSTICS code = PG_EXCEPTION_DETAIL;
    given := jsonb_build_object('refused', code);
  END;
  INSERT INTO arrivals (host, id, answer) VALUES (peer, (p_item ->> 'id')::uuid, given);
  RETURN given;
END $$;
