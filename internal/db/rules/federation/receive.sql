-- Messages from another server. This turns its names into ids, and leaves every decision to send.

-- Fits a request to the thread that its item names, or gives the answer if its server is not in that thread.
CREATE FUNCTION parley_private.place_message(p_host text, p_item jsonb, INOUT r send_request, OUT answer jsonb) LANGUAGE plpgsql AS $$
DECLARE
  origin text := split_part(p_item ->> 'thread', '/', 1);
  shared shared_threads;
  answered uuid := message_named(p_item ->> 'reply_to');
BEGIN
  SELECT * INTO shared FROM shared_threads WHERE name = (p_item ->> 'thread') COLLATE "C";
  IF NOT FOUND AND origin = p_host THEN
    INSERT INTO shared_threads (thread_id, name, servers)
    VALUES (r.new_thread, p_item ->> 'thread', ARRAY(SELECT p_host UNION SELECT host_of(a) FROM unnest(r.addresses) a WHERE is_remote(a)));
  ELSIF (p_host = ANY (shared.servers)) IS NOT TRUE THEN
    -- A third server's thread may still be on its way. One that is here and hidden gets the same answer.
    answer := CASE WHEN origin = own_host() THEN '{"refused": "not_found"}' ELSE '{"later": true}' END;
    RETURN;
  ELSIF EXISTS (SELECT FROM threads WHERE id = shared.thread_id) THEN
    r.thread := shared.thread_id;
    r.reply_to := CASE WHEN thread_of_message(r.proof, answered) = r.thread THEN answered END;
  ELSE
    r.new_thread := shared.thread_id;
  END IF;

  IF p_item ? 'task' THEN -- without that task, or once it has ended, this is a plain message
    PERFORM act_as(r.proof);
    r.task := (SELECT id FROM visible_tasks WHERE id = message_named(p_item ->> 'task') AND (thread_id = r.thread AND is_open) IS TRUE);
    r.task_state := CASE WHEN r.task IS NOT NULL THEN r.task_state END;
  END IF;
  IF r.thread IS NULL THEN -- an address that nobody has here must not keep it from the others
    IF EXISTS (SELECT FROM unnest(r.addresses) a WHERE is_remote(a)) THEN
      PERFORM make_stand_ins(r.addresses, 'recipients ' || p_host); -- apart from its allowance for new authors
    END IF;
    r.addresses := ARRAY(SELECT a FROM unnest(r.addresses) a WHERE EXISTS (SELECT FROM parties WHERE address = a COLLATE "C" OFFSET 0));
  END IF;
END $$;

-- A reply from another server is for those of the thread whom its author's server let it go to.
CREATE FUNCTION parley_private.named_in_thread(p_named text[], p_thread text[]) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN ARRAY(SELECT a FROM unnest(p_thread) a WHERE a = ANY (p_named));
END $$;

-- What a local sender would learn, for each of this server's addresses.
CREATE FUNCTION parley_private.answer_for(p_named text[], result send_result, p_own_host text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF result.refusal ->> 'code' <> 'not_accepting' THEN
    RETURN jsonb_build_object('refused', result.refusal ->> 'code');
  END IF;
  RETURN jsonb_build_object('outcomes', (
    SELECT jsonb_object_agg(in_full(a, p_own_host), CASE result.outcomes[array_position(result.recipients, a)]
      WHEN 'delivered' THEN 'delivered' WHEN 'pending' THEN 'waiting'
      ELSE CASE WHEN EXISTS (SELECT FROM parties WHERE address = a COLLATE "C") THEN 'refused' ELSE 'unknown' END END)
    FROM unnest(p_named) a WHERE NOT is_remote(a)));
END $$;

-- Takes messages in different threads, each under its stand-in's credential, and returns an answer for each.
-- If one lacks a key, none is stored and the answers have "needs", so that no message overtakes another.
CREATE FUNCTION parley_api.receive(p_items jsonb, p_requests send_request[]) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  peer text := lock_arrivals(p_requests[1].proof);
  here text := own_host();
  answers jsonb[] := ARRAY(
    SELECT (SELECT answer FROM arrivals WHERE host = peer AND id = (item ->> 'id')::uuid) FROM jsonb_array_elements(p_items) item);
  placed record;
  going integer[] := '{}';
  requests send_request[] := '{}';
  results send_result[];
  code text;
BEGIN
  IF EXISTS (SELECT FROM (SELECT DISTINCT proof FROM unnest(p_requests)) r WHERE (SELECT host_of(address) FROM holder(r.proof, true)) IS DISTINCT FROM peer) THEN
    PERFORM require_peer(NULL);
  END IF;
  BEGIN
    FOR n IN 1 .. cardinality(p_requests) LOOP
      CONTINUE WHEN answers[n] IS NOT NULL;
      placed := place_message(peer, p_items -> (n - 1), p_requests[n]);
      answers[n] := placed.answer;
      CONTINUE WHEN placed.answer IS NOT NULL;
      going := going || n;
      requests := requests || placed.r;
    END LOOP;
    IF going = '{}' THEN
      RETURN to_jsonb(answers);
    END IF;
    results := send(requests);
    FOR i IN 1 .. cardinality(going) LOOP
      answers[going[i]] := CASE WHEN results[i].needs IS NOT NULL THEN jsonb_build_object('needs', results[i].needs)
                                ELSE answer_for(p_requests[going[i]].addresses, results[i], here) END;
    END LOOP;
    IF EXISTS (SELECT FROM unnest(results) WHERE needs IS NOT NULL) THEN
      RAISE SQLSTATE 'PA001';
    END IF;
  EXCEPTION
    WHEN SQLSTATE 'PA001' THEN
      RETURN to_jsonb(answers);
    WHEN SQLSTATE 'PA000' THEN -- a task's or a file's checks raise
      IF cardinality(p_requests) > 1 THEN
        RAISE;
      END IF;
      GET STACKED DIAGNOSTICS code = PG_EXCEPTION_DETAIL;
      going := '{1}';
      results := NULL;
      answers[1] := jsonb_build_object('refused', code);
  END;

  -- These three are the other server's word. They go on the label, and count for no rule or brake.
  WITH arrived AS (SELECT p_items -> (n - 1) AS item, results[i].id AS message_id, answers[n] AS answer FROM unnest(going) WITH ORDINALITY u(n, i)),
       labelled AS (UPDATE messages SET approved_at = CASE WHEN item @> '{"approved": true}' THEN now() END,
                                        edited = item @> '{"edited": true}', by_outside = item @> '{"outside": true}'
                    FROM arrived WHERE id = message_id AND (item @> '{"approved": true}' OR item @> '{"outside": true}'))
  INSERT INTO arrivals (host, id, message_id, answer) SELECT peer, (item ->> 'id')::uuid, message_id, answer FROM arrived;
  RETURN to_jsonb(answers);
END $$;
