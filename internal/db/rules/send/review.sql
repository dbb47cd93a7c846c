-- A held message reaches nobody until its author's owner decides.

-- Takes a message out of the caller's queue and locks its thread. Of two deciders, one gets it.
CREATE FUNCTION parley_private.lock_held(me caller, p_message uuid) RETURNS messages LANGUAGE plpgsql AS $$
DECLARE
  m messages;
BEGIN
  PERFORM hold_roster(( -- a departure discards held posts
    SELECT project_id FROM threads WHERE id = (SELECT thread_id FROM messages WHERE id = p_message AND author_account = me.account) FOR NO KEY UPDATE));
  SELECT * INTO m FROM messages WHERE id = p_message AND author_account = me.account AND state = 'held';
  IF NOT FOUND THEN
    PERFORM refuse('not_found', 'This message is not waiting for your review.', 'It may have been decided already.');
  END IF;
  RETURN m;
END $$;

-- The agent learns the outcome by finding its own message in its inbox.
CREATE FUNCTION parley_private.close_review(m messages, p_activity text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM review_queue WHERE account_id = m.author_account AND message_id = m.id;
  PERFORM return_to_inbox(m.id, m.author_id, m.session, 'review');
  PERFORM settle_task(m.id), record(m.author_account, p_activity, m.author, p_thread => m.thread_id);
END $$;

-- A sender keeps a message for as long as the last recipient to get it.
CREATE FUNCTION parley_private.restart_retention(m messages) RETURNS void LANGUAGE sql AS $$
  UPDATE copies SET delivered_at = now() WHERE message_id = m.id AND party_id = m.author_id AND outgoing AND is_kept(delivered_at)
$$;

-- A stored message as resolve would leave it, so that approving and accepting can take the other steps.
CREATE FUNCTION parley_private.resolve_stored(m messages, p_act text, INOUT r send_request, OUT d destination) LANGUAGE plpgsql STABLE AS $$
BEGIN
  SELECT m.id, m.reply_to, m.session, NULL, m.no_reply, false INTO r.id, r.reply_to, r.session, r.session_hashes, r.no_reply, r.request_access;
  r.safety_flags := CASE WHEN r.sealed_body IS NULL THEN m.safety_flags ELSE r.safety_flags END;
  SELECT NULL AS stopped_by, p_act, as_caller(m.author_id) AS sender, false AS is_new, m.thread_id, t AS existing,
         (SELECT p FROM participants p WHERE thread_id = t.id AND party_id = m.author_id) AS own,
         m.project_id, CASE WHEN m.project_id IS NULL THEN addresses_of(m.addressed) END AS recipients, m.task_id
  INTO d FROM threads t WHERE id = m.thread_id;
END $$;

CREATE FUNCTION parley_private.ungranted(d destination) RETURNS TABLE (address text, account bigint) LANGUAGE sql STABLE AS $$
  SELECT address, account FROM unnest(d.recipients) address, check_recipient(d.sender, address, d.existing, d.own) WHERE reason = 'no_grant'
$$;

-- Runs the permission rules again and delivers. p_grant is null, or 'thread' or 'person' to add the
-- missing grants first. p_request has the keys and mentions, and for an edit the new content under a fresh key.
CREATE FUNCTION parley_api.approve(p_message uuid, p_grant text, p_request send_request) RETURNS send_result
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  m messages := lock_held(me, p_message);
  stored record := resolve_stored(m, 'approve', p_request);
  s send_state;
  result send_result;
BEGIN
  PERFORM put_grant((stored.d).sender, p_grant, account, m.thread_id, false)
  FROM (SELECT DISTINCT CASE p_grant WHEN 'person' THEN account END AS account FROM ungranted(stored.d) WHERE p_grant IS NOT NULL) missing;
  s := (authorize(ARRAY[stored.r], ARRAY[stored.d]))[1];
  result := result_of(s);
  IF s.stopped_by IS NOT NULL THEN
    PERFORM raise_refusal(result.refusal) WHERE result.refusal IS NOT NULL; -- which takes back the new grants
    RETURN result;
  ELSIF m.project_id IS NULL THEN -- a post names its sessions in its words, which may have been edited
    s.audience := ARRAY(
      SELECT ROW(party, account, address, outcome, (sessions ->> party::text)::integer)::recipient
      FROM review_queue, unnest(s.audience) WHERE account_id = me.account AND message_id = m.id);
  END IF;

  -- It moves to the end of the thread, except for its author, who may be paging on from it.
  UPDATE copies SET late_seq = m.seq WHERE message_id = m.id AND party_id = m.author_id AND outgoing AND m.seq < (s.existing).last_seq;
  UPDATE messages SET state = 'sent', seq = (s.existing).last_seq + 1, approved_at = now(),
                      addressed = coalesce(s.addressed, '{}'), outcomes = coalesce(s.outcomes, '{}')
  WHERE id = m.id;
  IF s.sealed_body IS NOT NULL THEN
    UPDATE messages SET edited = true, sealed_subject = s.sealed_subject, sealed_body = s.sealed_body, sealed_files = s.sealed_files,
                        safety_score = s.safety_score, safety_flags = s.safety_flags
    WHERE id = m.id;
    UPDATE meters SET text_bytes = text_bytes + text_size(s.sealed_subject, s.sealed_body) - text_size(m.sealed_subject, m.sealed_body)
    WHERE account_id = me.account;
    PERFORM address_task(s) WHERE m.task_id = m.id AND m.project_id IS NOT NULL;
  END IF;
  -- The pack over the author's old key goes too, so all are dropped here, in order.
  PERFORM drop_packs(ARRAY(SELECT p.id FROM unnest(s.readers || me.account) vault, signature_packs p WHERE covers(p, vault, m.id)));
  DELETE FROM message_keys WHERE vault_id = me.account AND message_id = m.id;
  PERFORM deliver(ARRAY[s]), restart_retention(m);
  PERFORM close_review(m, CASE WHEN s.sealed_body IS NULL THEN 'message_approved' ELSE 'message_edited' END);
  RETURN result;
END $$;

CREATE FUNCTION parley_api.reject(p_message uuid, p_sealed_reason bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  m messages := lock_held(person(), p_message);
BEGIN
  UPDATE messages SET state = 'rejected', sealed_reason = p_sealed_reason WHERE id = m.id;
  PERFORM close_review(m, 'message_rejected');
END $$;

-- Those of a held message's recipients that no grant covers now.
CREATE FUNCTION parley_api.ungranted_recipients(p_message uuid) RETURNS text[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN ARRAY(
    SELECT u.address FROM messages m, resolve_stored(m, 'approve', NULL), ungranted(d) u
    WHERE m.id = p_message AND m.author_account = me.account AND m.state = 'held');
END $$;

-- Why one of the caller's agents' messages is held. Its recipients never learn that.
CREATE FUNCTION parley_api.why_held(p_message uuid) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN (SELECT hold_reason FROM messages WHERE id = p_message AND author_account = me.account AND state = 'held');
END $$;
