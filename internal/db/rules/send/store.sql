-- Step four: the rows. Every request that comes here has been allowed and counted, and no two are in one thread.

CREATE FUNCTION parley_private.store(p_requests send_request[], p_destinations destination[], p_decisions decision[])
RETURNS send_result[] LANGUAGE plpgsql AS $$
DECLARE
  results send_result[];
  unfinished integer[];
  n integer;
BEGIN
  WITH sends AS (
    SELECT s.*, CASE WHEN hold_reason IS NULL THEN coalesce(outcomes, '{}') ELSE all_held(addressed) END AS told
    FROM unnest(p_requests, p_destinations, p_decisions) WITH ORDINALITY s
  ), new_threads AS (
    INSERT INTO threads (id, opening_id, project_id, last_seq, paused, has_no_reply, has_task,
                         parties, addresses, members, stopped_agents, turn_agents, turn_sessions)
    SELECT thread_id, id, project_id, 1, false, no_reply, task_id IS NOT NULL,
           coalesce(joining, '{}'), coalesce(joining_addresses, '{}'), (sender).party || CASE WHEN project_id IS NULL THEN inboxes END, '{}',
           CASE WHEN (sender).is_agent AND hold_reason IS NULL THEN ARRAY[(sender).party] ELSE '{}' END,
           CASE WHEN (sender).is_agent AND hold_reason IS NULL THEN ARRAY[session] ELSE '{}' END
    FROM sends WHERE (existing).id IS NULL
  ), new_messages AS (
    INSERT INTO messages (id, thread_id, opening_id, seq, project_id, reply_to, task_id, sent_at, edited,
                          author_id, author_account, author, session, no_reply, state, hold_reason, addressed, outcomes,
                          key_hash, request_hash, fingerprint, safety_score, safety_flags, sealed_subject, sealed_files, sealed_body, by_outside)
    SELECT id, thread_id, coalesce((existing).opening_id, id), coalesce((existing).last_seq, 0) + 1, project_id, reply_to, task_id, now(), false,
           (sender).party, (sender).account, (sender).address, session, no_reply,
           CASE WHEN hold_reason IS NULL THEN 'sent' ELSE 'held' END, hold_reason, coalesce(addressed, '{}'), told,
           key_hash, request_hash, fingerprint, safety_score, safety_flags, sealed_subject, sealed_files, sealed_body,
           (SELECT is_outside FROM parties WHERE id = (sender).party)
    FROM sends
  )
  SELECT array_agg(ROW(r.*)::send_result),
         array_agg(ordinality::integer) FILTER (WHERE num_nonnulls(s.hold_reason, reply_to, task_id, question_hash) > 0)
  INTO results, unfinished
  FROM sends s, LATERAL (
    SELECT s.id, thread_id AS thread, s.hold_reason, s.addressees, told AS outcomes,
           CASE WHEN cardinality((existing).turn_agents) >= 23 THEN turns_left(existing, (sender).party, session, s.hold_reason IS NOT NULL) END AS turns_left,
           CASE WHEN task_id IS NOT NULL AND task_state IS NULL THEN task_worked_by(task_id, (sender).party) END AS open_task,
           cardinality(s.inboxes) AS inboxes, NULL::json AS refusal, NULL::json AS needs) r;

  PERFORM deliver(p_requests, p_destinations, p_decisions, 'send');
  FOREACH n IN ARRAY coalesce(unfinished, '{}') LOOP
    PERFORM finish_send(p_requests[n], p_destinations[n], p_decisions[n]);
  END LOOP;
  RETURN results;
END $$;

CREATE FUNCTION parley_private.all_held(p_parties bigint[]) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN array_fill('held'::text, ARRAY[coalesce(cardinality(p_parties), 0)]);
END $$;

-- What only some messages need.
CREATE FUNCTION parley_private.finish_send(r send_request, d destination, decided decision) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF decided.hold_reason IS NOT NULL THEN
    INSERT INTO review_queue (account_id, message_id, sessions)
    SELECT (d.sender).account, r.id, jsonb_object_agg(party, for_session) FROM unnest(decided.audience) WHERE for_session IS NOT NULL;
  END IF;
  IF r.reply_to IS NOT NULL THEN
    PERFORM mark_read((d.sender).party, ARRAY[r.reply_to]);
  END IF;
  IF d.task_id IS NOT NULL THEN
    PERFORM act_as(r.proof), add_to_task(r, d, decided.audience);
  END IF;
  IF r.question_hash IS NOT NULL THEN
    PERFORM store_question(r, d);
  END IF;
END $$;
