-- Whom a post's mentions name. A mention is an address, then for one session "#" and the hash of its name in hex.

-- Someone who had the handle before it was reserved keeps it, in their own projects.
CREATE FUNCTION parley_private.mentions_everyone(p_project bigint, p_mentions text[]) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF '@all' = ANY (p_mentions) THEN
    RETURN NOT takes_part(p_project, (SELECT id FROM parties WHERE address = '@all'));
  END IF;
  RETURN false;
END $$;

CREATE FUNCTION parley_private.everyone_in(p_project bigint) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN addresses_of(ARRAY(SELECT account_id FROM project_members WHERE project_id = p_project AND joined_at IS NOT NULL
                            UNION ALL SELECT agent_id FROM seats WHERE project_id = p_project));
END $$;

-- A row for each party that mention number n names, and why it does not reach them, if it does not.
-- The sender is shown all of this, so it never looks at anyone else's blocks, rules or seat settings.
CREATE FUNCTION parley_private.mention_outcomes(s caller, p_session integer, p_project bigint, p_mentions text[])
RETURNS TABLE (n bigint, party bigint, address text, session integer, why text) LANGUAGE sql STABLE AS $$
  SELECT m.n, p.id, named.address, own.number, CASE
    WHEN is_remote(named.address) THEN 'other_server'
    WHEN p.id IS NULL THEN 'unknown'
    WHEN NOT takes_part(p_project, p.id) THEN CASE p.kind WHEN 'agent' THEN 'no_seat' ELSE 'no_member' END
    WHEN (SELECT suspended_at FROM accounts WHERE id = p.account_id) IS NOT NULL THEN 'unavailable'
    WHEN NOT s.is_agent AND (SELECT is_blocked FROM stance(s, p.account_id)) THEN 'own_block'
    WHEN name_hash <> '' AND p.account_id <> s.account THEN 'others_session'
    WHEN name_hash <> '' AND own.number IS NULL THEN 'no_session'
    WHEN p.id = s.party AND (own.number <> p_session) IS NOT TRUE THEN 'self' END
  FROM unnest(p_mentions) WITH ORDINALITY m(mention, n), split_part(m.mention, '#', 2) name_hash,
  unnest(CASE WHEN m.mention = '@all' AND mentions_everyone(p_project, p_mentions) THEN everyone_in(p_project)
              ELSE ARRAY[split_part(m.mention, '#', 1)] END) named(address)
  LEFT JOIN LATERAL (SELECT id, account_id, kind FROM parties WHERE address = named.address COLLATE "C" AND deleted_at IS NULL OFFSET 0) p ON true
  LEFT JOIN LATERAL (SELECT number FROM sessions WHERE m.mention LIKE '%#%' AND p.account_id = s.account
                     AND sessions.name_hash = decode(split_part(m.mention, '#', 2), 'hex') AND (agent_id = p.id) IS TRUE OFFSET 0) own ON true
$$;

-- Keeps each mentioned session's copy for it alone. That is also how a post reaches a sibling of its author.
-- An agent has one copy, which goes to the first of its sessions to be mentioned.
CREATE FUNCTION parley_private.for_mentioned_sessions(s caller, p_audience recipient[], p_agents bigint[], p_sessions integer[])
RETURNS recipient[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT ROW(party, account, address, outcome, p_sessions[array_position(p_agents, party)])::recipient
    FROM unnest(CASE WHEN s.party = ANY (p_agents) THEN p_audience || ROW(s.party, s.account, s.address, 'delivered', NULL)::recipient ELSE p_audience END));
END $$;

-- Which of the caller's mentions reach nobody, and why, in a thread, a project, or a new thread to
-- p_addresses. Those after the first p_meant stand alone as code, where an address is only text.
CREATE FUNCTION parley_api.unreached_mentions(p_thread uuid, p_project text, p_addresses text[], p_session integer, p_mentions text[], p_meant integer)
RETURNS TABLE (place bigint, reason text) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
  project bigint := CASE WHEN p_project IS NOT NULL THEN project_named(p_project) END;
  recipients text[] := p_addresses;
BEGIN
  IF p_thread IS NOT NULL THEN
    SELECT project_id, addresses INTO project, recipients FROM threads WHERE id = p_thread AND EXISTS (SELECT FROM joined_threads WHERE id = p_thread);
  END IF;
  IF project IS NULL AND recipients IS NOT NULL THEN -- a direct thread, where a mention adds nobody
    RETURN QUERY SELECT m.n, 'not_in_thread' FROM unnest(p_mentions[:p_meant]) WITH ORDINALITY m(mention, n), split_part(m.mention, '#', 1) named
    WHERE named <> ALL (recipients || me.address)
      AND (is_remote(named) OR EXISTS (SELECT FROM parties WHERE address = named COLLATE "C" AND deleted_at IS NULL OFFSET 0)) ORDER BY m.n;
  ELSIF takes_part(project, me.party) THEN
    RETURN QUERY SELECT n, min(why) FROM (
      SELECT o.n, CASE
        WHEN o.n > p_meant THEN CASE WHEN o.why IN ('unknown', 'self') OR bool_or(o.n <= p_meant AND o.why IS NULL) OVER same_party
                                     THEN NULL ELSE coalesce(o.why, 'in_code') END
        WHEN o.why IS NULL AND o.session IS NOT NULL AND count(o.session) FILTER (WHERE o.why IS NULL) OVER same_party > 1 THEN 'second_session'
        ELSE o.why END AS why
      FROM mention_outcomes(me, p_session, project, p_mentions) o WHERE o.why IS DISTINCT FROM 'self'
      WINDOW same_party AS (PARTITION BY o.party ORDER BY o.n)) outcomes
    GROUP BY n HAVING count(why) = count(*) OR n > p_meant AND count(why) > 0 ORDER BY n;
  END IF;
END $$;
