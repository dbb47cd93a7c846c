-- A session is one running copy of an agent.

CREATE FUNCTION parley_private.is_present(p_agent bigint, p_session integer) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM sessions WHERE agent_id = p_agent AND number = p_session AND last_seen_at > now() - interval '10 minutes')
$$;

-- Returns the session's number, which it keeps for good, and notes that it is present.
CREATE FUNCTION parley_api.open_session(p_name_hash bytea, p_sealed_name bytea) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
  opened record;
BEGIN
  IF NOT me.is_agent THEN
    PERFORM refuse('invalid', 'Only an agent has sessions.');
  END IF;
  UPDATE sessions SET last_seen_at = now(), credential_id = me.credential, is_new = false WHERE name_hash = p_name_hash AND agent_id = me.party
  RETURNING number, is_new INTO opened;
  IF NOT FOUND THEN
    PERFORM FROM mailboxes WHERE party_id = me.party FOR NO KEY UPDATE;
    INSERT INTO sessions AS s (agent_id, number, name_hash, sealed_name, credential_id)
    VALUES (me.party, (SELECT coalesce(max(number), 0) + 1 FROM sessions WHERE agent_id = me.party), p_name_hash, p_sealed_name, me.credential)
    ON CONFLICT (name_hash) DO UPDATE SET last_seen_at = now(), credential_id = me.credential, is_new = false WHERE s.agent_id = me.party
    RETURNING number, is_new INTO opened;
    PERFORM bound_sessions(me.party), changed(me.account);
  END IF;
  RETURN to_json(opened);
END $$;

-- Takes back a session whose first call was bad input, unless another call has opened it since.
CREATE FUNCTION parley_api.withdraw_session(p_session integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  DELETE FROM sessions WHERE agent_id = me.party AND number = p_session AND is_new;
  PERFORM changed(me.account);
END $$;

-- Frees the unread mail that waits for an absent session. It takes a new position, so that a
-- sibling whose cursor has moved on still gets it.
CREATE FUNCTION parley_private.release_lapsed_of(agent bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  holder integer := 0;
  lapsed uuid;
BEGIN
  LOOP
    SELECT session INTO holder FROM copies WHERE party_id = agent AND unread AND session > holder ORDER BY session LIMIT 1;
    EXIT WHEN NOT FOUND;
    CONTINUE WHEN is_present(agent, holder);
    PERFORM FROM mailboxes WHERE party_id = agent FOR NO KEY UPDATE;
    FOR lapsed IN SELECT message_id FROM copies WHERE party_id = agent AND unread AND session = holder ORDER BY position FOR NO KEY UPDATE LOOP
      PERFORM changed(agent);
      UPDATE copies SET session = NULL, claimed = false, position = next_position(agent)
      WHERE message_id = lapsed AND party_id = agent AND NOT outgoing;
    END LOOP;
  END LOOP;
END $$;

CREATE FUNCTION parley_api.release_lapsed() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM release_lapsed_of((nameless_reader()).party);
END $$;
