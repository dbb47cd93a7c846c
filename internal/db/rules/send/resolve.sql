-- Step one: who is writing, and where to. Nothing is stored.

CREATE FUNCTION parley_private.resolve(p_requests send_request[]) RETURNS destination[] LANGUAGE plpgsql AS $$
DECLARE
  destinations destination[];
  has_keys boolean;
  has_replies boolean;
BEGIN
  SELECT array_agg(ROW(d.*)::destination), bool_or(r.key_hash IS NOT NULL), bool_or(coalesce(r.reply_to, r.thread) IS NOT NULL)
  INTO destinations, has_keys, has_replies
  FROM unnest(p_requests) r LEFT JOIN LATERAL (SELECT * FROM holder(r.proof, true) OFFSET 0) me ON true,
  LATERAL (SELECT CASE WHEN me.party IS NULL THEN 'bad_credential'
                       WHEN me.is_agent <> (r.session IS NOT NULL) THEN 'wrong_session' END AS unresolved,
                  ROW(me.*)::caller AS sender,
                  r.new_thread AS thread_id, NULL::threads AS existing, NULL::participants AS own,
                  CASE WHEN r.project IS NOT NULL THEN project_named(r.project) END AS project_id,
                  r.addresses AS recipients,
                  CASE WHEN r.task_state IS NOT NULL THEN coalesce(r.task, r.id) END AS task_id) d;
  IF has_keys THEN
    destinations := find_retries(p_requests, destinations);
  END IF;
  IF has_replies THEN
    destinations := find_threads(p_requests, destinations);
  END IF;
  RETURN destinations;
END $$;

-- Nobody has a seat in project 0, so an unknown name is refused as a hidden one is.
CREATE FUNCTION parley_private.project_named(p_name text) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT coalesce(project_at(p_name), 0)
$$;

-- A request whose retry key has been used gets the first result, and trips no brake.
CREATE FUNCTION parley_private.find_retries(p_requests send_request[], destinations destination[]) RETURNS destination[] LANGUAGE plpgsql AS $$
DECLARE
  keys bytea[];
  retry record;
BEGIN
  SELECT array_agg(key_hash) INTO keys
  FROM unnest(p_requests) r, pg_advisory_xact_lock(hashtextextended(r.key_hash::text, 0));
  FOR retry IN
    SELECT s.ordinality::integer AS n, CASE WHEN first.request_hash = s.request_hash THEN 'retry'
                                            WHEN first.request_hash IS NOT NULL THEN 'key_reused' ELSE 'later' END AS reason
    FROM unnest(p_requests, destinations) WITH ORDINALITY s
    LEFT JOIN LATERAL (SELECT request_hash FROM messages WHERE key_hash = s.key_hash AND (author_id = (s.sender).party) IS TRUE OFFSET 0) first ON true
    WHERE s.unresolved IS NULL AND s.key_hash IS NOT NULL AND (first.request_hash IS NOT NULL OR array_position(keys, s.key_hash) < s.ordinality)
  LOOP
    destinations[retry.n].unresolved := retry.reason;
  END LOOP;
  RETURN destinations;
END $$;

-- Locks the thread of each reply. What is read after that cannot change before the commit.
CREATE FUNCTION parley_private.find_threads(p_requests send_request[], p_destinations destination[]) RETURNS destination[] LANGUAGE plpgsql AS $$
DECLARE
  locked threads[];
  ids uuid[];
BEGIN
  SELECT array_agg(found.t), array_agg((found.t).id) INTO locked, ids
  FROM unnest(p_requests, p_destinations) s,
  LATERAL (SELECT CASE WHEN s.unresolved IS NOT NULL THEN NULL
                       WHEN s.reply_to IS NOT NULL THEN thread_of_message(s.proof, s.reply_to)
                       ELSE coalesce((SELECT id FROM threads WHERE id = s.thread), thread_of_message(s.proof, s.thread)) END AS id OFFSET 0) named
  LEFT JOIN LATERAL (
    SELECT t FROM threads t
    WHERE t.id = named.id
      AND EXISTS (SELECT FROM participants p WHERE p.thread_id = t.id AND p.party_id = ANY (parties_of((s.sender).party, (s.sender).account) || t.project_id)
                  AND is_listed(p.party_id, p.shelf, parties_of((s.sender).party, (s.sender).account), projects_of((s.sender).party)) OFFSET 0)
    FOR NO KEY UPDATE) found ON true;

  RETURN ARRAY(
    SELECT CASE WHEN s.unresolved IS NULL AND coalesce(s.reply_to, s.thread) IS NOT NULL THEN ROW(d.*)::destination ELSE p_destinations[s.ordinality] END
    FROM unnest(p_requests, p_destinations) WITH ORDINALITY s,
    LATERAL (SELECT locked[s.ordinality] AS t,
                    (SELECT p FROM participants p WHERE p.thread_id = ids[s.ordinality] AND p.party_id = (s.sender).party) AS side OFFSET 0) x,
    LATERAL (SELECT CASE WHEN (t).id IS NULL THEN CASE WHEN s.reply_to IS NULL THEN 'no_thread' ELSE 'no_message' END
                         WHEN array_position(ids, (t).id) < s.ordinality THEN 'later'
                         WHEN is_remote((s.sender).address) THEN NULL
                         WHEN s.reply_to IS NOT NULL AND s.thread IS NOT NULL OR s.addresses IS NOT NULL OR s.project IS NOT NULL
                         THEN disagreement(p_requests[s.ordinality], s.sender, t) END AS unresolved,
                    s.sender, (t).id AS thread_id, t AS existing, side AS own, (t).project_id,
                    -- Everyone else, and the sender's own inbox if it has been writing to itself.
                    CASE WHEN is_remote((s.sender).address) THEN named_in_thread(s.addresses, (t).addresses)
                         WHEN (s.sender).party = ANY ((side).heard_from) THEN (t).addresses
                         ELSE array_remove((t).addresses, (s.sender).address) END AS recipients,
                    coalesce(s.task, s.task_id, CASE WHEN (t).has_task THEN task_answered(s.proof, s.sender, (t).id, s.reply_to) END) AS task_id) d);
END $$;

CREATE FUNCTION parley_private.thread_of_message(p_proof text, p_message uuid) RETURNS uuid LANGUAGE plpgsql STRICT AS $$
BEGIN
  PERFORM act_as(p_proof);
  RETURN (SELECT thread_id FROM readable_messages WHERE id = p_message);
END $$;

-- A reply may name its thread, project and recipients as well, if that changes nothing.
CREATE FUNCTION parley_private.disagreement(r send_request, sender caller, t threads) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  named text[] := array_remove(r.addresses, sender.address);
  others text[] := array_remove(t.addresses, sender.address);
BEGIN
  RETURN CASE WHEN r.thread <> t.id AND thread_of_message(r.proof, r.thread) IS DISTINCT FROM t.id THEN 'other_thread'
              WHEN r.project IS NOT NULL AND project_named(r.project) IS DISTINCT FROM t.project_id THEN 'other_audience'
              WHEN NOT (named @> others AND named <@ others) THEN 'other_audience' END;
END $$;

-- For a person's act on a thread that they can see.
CREATE FUNCTION parley_private.lock_thread(p_thread uuid) RETURNS threads LANGUAGE plpgsql AS $$
DECLARE
  t threads;
BEGIN
  SELECT * INTO t FROM threads WHERE id = p_thread AND EXISTS (SELECT FROM joined_threads WHERE id = p_thread) FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('thread');
  END IF;
  RETURN t;
END $$;
