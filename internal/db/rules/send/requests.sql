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
  t threads;
  admitted bigint[];
  recipient caller;
  late_seq bigint;
BEGIN
  SELECT * INTO t FROM threads WHERE id = m.thread_id FOR NO KEY UPDATE;
  WITH taken AS (DELETE FROM copies WHERE message_id = m.id AND account_id = me.account AND folder = 'requests' AND is_kept(delivered_at)
                 RETURNING party_id)
  SELECT array_agg(party_id) INTO admitted FROM taken;
  IF admitted IS NULL THEN
    RETURN;
  ELSIF m.seq < t.last_seq THEN
    t.last_seq := t.last_seq + 1;
    late_seq := t.last_seq;
  END IF;
  FOR recipient IN SELECT who.* FROM unnest(admitted) id, as_caller(id) who ORDER BY id LOOP
    t.members := including(t.members, recipient.party);
    -- A person could read it all along, so its place changes only for an agent.
    PERFORM store_delivery(NULL, NULL, ARRAY[inbox_copy(
      m, ROW(recipient.party, me.account, recipient.address, 'delivered', false, false, NULL)::verdict,
      false, CASE WHEN recipient.is_agent THEN late_seq END)]);
    IF p_grant AND recipient.is_agent AND NOT EXISTS (SELECT FROM grants WHERE agent_id = recipient.party AND target = t.id::text) THEN
      PERFORM put_grant(recipient, 'thread', NULL, t.id, false);
    END IF;
  END LOOP;
  PERFORM restart_retention(m);
  PERFORM save_thread(t), settle_task(m.id), changed(m.author_account), record(me.account, 'request_accepted', m.author, p_thread => t.id);
END $$;

-- To the sender, a declined request looks like any other refusal.
CREATE FUNCTION parley_private.decline(p_account bigint, p_message uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM copies WHERE message_id = p_message AND account_id = p_account AND folder = 'requests';
  IF NOT EXISTS (SELECT FROM copies WHERE message_id = p_message AND account_id = p_account) THEN
    DELETE FROM message_keys WHERE vault_id = p_account AND message_id = p_message;
  END IF;
  PERFORM settle_task(id), changed(p_account, author_account) FROM messages WHERE id = p_message;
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
      PERFORM set_block(split_part(sender.address, '/', 1), true);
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
