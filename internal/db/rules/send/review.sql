-- A held message reaches nobody until its author's owner decides.

-- Takes a message out of the caller's queue and locks its thread. Of two deciders, one gets it.
CREATE FUNCTION parley_private.lock_held(me caller, p_message uuid) RETURNS messages LANGUAGE plpgsql AS $$
DECLARE
  m messages;
  project bigint;
BEGIN
  SELECT project_id INTO project FROM threads
  WHERE id = (SELECT thread_id FROM messages WHERE id = p_message AND author_account = me.account) FOR NO KEY UPDATE;
  IF project IS NOT NULL THEN
    PERFORM hold_roster(project); -- a departure discards held posts
  END IF;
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
  INSERT INTO copies (message_id, thread_id, party_id, account_id, position, session, outgoing, unread, folder, delivered_at)
  SELECT m.id, m.thread_id, m.author_id, m.author_account, next_position(m.author_id), m.session, false, true, 'inbox', delivered_at
  FROM copies WHERE message_id = m.id AND party_id = m.author_id AND outgoing
  ON CONFLICT DO NOTHING;
  PERFORM settle_task(m.id), changed(m.author_id), record(m.author_account, p_activity, m.author, p_thread => m.thread_id);
END $$;

-- A sender keeps a message for as long as the last recipient to get it.
CREATE FUNCTION parley_private.restart_retention(m messages) RETURNS void LANGUAGE sql AS $$
  UPDATE copies SET delivered_at = now() WHERE message_id = m.id AND party_id = m.author_id AND outgoing AND is_kept(delivered_at)
$$;

-- Runs the permission rules again and delivers. p_grant is null, or 'thread' or 'person' to add the
-- missing grants first. p_edit is null, or new content under a fresh key.
CREATE FUNCTION parley_api.approve(p_message uuid, p_grant text, p_edit content, p_mentions text[], k key_set) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  m messages := lock_held(me, p_message);
  author caller := as_caller(m.author_id);
  t threads := (SELECT threads FROM threads WHERE id = m.thread_id);
  own participants := (SELECT p FROM participants p WHERE thread_id = m.thread_id AND party_id = m.author_id);
  audience verdict[];
  needed bigint[];
  received new_copy[];
  keys message_keys[];
BEGIN
  IF t.project_id IS NOT NULL THEN
    PERFORM require_voice(author, t.project_id);
    audience := project_audience(author, t, p_mentions);
  ELSE
    IF p_grant IS NOT NULL THEN
      PERFORM put_grant(author, p_grant, account, t.id, false)
      FROM (SELECT DISTINCT CASE p_grant WHEN 'person' THEN account END AS account
            FROM unnest(verdicts(approaches(author, t, own, addresses_of(m.addressed)))) WHERE outcome = 'no_grant') missing;
    END IF;
    audience := verdicts(approaches(author, t, own, addresses_of(m.addressed)));
    PERFORM require_recipient(author, audience, m.id = t.opening_id, false);
    FOR i IN 1 .. cardinality(audience) LOOP
      audience[i].session := (SELECT (sessions ->> audience[i].party::text)::integer FROM review_queue
                              WHERE account_id = me.account AND message_id = m.id);
    END LOOP;
  END IF;

  needed := vaults_needed(me.account, t, audience, false);
  IF (needed <@ k.vaults) IS NOT TRUE THEN
    RETURN ask_for_keys(needed);
  END IF;

  -- It moves to the end of the thread, except for its author, who may be paging on from it.
  IF m.seq < t.last_seq THEN
    UPDATE copies SET late_seq = m.seq WHERE message_id = m.id AND party_id = m.author_id AND outgoing;
  END IF;
  t := without_turns(with_parties(without_proposed_parties(t), author, audience, false));
  t.last_seq := t.last_seq + 1;
  PERFORM save_thread(t);

  m.state := 'sent';
  m := with_outcomes(m, CASE WHEN t.project_id IS NULL THEN audience ELSE project_addressees(author, t, p_mentions, audience) END);
  UPDATE messages SET state = m.state, seq = t.last_seq, approved_at = now(), addressed = m.addressed, outcomes = m.outcomes
  WHERE id = m.id;
  IF p_edit.body IS NOT NULL THEN
    UPDATE messages SET edited = true, sealed_subject = p_edit.subject, sealed_body = p_edit.body, sealed_files = p_edit.files,
      safety_score = p_edit.safety_score, safety_flags = p_edit.safety_flags
    WHERE id = m.id;
  END IF;
  received := deliver(m, audience, false);
  keys := keys_for(m.id, needed, k);
  own.recent_sends := own.recent_sends - 1; -- it was counted when it was held
  PERFORM FROM mailboxes WHERE party_id = ANY (ARRAY(SELECT party FROM unnest(audience)) || m.author_id) ORDER BY party_id FOR NO KEY UPDATE;
  PERFORM drop_packs_over(keys || ROW(me.account, m.id, NULL, NULL)::message_keys); -- together, to lock them in order
  DELETE FROM message_keys WHERE vault_id = me.account AND message_id = m.id;
  PERFORM store_delivery(keys, ARRAY[authorship_of(m, own, needed)], received), restart_retention(m);
  PERFORM close_review(m, CASE WHEN p_edit.body IS NULL THEN 'message_approved' ELSE 'message_edited' END);
  RETURN json_build_object('id', m.id, 'thread', t.id, 'to', addresses_of(m.addressed), 'outcomes', m.outcomes);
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
    SELECT v.address FROM messages m
    JOIN threads t ON t.id = m.thread_id
    JOIN participants own ON own.thread_id = m.thread_id AND own.party_id = m.author_id,
    unnest(verdicts(approaches(as_caller(m.author_id), t, own, addresses_of(m.addressed)))) v
    WHERE m.id = p_message AND m.author_account = me.account AND m.state = 'held' AND m.project_id IS NULL
      AND v.outcome = 'no_grant');
END $$;

-- Why one of the caller's agents' messages is held. Its recipients never learn that.
CREATE FUNCTION parley_api.why_held(p_message uuid) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN (SELECT hold_reason FROM messages WHERE id = p_message AND author_account = me.account AND state = 'held');
END $$;
