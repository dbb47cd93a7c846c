-- The brake on loops. A turn is an unbroken run of messages from one voice.

CREATE FUNCTION parley_private.is_stopped(t threads, p_agent bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT t.paused OR p_agent = ANY (t.stopped_agents)
$$;

CREATE FUNCTION parley_private.opens_turn(t threads, p_agent bigint, p_session integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (t.turn_agents[cardinality(t.turn_agents)], t.turn_sessions[cardinality(t.turn_sessions)]) IS DISTINCT FROM (p_agent, p_session)
$$;

-- How many turns are left after this message, from turn 24 on.
CREATE FUNCTION parley_private.turns_left(s send_state) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  turns integer := cardinality((s.existing).turn_agents) + (s.hold_reason IS NULL AND opens_turn(s.existing, s.party, s.session))::integer;
BEGIN
  RETURN CASE WHEN s.is_agent AND turns BETWEEN 24 AND 30 THEN 30 - turns END;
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

-- Stores a pause if this message would prolong a loop, and tells the people concerned. Sessions of
-- one agent stop only that agent. Returns 'paused' if the sender is among those stopped.
CREATE FUNCTION parley_private.pause_if_looping(s send_state) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  t threads := s.existing;
  looping bigint[] := CASE WHEN opens_turn(t, s.party, s.session) THEN looping_agents(t) ELSE '{}' END;
  told bigint;
BEGIN
  IF looping = '{}' THEN
    RETURN NULL;
  END IF;
  UPDATE threads SET paused = cardinality(looping) > 1, turn_agents = '{}', turn_sessions = '{}',
                     stopped_agents = stopped_agents || CASE WHEN cardinality(looping) = 1 THEN looping END
  WHERE id = t.id RETURNING * INTO t;
  FOR told IN
    INSERT INTO pauses (thread_id, account_id)
    SELECT DISTINCT t.id, account_id FROM participants
    WHERE thread_id = t.id AND party_id IS DISTINCT FROM t.project_id AND (t.paused OR party_id = ANY (looping))
    ON CONFLICT DO NOTHING RETURNING account_id
  LOOP
    PERFORM record(told, 'thread_paused', p_thread => t.id);
  END LOOP;
  RETURN CASE WHEN is_stopped(t, s.party) THEN note_refused(s) END;
END $$;

-- Notes the session to wake when the pause is lifted, which is the agent's last to be refused. Returns 'paused'.
CREATE FUNCTION parley_private.note_refused(s send_state) RETURNS text LANGUAGE sql AS $$
  UPDATE threads SET refused_agents = including(refused_agents, s.party),
                     refused_sessions[array_position(including(refused_agents, s.party), s.party)] = s.session
  WHERE id = s.thread_id RETURNING 'paused'
$$;

-- Each refused agent finds the thread's latest message in its inbox again, saying that it may go on.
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
  PERFORM hold_roster(t.project_id);
  UPDATE threads SET paused = false, stopped_agents = '{}', turn_agents = '{}', turn_sessions = '{}', refused_agents = NULL, refused_sessions = NULL
  WHERE id = t.id;
  PERFORM return_to_inbox(p.last_message_id, r.agent, r.session, 'resumed')
  FROM (SELECT * FROM unnest(t.refused_agents, t.refused_sessions) u(agent, session) ORDER BY agent) r,
  LATERAL (SELECT last_message_id FROM participants WHERE thread_id = t.id AND party_id = coalesce(t.project_id, r.agent) OFFSET 0) p;
  WITH lifted AS (DELETE FROM pauses WHERE thread_id = t.id RETURNING account_id)
  SELECT array_agg(account_id) INTO told FROM lifted;
  PERFORM record(account, 'thread_resumed', me.address, p_thread => t.id) FROM unnest(including(told, me.account)) account;
END $$;

-- Clears the caller's card. The thread stays stopped, and its page still offers Resume.
CREATE FUNCTION parley_api.leave_paused(p_thread uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  DELETE FROM pauses WHERE thread_id = p_thread AND account_id = me.account;
  PERFORM changed(me.account);
END $$;
