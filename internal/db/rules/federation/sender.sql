-- The job that empties the queue calls these. Two nodes that both send an item do no harm, since a
-- repeat gets its first answer, so a node's turn only saves work.

CREATE FUNCTION parley_private.turn_length() RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT interval '6 seconds'
$$;

-- A server's items in order, without the threads that it has put off. Once such a thread is due, its first
-- item goes alone, since each one offered counts against this server's limit there.
CREATE FUNCTION parley_private.next_items(p_host text, p_limit integer) RETURNS SETOF peer_queue LANGUAGE sql STABLE AS $$
  SELECT * FROM peer_queue q WHERE host = p_host
  AND NOT EXISTS (SELECT FROM peer_queue WHERE host = p_host AND thread_id = q.thread_id AND not_before IS NOT NULL
                  AND (not_before > now() OR number < q.number) IS TRUE OFFSET 0)
  ORDER BY number LIMIT p_limit
$$;

-- Takes the turn for each server that is due and has items, apart from those that this node is busy with. Those that are
-- not listed need a slot: one of p_free, or if their last request did not fail, one of the p_slow that will give way.
CREATE FUNCTION parley_private.take_turns(p_busy text[], p_free integer, p_slow integer, OUT listed text[], OUT unlisted text[], OUT has_more boolean)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  WITH due AS (
    SELECT host, scheme_of(host) IS NOT NULL AS is_listed, failing_since IS NOT NULL AS is_failing, sent_at IS NULL AS is_new, due_at FROM peer_links l
    -- Nothing waits an hour, unless a wrong clock dated it.
    WHERE due_at NOT BETWEEN clock_timestamp() AND now() + interval '1 hour' AND (host = ANY (p_busy)) IS NOT TRUE
    AND EXISTS (SELECT FROM next_items(l.host, 1)) FOR UPDATE SKIP LOCKED
  ), chosen AS (
    SELECT host, is_listed FROM (SELECT *, row_number() OVER (PARTITION BY is_listed ORDER BY is_failing, is_new AND NOT is_failing, due_at) AS place FROM due) d
    WHERE is_listed OR place <= p_free + CASE WHEN is_failing THEN 0 ELSE p_slow END
  ), taken AS (
    UPDATE peer_links SET due_at = now() + turn_length() WHERE host = ANY (ARRAY(SELECT host FROM chosen)))
  SELECT array_agg(host) FILTER (WHERE is_listed), array_agg(host) FILTER (WHERE NOT is_listed), EXISTS (SELECT FROM peer_queue)
  INTO listed, unlisted, has_more FROM chosen;
END $$;

-- Notes what became of a message for one recipient on another server, if its state is one of p_from.
-- Returns whether that is bad news.
CREATE FUNCTION parley_private.note_state(p_message uuid, p_party bigint, p_state text, p_code text, p_from text[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO remote_states AS s VALUES (p_message, p_party, p_state, p_code)
  ON CONFLICT (message_id, party_id) DO UPDATE SET state = p_state, code = p_code WHERE s.state = ANY (p_from);
  RETURN FOUND AND p_state IN ('refused', 'failed');
END $$;

-- Tells the author of a message that did not reach p_party, and does what that means for its task.
CREATE FUNCTION parley_private.bounce(p_message uuid, p_party bigint, p_state text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m record;
  k tasks;
BEGIN
  SELECT id, thread_id, task_id, author_id, author_account, session INTO m FROM messages WHERE id = p_message;
  PERFORM FROM threads WHERE id = m.thread_id FOR NO KEY UPDATE;
  DELETE FROM copies WHERE message_id = m.id AND party_id = p_party;
  PERFORM return_to_inbox(m.id, m.author_id, m.session, CASE p_state WHEN 'failed' THEN 'failed' ELSE 'declined' END);
  PERFORM record(m.author_account, 'not_delivered', NULL, (as_caller(p_party)).address, p_state, m.thread_id, true)
  WHERE m.session IS NULL AND NOT EXISTS (SELECT FROM activity WHERE thread_id = m.thread_id AND account_id = m.author_account AND kind = 'not_delivered' AND is_news);

  SELECT * INTO k FROM tasks WHERE id = m.task_id AND p_party IN (requester_id, worker_id) FOR NO KEY UPDATE;
  IF k.id = m.id AND k.is_open THEN
    PERFORM take_step(k, CASE p_state WHEN 'failed' THEN 'failed' ELSE 'rejected' END, NULL, NULL), tell_requester(k);
  ELSIF k.id <> m.id AND NOT k.is_open THEN
    PERFORM tell_of_state(k); -- or the task would stay open there for good
  END IF;
END $$;

-- Takes items out of the queue with their answers: by number, each with outcomes by address, or refused, or failed.
CREATE FUNCTION parley_private.close_items(p_host text, p_answers jsonb) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  closed record;
  asker caller;
  authors bigint[];
BEGIN
  FOR closed IN
    WITH gone AS (DELETE FROM peer_queue WHERE host = p_host AND number = ANY (ARRAY(SELECT jsonb_object_keys(p_answers)::bigint))
                  RETURNING *, p_answers -> number::text AS answer)
    SELECT gone.*, r.*, CASE WHEN answer ? 'failed' THEN 'failed' WHEN told IN ('delivered', 'waiting') THEN told ELSE 'refused' END AS state,
           coalesce(answer ->> 'failed', answer ->> 'refused', CASE told WHEN 'unknown' THEN 'unknown_recipient' END) AS code
    FROM gone LEFT JOIN LATERAL (
      SELECT m.author_account, party, answer -> 'outcomes' ->> p.address AS told
      FROM (SELECT author_account, addressed, outcomes FROM messages WHERE id = gone.id FOR KEY SHARE) m, unnest(m.addressed, m.outcomes) u(party, outcome),
      LATERAL (SELECT address::text FROM parties WHERE id = party OFFSET 0) p
      WHERE outcome = 'queued' AND host_of(p.address) = p_host) r ON true ORDER BY number
  LOOP
    IF closed.party IS NOT NULL THEN
      authors := including(authors, closed.author_account);
      -- A receipt may have overtaken this answer.
      IF note_state(closed.id, closed.party, closed.state, closed.code, '{}') THEN
        PERFORM bounce(closed.id, closed.party, closed.state);
      END IF;
    ELSIF closed.kind = 'contact' AND closed.details ->> 'state' = 'ask' AND closed.code IS NOT NULL THEN
      asker := as_caller((party_at('@' || split_part(closed.details ->> 'from', '@', 2))).id);
      DELETE FROM contact_requests WHERE from_id = asker.account AND to_id = (party_at(closed.details -> 'to' ->> 0)).id;
      IF FOUND THEN
        PERFORM record(asker.account, 'contact_not_asked', NULL, closed.details -> 'to' ->> 0, closed.code, p_is_news => true);
      END IF;
    END IF;
  END LOOP;
  PERFORM changed(VARIADIC authors) WHERE authors IS NOT NULL;
END $$;

-- Fails some of the items that have waited three days or whose server is cut off, and returns whether there were any.
CREATE FUNCTION parley_private.fail_stale_items(p_host text, p_limit integer) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
  is_cut_off boolean := NOT exchanges_with(p_host);
  stale jsonb := (
    SELECT jsonb_object_agg(number, jsonb_build_object('failed', CASE WHEN is_cut_off OR NOT isfinite(queued_at) THEN 'not_listed' ELSE 'unreachable' END))
    FROM next_items(p_host, p_limit) WHERE is_cut_off OR queued_at < now() - interval '72 hours');
BEGIN
  PERFORM close_items(p_host, stale) WHERE stale IS NOT NULL;
  RETURN stale IS NOT NULL;
END $$;

-- The next items for a server. A message comes still sealed, with its author's wrapped keys. It names only the
-- recipients that it reached or is queued for, and none that its author has blocked since. With nobody left there, item is null.
CREATE FUNCTION parley_private.read_items(p_host text, p_limit integer)
RETURNS TABLE (number bigint, item jsonb, account bigint, key_version integer, wrapped_vault bytea, wrapped_key bytea,
               sealed_subject bytea, sealed_body bytea, sealed_files bytea) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
  here text := own_host();
  items peer_queue[] := ARRAY(SELECT q FROM next_items(p_host, p_limit) q WHERE isfinite(queued_at) AND exchanges_with(p_host));
BEGIN
  INSERT INTO shared_threads (thread_id, name, servers)
  SELECT t.id, here || '/' || t.id, ARRAY(SELECT DISTINCT host_of(a) FROM unnest(t.addresses) a WHERE is_remote(a))
  FROM threads t WHERE t.id = ANY (ARRAY(SELECT thread_id FROM unnest(items) q WHERE NOT EXISTS (SELECT FROM shared_threads WHERE thread_id = q.thread_id OFFSET 0)))
  ORDER BY t.id ON CONFLICT DO NOTHING;
  RETURN QUERY
  SELECT q.number,
         CASE WHEN q.kind <> 'message' THEN q.details WHEN k.wrapped IS NOT NULL AND v.wrapped IS NOT NULL AND p_host = ANY (r.hosts) THEN jsonb_build_object(
           'from', in_full(m.author, here), 'to', r.addresses, 'session', m.session, 'no_reply', m.no_reply,
           'approved', m.approved_at IS NOT NULL, 'edited', m.edited, 'outside', m.by_outside, 'reply_to', name_of_message(m.reply_to),
           'thread', (SELECT name FROM shared_threads WHERE thread_id = m.thread_id))
           || CASE WHEN m.task_id IS NULL THEN '{}' ELSE task_fields(p_host, m.id, m.task_id, q.details ->> 'state') END
         END || jsonb_build_object('id', q.id, 'kind', q.kind),
         m.author_account, v.key_version, v.wrapped, k.wrapped, m.sealed_subject, m.sealed_body, m.sealed_files
  FROM unnest(items) q
  LEFT JOIN LATERAL (SELECT * FROM messages WHERE id = q.id OFFSET 0) m ON true
  LEFT JOIN LATERAL (SELECT * FROM vaults WHERE account_id = m.author_account OFFSET 0) v ON true
  LEFT JOIN LATERAL (SELECT wrapped FROM message_keys WHERE vault_id = m.author_account AND message_id = m.id OFFSET 0) k ON true,
  LATERAL (SELECT array_agg(in_full(p.address, here) ORDER BY u.n) AS addresses, array_agg(host_of(p.address)) AS hosts
           FROM unnest(m.addressed, m.outcomes) WITH ORDINALITY u(party, outcome, n), LATERAL (SELECT * FROM parties WHERE id = u.party OFFSET 0) p
           WHERE u.outcome IN ('delivered', 'pending', 'queued')
             AND NOT EXISTS (SELECT FROM blocks WHERE account_id = m.author_account AND other_id = p.account_id OFFSET 0)
             -- A receipt can come before the answer. After a refusal, that stand-in can no longer read the message's files.
             AND NOT EXISTS (SELECT FROM remote_states WHERE message_id = m.id AND party_id = p.id
                             AND state = 'refused' AND host_of(p.address) = p_host OFFSET 0)) r
  ORDER BY q.number;
END $$;

-- Only the server of the task's other party hears of it.
CREATE FUNCTION parley_private.task_fields(p_host text, p_message uuid, p_task uuid, p_state text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((
    SELECT CASE WHEN id = p_message THEN jsonb_build_object('state', 'submitted')
                ELSE jsonb_build_object('task', name_of_message(id), 'state', p_state) END
    FROM tasks WHERE id = p_task AND p_host IN (host_of(requester), host_of(worker))), '{}');
END $$;

-- Waits grow with the length of the trouble, from half a second to five minutes.
CREATE FUNCTION parley_private.retry_after(p_since timestamptz) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT now() + least(greatest((now() - p_since) / 5, interval '0.5 seconds'), interval '5 minutes')
$$;

-- Notes a request that was answered. p_later has the items whose threads the server does not have yet.
CREATE FUNCTION parley_private.note_sent(p_host text, p_answers jsonb, p_later bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM close_items(p_host, p_answers);
  UPDATE peer_queue SET not_before = retry_after(queued_at) WHERE host = p_host AND number = ANY (p_later) AND isfinite(queued_at);
  UPDATE peer_links SET sent_at = now(), failing_since = NULL WHERE host = p_host;
END $$;

-- Ends a node's turn, with what went wrong if anything did. The queue is measured here, so that no send has to count it.
CREATE FUNCTION parley_private.end_turn(p_host text, p_failure text, p_most integer) RETURNS void LANGUAGE sql AS $$
  SELECT set_config('synchronous_commit', 'off', true);
  UPDATE peer_links SET is_full = EXISTS (SELECT FROM peer_queue WHERE host = p_host OFFSET p_most - 1),
    failing_since = CASE WHEN p_failure IS NULL THEN failing_since ELSE coalesce(failing_since, now()) END,
    due_at = CASE WHEN p_failure IS NULL THEN now() ELSE retry_after(coalesce(failing_since, now())) END,
    failure = coalesce(p_failure, failure), failed_at = CASE WHEN p_failure IS NULL THEN failed_at ELSE now() END
  WHERE host = p_host;
$$;

CREATE FUNCTION parley_private.keep_turn(p_host text, p_most integer) RETURNS void LANGUAGE sql AS $$
  SELECT set_config('synchronous_commit', 'off', true);
  UPDATE peer_links SET due_at = now() + turn_length(), is_full = EXISTS (SELECT FROM peer_queue WHERE host = p_host OFFSET p_most - 1) WHERE host = p_host
$$;
