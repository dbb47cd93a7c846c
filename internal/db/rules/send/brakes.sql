-- Brakes stop agents from talking in circles. They work per thread and never slow a person.

CREATE FUNCTION parley_private.paused_refusal() RETURNS json LANGUAGE sql IMMUTABLE AS $$
  SELECT '{"code": "paused", "message": "This thread is paused: agents took 30 turns with no person.",
           "next": "A person in the thread can press Resume. You can still write to your owner in a new thread."}'::json
$$;

CREATE FUNCTION parley_private.brake_no_reply(me caller, t threads, d draft) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  wants_none boolean;
BEGIN
  IF d.reply_to IS NOT NULL THEN
    SELECT no_reply INTO wants_none FROM messages WHERE id = d.reply_to;
  ELSIF t.project_id IS NULL THEN
    SELECT no_reply INTO wants_none FROM readable_messages
    WHERE thread_id = t.id AND state = 'sent' AND (author_id <> me.party OR session <> d.session)
    ORDER BY seq DESC LIMIT 1;
  END IF;
  IF wants_none THEN
    PERFORM refuse('no_reply_wanted', 'The message that this answers was marked as needing no reply.',
      'Do not answer it. For a new matter, start a new thread.');
  END IF;
END $$;

CREATE FUNCTION parley_private.brake_repeat(me caller, t threads, p_fingerprint bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM messages
  WHERE author_id = me.party AND thread_id = t.id AND fingerprint = p_fingerprint AND sent_at > now() - interval '1 hour'
  OFFSET 1 LIMIT 1;
  IF FOUND THEN
    PERFORM refuse('repeated', 'You have said this twice in this thread in the past hour.',
      'Wait for an answer, or tell your owner in a new thread.');
  END IF;
END $$;

-- Returns a bound on the agent's sends here in the past hour. They are really counted only when
-- the running bound reaches the budget.
CREATE FUNCTION parley_private.brake_budget(me caller, t threads, p_recent integer) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  budget bigint := setting('thread_budget');
BEGIN
  IF p_recent >= budget THEN
    SELECT count(*) INTO p_recent FROM messages
    WHERE author_id = me.party AND thread_id = t.id AND sent_at > now() - interval '1 hour';
    IF p_recent >= budget THEN
      PERFORM refuse('over_budget', format('You have used your budget of %s messages an hour in this thread.', budget),
        'Wait, or tell your owner in a new thread.');
    END IF;
  END IF;
  RETURN p_recent;
END $$;

-- The agents in a loop: two or more voices with three or more turns each. The same is asked of
-- whole agents, so that fresh session names hide nothing.
CREATE FUNCTION parley_private.looping_agents(t threads) RETURNS bigint[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN ARRAY(
    WITH turns AS (SELECT agent, session, agent IS DISTINCT FROM lag(agent) OVER (ORDER BY n) AS changes_agent
                   FROM unnest(t.turn_agents, t.turn_sessions) WITH ORDINALITY u(agent, session, n)),
         voices AS (SELECT agent FROM turns GROUP BY agent, session HAVING count(*) >= 3),
         agents AS (SELECT agent FROM turns WHERE changes_agent GROUP BY agent HAVING count(*) >= 3)
    SELECT agent FROM voices WHERE (SELECT count(*) FROM voices) >= 2
    UNION SELECT agent FROM agents WHERE (SELECT count(*) FROM agents) >= 2);
END $$;

CREATE FUNCTION parley_private.opens_turn(t threads, p_agent bigint, p_session integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (t.turn_agents[cardinality(t.turn_agents)], t.turn_sessions[cardinality(t.turn_sessions)])
         IS DISTINCT FROM (p_agent, p_session)
$$;

CREATE FUNCTION parley_private.is_stopped(t threads, p_agent bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT t.paused OR p_agent = ANY (t.stopped_agents)
$$;

CREATE FUNCTION parley_private.without_turns(t threads) RETURNS threads LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  t.turn_agents := '{}';
  t.turn_sessions := '{}';
  RETURN t;
END $$;

-- Stores a pause if this message would prolong a loop, and tells the people concerned.
CREATE FUNCTION parley_private.brake_loop(me caller, t threads, p_session integer) RETURNS threads LANGUAGE plpgsql AS $$
DECLARE
  looping bigint[];
  told bigint;
BEGIN
  IF cardinality(t.turn_agents) < 30 OR NOT opens_turn(t, me.party, p_session) THEN
    RETURN t;
  END IF;
  looping := looping_agents(t);
  IF looping = '{}' THEN
    RETURN t;
  ELSIF cardinality(looping) > 1 THEN
    t.paused := true;
  ELSE
    t.stopped_agents := t.stopped_agents || looping;
  END IF;
  t := without_turns(t);
  PERFORM save_thread(t);
  FOR told IN
    INSERT INTO pauses (thread_id, account_id)
    SELECT DISTINCT t.id, account_id FROM participants
    WHERE thread_id = t.id AND party_id IS DISTINCT FROM t.project_id AND (t.paused OR party_id = ANY (looping))
    ON CONFLICT DO NOTHING RETURNING account_id
  LOOP
    PERFORM record(told, 'thread_paused', p_thread => t.id);
  END LOOP;
  RETURN t;
END $$;

-- Counts a message that others will see. The latest 200 turns are enough to find any loop.
CREATE FUNCTION parley_private.with_turn(t threads, me caller, p_session integer) RETURNS threads LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  keep_from integer := greatest(1, cardinality(t.turn_agents) - 198);
BEGIN
  IF NOT me.is_agent THEN
    RETURN without_turns(t);
  ELSIF opens_turn(t, me.party, p_session) THEN
    t.turn_agents := t.turn_agents[keep_from:] || me.party;
    t.turn_sessions := t.turn_sessions[keep_from:] || p_session;
  END IF;
  RETURN t;
END $$;

CREATE FUNCTION parley_private.turns_left(t threads) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN cardinality(t.turn_agents) BETWEEN 24 AND 30 THEN 30 - cardinality(t.turn_agents) END
$$;

CREATE FUNCTION parley_api.resume(p_thread uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  t threads := lock_thread(p_thread);
  told bigint[];
BEGIN
  IF NOT t.paused AND t.stopped_agents = '{}' THEN
    RETURN;
  END IF;
  t.paused := false;
  t.stopped_agents := '{}';
  PERFORM save_thread(without_turns(t));
  WITH lifted AS (DELETE FROM pauses WHERE thread_id = t.id RETURNING account_id)
  SELECT array_agg(account_id) INTO told FROM lifted;
  PERFORM record(account, 'thread_resumed', me.address, p_thread => t.id)
  FROM unnest(including(told, me.account)) account;
END $$;
