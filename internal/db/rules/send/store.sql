-- Step four: the rows. Every send that comes here has been allowed and counted, and no two are in one thread.

CREATE FUNCTION parley_private.store(p_sends send_state[]) RETURNS void LANGUAGE plpgsql STRICT AS $$
DECLARE
  s send_state;
BEGIN
  WITH new_threads AS (
    INSERT INTO threads (id, opening_id, project_id, last_seq, paused, has_no_reply, has_task,
                         parties, addresses, members, stopped_agents, turn_agents, turn_sessions)
    SELECT thread_id, id, project_id, 1, false, no_reply, task_id IS NOT NULL,
           coalesce(joining, '{}'), coalesce(joining_addresses, '{}'), party || CASE WHEN project_id IS NULL THEN inboxes END, '{}',
           CASE WHEN is_agent AND hold_reason IS NULL THEN ARRAY[party] ELSE '{}' END,
           CASE WHEN is_agent AND hold_reason IS NULL THEN ARRAY[session] ELSE '{}' END
    FROM unnest(p_sends) WHERE is_new)
  INSERT INTO messages (id, thread_id, opening_id, seq, project_id, reply_to, task_id, sent_at, edited,
                        author_id, author_account, author, by_outside, session, no_reply, state, hold_reason, addressed, outcomes,
                        key_hash, request_hash, fingerprint, safety_score, safety_flags, sealed_subject, sealed_files, sealed_body)
  SELECT id, thread_id, coalesce((existing).opening_id, id), coalesce((existing).last_seq, 0) + 1, project_id, reply_to, task_id, now(), false,
         party, account, address, is_outside, session, no_reply,
         CASE WHEN hold_reason IS NULL THEN 'sent' ELSE 'held' END, hold_reason, coalesce(addressed, '{}'), coalesce(outcomes, '{}'),
         key_hash, request_hash, fingerprint, safety_score, safety_flags, sealed_subject, sealed_files, sealed_body
  FROM unnest(p_sends);
  PERFORM deliver(p_sends);

  FOREACH s IN ARRAY p_sends LOOP -- what only some messages need
    CONTINUE WHEN num_nonnulls(s.hold_reason, s.reply_to, s.task_id, s.question_hash, s.file_ids) = 0;
    IF s.hold_reason IS NOT NULL THEN
      INSERT INTO review_queue (account_id, message_id, sessions)
      SELECT s.account, s.id, jsonb_object_agg(party, for_session) FROM unnest(s.audience) WHERE for_session IS NOT NULL;
    END IF;
    PERFORM mark_read(s.party, ARRAY[s.reply_to]) WHERE s.reply_to IS NOT NULL;
    PERFORM act_as(s.proof), add_to_task(s) WHERE s.task_id IS NOT NULL;
    PERFORM store_question(s) WHERE s.question_hash IS NOT NULL;
    PERFORM act_as(s.proof), store_files(s.sender, s.id, s.file_ids) WHERE s.file_ids IS NOT NULL;
  END LOOP;
END $$;
