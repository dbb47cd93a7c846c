-- Step one: who is writing, and where to. Nothing is stored.

CREATE FUNCTION parley_private.resolve(p_requests send_request[], OUT destinations destination[]) LANGUAGE plpgsql AS $$
DECLARE
  has_keys boolean;
  has_replies boolean;
  has_files boolean;
BEGIN
  SELECT array_agg(ROW(d.*)::destination), bool_or(key_hash IS NOT NULL), bool_or(NOT is_new), bool_or(file_ids IS NOT NULL)
  INTO destinations, has_keys, has_replies, has_files
  FROM unnest(p_requests) r LEFT JOIN LATERAL (SELECT * FROM holder(proof, true) OFFSET 0) me ON true,
  LATERAL (SELECT CASE WHEN party IS NULL THEN 'bad_credential' WHEN is_agent = (session IS NULL) THEN 'wrong_session' END AS stopped_by,
                  'send' AS act, ROW(me.*)::caller AS sender, coalesce(reply_to, thread) IS NULL AS is_new,
                  new_thread AS thread_id, NULL::threads AS existing, NULL::participants AS own, project_named(project) AS project_id,
                  addresses AS recipients, CASE WHEN task_state IS NOT NULL THEN coalesce(task, id) END AS task_id) d;
  IF has_keys THEN
    destinations := find_retries(p_requests, destinations);
  END IF;
  IF has_replies THEN
    destinations := find_threads(p_requests, destinations);
  END IF;
  IF has_files THEN
    PERFORM lock_files(file_ids) FROM unnest(p_requests);
  END IF;
END $$;

-- Nobody has a seat in project 0, so an unknown name is refused as a hidden one is.
CREATE FUNCTION parley_private.project_named(p_name text) RETURNS bigint LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN coalesce(project_at(p_name), 0);
END $$;

-- A request whose retry key has been used gets the first result, and trips no brake.
CREATE FUNCTION parley_private.find_retries(p_requests send_request[], INOUT destinations destination[]) LANGUAGE plpgsql AS $$
DECLARE
  keys bytea[] := ARRAY(SELECT key_hash FROM unnest(p_requests), pg_advisory_xact_lock(hashtextextended(key_hash::text, 0)));
  n integer;
  reason text;
BEGIN
  FOR n, reason IN
    SELECT ordinality, CASE WHEN first.request_hash = s.request_hash THEN 'retry' WHEN first.request_hash IS NOT NULL THEN 'key_reused' ELSE 'later' END
    FROM unnest(p_requests, destinations) WITH ORDINALITY s
    LEFT JOIN LATERAL (SELECT request_hash FROM messages WHERE key_hash = s.key_hash AND (author_id = (sender).party) IS TRUE OFFSET 0) first ON true
    WHERE stopped_by IS NULL AND key_hash IS NOT NULL AND (first.request_hash IS NOT NULL OR array_position(keys, key_hash) < ordinality)
  LOOP
    destinations[n].stopped_by := reason;
  END LOOP;
END $$;

-- Locks the thread of each reply. What is read after that cannot change before the commit.
CREATE FUNCTION parley_private.find_threads(p_requests send_request[], p_destinations destination[]) RETURNS destination[] LANGUAGE plpgsql AS $$
DECLARE
  locked threads[];
  ids uuid[];
BEGIN
  SELECT array_agg(t), array_agg((t).id) INTO locked, ids
  FROM unnest(p_requests, p_destinations),
  LATERAL (SELECT CASE WHEN stopped_by IS NULL THEN coalesce(
    (SELECT id FROM threads WHERE id = thread AND reply_to IS NULL), thread_of_message(proof, coalesce(reply_to, thread))) END AS named OFFSET 0) x
  LEFT JOIN LATERAL (
    SELECT t FROM threads t WHERE id = named AND EXISTS (
      SELECT FROM participants WHERE thread_id = id AND party_id = ANY (parties_of((sender).party, (sender).account) || project_id)
      AND is_listed(party_id, shelf, parties_of((sender).party, (sender).account), projects_of((sender).party)) OFFSET 0)
    FOR NO KEY UPDATE) found ON true;

  RETURN ARRAY(
    SELECT CASE WHEN s.stopped_by IS NULL AND NOT s.is_new THEN ROW(d.*)::destination ELSE p_destinations[ordinality] END
    FROM unnest(p_requests, p_destinations) WITH ORDINALITY s,
    LATERAL (SELECT locked[ordinality] AS t, (SELECT p FROM participants p WHERE thread_id = ids[ordinality] AND party_id = (sender).party) AS side OFFSET 0) x,
    LATERAL (SELECT CASE WHEN (t).id IS NULL THEN CASE WHEN reply_to IS NULL THEN 'no_thread' ELSE 'no_message' END
                         WHEN array_position(ids, (t).id) < ordinality THEN 'later'
                         WHEN num_nonnulls(reply_to, thread, addresses, project) > 1 THEN disagreement(p_requests[ordinality], sender, t) END AS stopped_by,
                    act, sender, is_new, (t).id AS thread_id, t AS existing, side AS own, (t).project_id,
                    -- Everyone else, and the sender's own inbox if it has been writing to itself.
                    CASE WHEN is_remote((sender).address) THEN named_in_thread(addresses, (t).addresses)
                         WHEN (sender).party = ANY ((side).heard_from) THEN (t).addresses
                         ELSE array_remove((t).addresses, (sender).address) END AS recipients,
                    coalesce(task, task_id, CASE WHEN (t).has_task THEN task_answered(proof, sender, (t).id, reply_to) END) AS task_id) d);
END $$;

CREATE FUNCTION parley_private.thread_of_message(p_proof text, p_message uuid) RETURNS uuid LANGUAGE plpgsql STRICT AS $$
BEGIN
  PERFORM act_as(p_proof);
  RETURN (SELECT thread_id FROM readable_messages WHERE id = p_message);
END $$;

-- A reply may name its thread, project and recipients as well, if that changes nothing.
CREATE FUNCTION parley_private.disagreement(r send_request, sender caller, t threads) RETURNS text LANGUAGE sql AS $$
  SELECT CASE WHEN r.thread <> t.id AND thread_of_message(r.proof, r.thread) IS DISTINCT FROM t.id THEN 'other_thread'
              WHEN project_named(r.project) <> coalesce(t.project_id, -1) OR NOT (named @> others AND named <@ others) THEN 'other_audience' END
  FROM array_remove(r.addresses, sender.address) named, array_remove(t.addresses, sender.address) others WHERE NOT is_remote(sender.address)
$$;

-- For a person's act on a thread that they can see.
CREATE FUNCTION parley_private.lock_thread(p_thread uuid, OUT t threads) LANGUAGE plpgsql AS $$
BEGIN
  SELECT * INTO t FROM threads WHERE id = p_thread AND EXISTS (SELECT FROM joined_threads WHERE id = p_thread) FOR NO KEY UPDATE;
  PERFORM refuse_not_found('thread') WHERE NOT FOUND;
END $$;
