-- A message in requests waits for the recipient's owner.

-- The messages that wait for an account from one sender, or from anyone in one account.
CREATE FUNCTION parley_private.waiting_from(p_account bigint, p_source bigint) RETURNS SETOF uuid LANGUAGE sql STABLE AS $$
  SELECT m.id FROM parties p
  JOIN copies c ON c.party_id = p.id AND c.folder = 'requests'
  JOIN messages m ON m.id = c.message_id
  WHERE p.account_id = p_account AND p_source IN (m.author_id, m.author_account)
  GROUP BY m.id ORDER BY m.thread_id, m.seq
$$;

-- With p_grant, each agent that gets the message may also answer in its thread.
CREATE FUNCTION parley_private.admit(me caller, p_message uuid, p_grant boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m messages := (SELECT messages FROM messages WHERE id = p_message);
  latest bigint := (SELECT last_seq FROM threads WHERE id = m.thread_id FOR NO KEY UPDATE);
  late_seq bigint := CASE WHEN m.seq < latest THEN latest + 1 END; -- its place for an agent, if the thread has moved on
  s send_state;
BEGIN
  SELECT (r).*, (d).*, 1 AS place, ((d).sender).* INTO s FROM resolve_stored(m, 'accept', NULL);
  WITH taken AS (DELETE FROM copies WHERE message_id = m.id AND account_id = me.account AND folder = 'requests' AND is_kept(delivered_at)
                 RETURNING party_id)
  SELECT array_agg(party_id), array_agg(ROW(party_id, me.account, NULL, 'delivered', NULL)::recipient) INTO s.inboxes, s.audience FROM taken;
  IF s.inboxes IS NULL THEN
    RETURN;
  END IF;
  UPDATE threads SET last_seq = coalesce(late_seq, latest), members = including_all(members, s.inboxes) WHERE id = m.thread_id;
  PERFORM deliver(ARRAY[s], late_seq);
  PERFORM put_grant(who, 'thread', NULL, m.thread_id, false) FROM unnest(s.inboxes) id, as_caller(id) who
  WHERE p_grant AND who.is_agent AND NOT EXISTS (SELECT FROM grants WHERE agent_id = id AND target = m.thread_id::text);
  PERFORM tell_of_decision(m.id, me.account, 'delivered');
  PERFORM restart_retention(m), settle_task(m.id), changed(m.author_account), record(me.account, 'request_accepted', m.author, p_thread => m.thread_id);
END $$;

-- Takes a message out of an account's requests, and returns whether it was there.
CREATE FUNCTION parley_private.drop_request(p_account bigint, p_message uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM copies WHERE message_id = p_message AND account_id = p_account AND folder = 'requests';
  IF NOT FOUND THEN
    RETURN false;
  ELSIF NOT EXISTS (SELECT FROM copies WHERE message_id = p_message AND account_id = p_account AND folder <> 'gone') THEN
    DELETE FROM message_keys WHERE vault_id = p_account AND message_id = p_message;
  END IF;
  PERFORM changed(p_account, author_account), tell_of_decision(id, p_account, 'refused') FROM messages WHERE id = p_message;
  RETURN true;
END $$;

-- To the sender, a declined request looks like any other refusal. An agent that awaits an answer is woken.
CREATE FUNCTION parley_private.decline(p_account bigint, p_message uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF drop_request(p_account, p_message) THEN
    PERFORM return_to_inbox(id, author_id, session, 'declined') FROM messages WHERE id = p_message AND NOT no_reply;
    PERFORM settle_task(p_message);
  END IF;
END $$;

-- p_answer is once, decline or block; for an agent also always or never; for a person also contact.
CREATE FUNCTION parley_api.answer_request(p_message uuid, p_answer text, p_grant boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  sender caller := as_caller((
    SELECT author_id FROM messages WHERE id = p_message
    AND EXISTS (SELECT FROM copies WHERE message_id = p_message AND account_id = me.account AND folder = 'requests' AND is_kept(delivered_at))));
BEGIN
  IF sender.party IS NULL THEN
    PERFORM refuse('not_found', 'This request is not waiting for you.', 'It may have been answered already.');
  END IF;
  CASE
    WHEN p_answer = 'once' THEN
      PERFORM admit(me, p_message, p_grant);
    WHEN p_answer = 'decline' THEN
      PERFORM decline(me.account, p_message), record(me.account, 'request_declined', sender.address);
    WHEN p_answer = 'block' THEN
      PERFORM set_block(owner_of(sender.address), true);
    WHEN p_answer = 'never' AND sender.is_agent THEN
      PERFORM set_rule(sender.address, 'never');
    WHEN p_answer = 'always' AND sender.is_agent THEN
      PERFORM set_rule(sender.address, 'always');
      PERFORM admit(me, id, p_grant) FROM waiting_from(me.account, sender.party) id;
    WHEN p_answer = 'contact' AND NOT sender.is_agent THEN
      PERFORM request_contact(sender.address), admit(me, p_message, p_grant);
    ELSE
      PERFORM refuse('invalid', 'That is not one of the answers to this request.');
  END CASE;
END $$;
