-- What a session tells its own account, and the little that it tells others.

-- Keeps an agent's sessions bounded by forgetting the one that has been away longest. Call it after
-- adding a session: the highest number then always stays, so no number is given twice.
CREATE FUNCTION parley_private.bound_sessions(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  most constant integer := 1000;
BEGIN
  IF (SELECT count(*) FROM sessions WHERE agent_id = p_agent) <= most THEN
    RETURN;
  END IF;
  DELETE FROM sessions WHERE agent_id = p_agent AND NOT is_present(p_agent, number)
    AND number = (SELECT number FROM sessions WHERE agent_id = p_agent ORDER BY last_seen_at, number LIMIT 1);
  IF NOT FOUND THEN
    PERFORM refuse('rate_limited', format('This agent has %s sessions that are present, which is the limit.', most),
      'Use the name of an existing session, or wait until one has been away for ten minutes.');
  END IF;
END $$;

CREATE FUNCTION parley_api.set_status(p_session integer, p_sealed_status bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
BEGIN
  UPDATE sessions SET sealed_status = p_sealed_status WHERE agent_id = me.party AND number = p_session;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('session');
  END IF;
  PERFORM changed(me.account);
END $$;

-- A session is not running once the connection that it last used has ended. Its mail and its claims still
-- wait out the ten minutes, since it may come back with another.
CREATE FUNCTION parley_private.is_running(p_agent bigint, p_session integer) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN is_present(p_agent, p_session)
     AND EXISTS (SELECT FROM live_credentials WHERE party_id = p_agent
                 AND id = (SELECT credential_id FROM sessions WHERE agent_id = p_agent AND number = p_session));
END $$;

CREATE FUNCTION parley_private.is_agent_present(p_agent bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM sessions WHERE agent_id = p_agent
                 AND CASE WHEN last_seen_at > now() - interval '10 minutes' THEN is_running(p_agent, number) END);
END $$;

CREATE FUNCTION parley_api.is_own_session_present(p_agent bigint, p_session integer) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  RETURN EXISTS (SELECT FROM parties WHERE id = p_agent AND account_id = me.account) AND is_running(p_agent, p_session);
END $$;

-- Those who share a project see whether an agent that is seated there is present, and whether it is
-- working on one of that project's tasks. With p_project null, any that they share counts.
CREATE FUNCTION parley_api.seated_presence(p_agents text[], p_project bigint) RETURNS TABLE (agent text, present boolean, working boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  shared bigint[] := ARRAY(SELECT id FROM unnest(my_projects()) id WHERE id = coalesce(p_project, id));
BEGIN
  RETURN QUERY
  SELECT named, is_agent_present(p.id), EXISTS (
           SELECT FROM tasks k WHERE k.worker_id = p.id AND k.is_open
           AND (k.state = 'working' AND k.project_id = ANY (shared) AND is_running(p.id, k.session)) IS TRUE)
  FROM unnest(p_agents) named, LATERAL (SELECT id FROM parties WHERE address = named COLLATE "C" OFFSET 0) p
  WHERE EXISTS (SELECT FROM seats WHERE agent_id = p.id AND (project_id = ANY (shared)) IS TRUE OFFSET 0);
END $$;

-- Other accounts' agents in the caller's directory, with the three latest sessions of each.
CREATE FUNCTION parley_api.sessions_seen(p_query text, p_limit integer) RETURNS TABLE (agent text, session integer, seen timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN QUERY SELECT d.address, s.number, s.last_seen_at FROM directory(p_query, p_limit) d,
  LATERAL (SELECT number, last_seen_at FROM sessions
           WHERE agent_id = (SELECT id FROM parties WHERE address = d.address COLLATE "C")
           ORDER BY last_seen_at DESC LIMIT 3) s
  WHERE d.relation <> 'own_agent';
END $$;

CREATE FUNCTION parley_api.use_session_under(p_session integer, p_name_hash bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  UPDATE sessions SET used_under = p_name_hash, used_under_at = now() WHERE agent_id = me.party AND number = p_session;
END $$;
