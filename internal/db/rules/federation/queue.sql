-- What goes to other servers joins the queue in the transaction of the change that it reports.

-- The sender's server has said yes. The rest of the rules are the recipient's server's to apply, and
-- meanwhile the stand-in takes the message. Mail from one stand-in to another goes nowhere: nobody forwards.
CREATE FUNCTION parley_private.way_out(s caller, p_address text, p_shut_out boolean) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN is_remote(s.address) OR NOT p_shut_out AND obstacle_to(host_of(p_address)) IS NULL THEN 'elsewhere' ELSE 'shut_out' END;
END $$;

CREATE FUNCTION parley_private.queue_messages(p_sends send_state[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  WITH queued AS (
    INSERT INTO peer_queue (host, id, kind, thread_id, details)
    SELECT far.host, s.id, 'message', s.thread_id, jsonb_build_object('state', coalesce(s.task_state, CASE WHEN (s.existing).has_task THEN (
      -- A message that was held has its state in its step.
      SELECT state FROM task_steps WHERE task_id = (SELECT task_id FROM messages WHERE id = s.id) AND number IS NULL AND message_id = s.id) END))
    FROM unnest(p_sends) s,
    LATERAL (SELECT DISTINCT host_of(address) AS host FROM unnest(s.recipients, s.outcomes) u(address, outcome) WHERE outcome = 'queued') far
    WHERE NOT is_remote(s.address) ORDER BY s.place
    RETURNING host)
  INSERT INTO peer_links (host) SELECT DISTINCT host FROM queued q WHERE NOT EXISTS (SELECT FROM peer_links WHERE host = q.host OFFSET 0) ON CONFLICT DO NOTHING;
  PERFORM changed(-31);
END $$;

-- Queues an item with no text, if p_from is here and p_to on a server that takes it.
CREATE FUNCTION parley_private.queue_item(p_kind text, p_from text, p_to text, p_details jsonb, p_thread uuid DEFAULT NULL) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF is_remote(p_to) AND NOT is_remote(p_from) AND exchanges_with(host_of(p_to)) THEN
    INSERT INTO peer_queue (host, id, kind, thread_id, details)
    VALUES (host_of(p_to), gen_random_uuid(), p_kind, p_thread, p_details || jsonb_build_object('from', in_full(p_from, own_host()), 'to', ARRAY[p_to]));
    INSERT INTO peer_links (host) SELECT host_of(p_to) WHERE NOT EXISTS (SELECT FROM peer_links WHERE host = host_of(p_to)) ON CONFLICT DO NOTHING;
    PERFORM changed(-31);
  END IF;
END $$;

-- p_state is ask, accept or end. An end needs no open way, since it counts here whatever they hear.
CREATE FUNCTION parley_private.tell_of_contact(p_from text, p_to text, p_state text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF is_remote(p_to) THEN
    PERFORM require_way_to(host_of(p_to)) WHERE p_state <> 'end';
    PERFORM queue_item('contact', p_from, p_to, jsonb_build_object('state', p_state));
  END IF;
END $$;

-- A message's name between servers: its author's host, a slash, and its id there.
CREATE FUNCTION parley_private.name_of_message(p_message uuid) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN coalesce((SELECT host || '/' || id FROM arrivals WHERE message_id = p_message), own_host() || '/' || p_message);
END $$;

-- Tells the author's server what an owner decided about a message that waited in their requests.
CREATE FUNCTION parley_private.tell_of_decision(p_message uuid, p_account bigint, p_state text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM queue_item('receipt', p.address, m.author, jsonb_build_object('message', name_of_message(m.id), 'state', p_state))
  FROM messages m, unnest(m.addressed, m.outcomes) r(party, outcome), LATERAL (SELECT * FROM parties WHERE id = r.party OFFSET 0) p
  WHERE m.id = p_message AND is_remote(m.author) AND r.outcome = 'pending' AND p.account_id = p_account;
END $$;

-- The worker's server reports each state, and the requester's only a cancellation.
CREATE FUNCTION parley_private.tell_of_state(k tasks) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  details jsonb := jsonb_build_object('task', name_of_message(k.id), 'state', k.state, 'session', k.session);
BEGIN
  PERFORM queue_item('task', k.worker, k.requester, details, k.thread_id);
  PERFORM queue_item('task', k.requester, k.worker, details, k.thread_id)
  FROM messages WHERE id = k.id AND state = 'sent' AND k.state = 'canceled';
END $$;

-- A step with a message crosses as that message. One that a peer has just reported does not go back.
CREATE FUNCTION parley_private.pass_step_on() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM tell_of_state(k) FROM tasks k
  WHERE id = NEW.task_id AND (is_remote(requester) OR is_remote(worker)) AND current_setting('parley.received_task', true) IS DISTINCT FROM id::text;
  RETURN NULL;
END $$;

SET LOCAL ROLE NONE;
CREATE TRIGGER passes_on AFTER INSERT ON task_steps FOR EACH ROW WHEN (NEW.message_id IS NULL) EXECUTE FUNCTION pass_step_on();
SET LOCAL ROLE parley_rules;
