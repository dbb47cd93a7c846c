-- An agent's questions to its owner.

-- A question is open until the owner writes in its thread or files it away. That is worked out on
-- each read, so a send has nothing to do for questions.
CREATE FUNCTION parley_private.is_unanswered(q questions) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM participants WHERE thread_id = q.thread_id AND party_id = q.account_id
                 AND (NOT has_posted AND shelf = 'inbox') IS TRUE)
$$;

-- An answer that is fresh and unread. An agent that asks again meanwhile is still waiting for that one.
CREATE FUNCTION parley_private.has_fresh_answer(q questions) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM copies WHERE party_id = q.agent_id AND thread_id = q.thread_id AND unread
                 AND position > position_after(0) - 600e6)
$$;

-- Makes a message that has just been stored a question, so the two commit together.
CREATE FUNCTION parley_private.store_question(s send_state) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  most constant integer := 20;
BEGIN
  IF (s.is_agent AND s.is_new AND s.recipients = ARRAY[split_part(s.address, '/', 1)]) IS NOT TRUE THEN
    PERFORM refuse('invalid', 'A question is an agent''s new message to its owner.');
  END IF;
  -- The send has locked the owner's mailbox, so one agent's questions come here one at a time.
  DELETE FROM questions q WHERE agent_id = s.party AND NOT is_unanswered(q) AND NOT has_fresh_answer(q);
  IF (SELECT count(*) FROM questions q WHERE agent_id = s.party AND is_unanswered(q)) >= most THEN
    PERFORM refuse('rate_limited', format('You have %s unanswered questions, which is the limit.', most),
      'Wait for your owner to answer one, or write to them with post_message.');
  END IF;
  INSERT INTO questions (message_id, thread_id, account_id, agent_id, fingerprint, sealed_choices)
  VALUES (s.id, s.thread_id, s.account, s.party, s.question_hash, s.sealed_choices);
END $$;

-- The question that the calling agent has put in these words and still waits on, if there is one.
CREATE FUNCTION parley_api.asked_already(p_fingerprint bytea) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  RETURN (SELECT json_build_object('id', message_id, 'thread', thread_id) FROM questions q
          WHERE agent_id = me.party AND fingerprint = p_fingerprint AND (is_unanswered(q) OR has_fresh_answer(q)) LIMIT 1);
END $$;

-- Once an agent has been handed an answer, the same words are a new question: one yes is never used twice.
CREATE FUNCTION parley_api.close_question(p_message uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
BEGIN
  DELETE FROM questions q WHERE message_id = p_message AND agent_id = me.party AND NOT is_unanswered(q);
END $$;

-- For an owner who is about to file a thread away: its agent must not wait for ever.
CREATE FUNCTION parley_private.tell_of_dismissal(p_account bigint, p_thread uuid) RETURNS void LANGUAGE sql AS $$
  SELECT return_to_inbox(q.message_id, q.agent_id, session_that_wrote(q.message_id, q.agent_id), 'dismissed')
  FROM questions q WHERE message_id = (SELECT opening_id FROM threads WHERE id = p_thread) AND (account_id = p_account) IS TRUE AND is_unanswered(q)
$$;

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
