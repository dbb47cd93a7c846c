-- An agent's questions to its owner.

-- A question is open until the owner writes in its thread or files it away. That is worked out on
-- each read, so a send has nothing to do for questions.
CREATE FUNCTION parley_private.is_unanswered(q questions) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM participants WHERE thread_id = q.thread_id AND party_id = q.account_id
                 AND (NOT has_posted AND shelf = 'inbox') IS TRUE)
$$;

-- Takes the result of a send in the same statement, so the message and its card commit together.
CREATE FUNCTION parley_api.pose(p_sent json, p_fingerprint bytea, p_sealed_choices bytea) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  most constant integer := 20;
  asked record;
BEGIN
  IF p_sent ->> 'id' IS NULL THEN
    RETURN p_sent; -- nothing was stored
  END IF;
  SELECT id, thread_id INTO asked FROM messages
  WHERE id = (p_sent ->> 'id')::uuid AND (author_id = me.party AND id = opening_id AND addressed = ARRAY[me.account]) IS TRUE;
  IF NOT FOUND OR NOT me.is_agent THEN
    PERFORM refuse_not_found('message to your owner');
  END IF;
  -- The send has locked the owner's mailbox, so one agent's questions come here one at a time.
  DELETE FROM questions q WHERE agent_id = me.party AND NOT is_unanswered(q);
  IF (SELECT count(*) FROM questions WHERE agent_id = me.party) >= most THEN
    PERFORM refuse('rate_limited', format('You have %s unanswered questions, which is the limit.', most),
      'Wait for your owner to answer one, or write to them with post_message.');
  END IF;
  INSERT INTO questions VALUES (asked.id, asked.thread_id, me.account, me.party, p_fingerprint, p_sealed_choices);
  RETURN p_sent;
END $$;

-- The open question that the calling agent has already put in these words, if there is one.
CREATE FUNCTION parley_api.asked_already(p_fingerprint bytea) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  RETURN (SELECT json_build_object('id', message_id, 'thread', thread_id) FROM questions q
          WHERE agent_id = me.party AND fingerprint = p_fingerprint AND is_unanswered(q) LIMIT 1);
END $$;

-- The caller's open questions from p_message on, oldest first.
CREATE FUNCTION parley_api.open_questions(p_message uuid, p_limit integer) RETURNS TABLE (id uuid, choices bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN QUERY SELECT message_id, sealed_choices FROM questions q
  WHERE account_id = me.account AND message_id >= coalesce(p_message, '00000000-0000-0000-0000-000000000000') AND is_unanswered(q)
  ORDER BY message_id LIMIT p_limit;
END $$;
