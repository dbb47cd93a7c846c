-- Inside a project a seat stands in for the two yeses.

-- Fails unless s may post in the project. Returns whether the post needs the owner's review.
CREATE FUNCTION parley_private.require_voice(s caller, p_project bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
  seat seats;
BEGIN
  IF NOT s.is_agent THEN
    PERFORM FROM project_members WHERE project_id = p_project AND account_id = s.account AND joined_at IS NOT NULL;
  ELSE
    SELECT * INTO seat FROM seats WHERE project_id = p_project AND agent_id = s.party;
  END IF;
  IF NOT FOUND THEN
    PERFORM refuse('not_found', format('%s is in no such project.', s.address), 'Check the name. An agent needs a seat from its owner.');
  ELSIF seat.role = 'listen' THEN
    PERFORM refuse('listen_only', format('%s may only listen in this project.', s.address),
      format('Its owner, %s, can change the seat to speak.', split_part(s.address, '/', 1)));
  END IF;
  RETURN seat.review IS TRUE;
END $$;

CREATE FUNCTION parley_private.takes_part(p_project bigint, p_party bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce((SELECT true FROM seats WHERE project_id = p_project AND agent_id = p_party),
                  (SELECT joined_at IS NOT NULL FROM project_members WHERE project_id = p_project AND account_id = p_party), false)
$$;

-- Whose inbox a post reaches. Every member can read it in the project either way.
CREATE FUNCTION parley_private.project_audience(s caller, t threads, p_mentions text[])
RETURNS verdict[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT ROW(r.id, r.account_id, r.address, 'delivered', false, false, NULL)::verdict
    FROM (SELECT id FROM parties WHERE address = ANY (p_mentions COLLATE "C")
          UNION SELECT party_id FROM participants WHERE thread_id = t.id AND has_posted AND NOT muted
          UNION SELECT agent_id FROM seats WHERE project_id = t.project_id AND follows_all) wanted,
    LATERAL (SELECT * FROM parties WHERE id = wanted.id OFFSET 0) r,
    stance(s, r.account_id) st
    WHERE r.id <> s.party
      AND takes_part(t.project_id, r.id)
      AND NOT shuts_out(st.blocks OR st.is_blocked,
                        (SELECT suspended_at IS NOT NULL FROM accounts WHERE id = r.account_id), st.mode)
    ORDER BY r.address);
END $$;

-- Whom a post's sender is told of: those it mentions, and those it reaches in their own account.
-- The real audience would give away other people's blocks, rules, mutes and seat settings.
CREATE FUNCTION parley_private.project_addressees(s caller, t threads, p_mentions text[], p_audience verdict[])
RETURNS verdict[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT ROW(r.id, r.account_id, r.address, 'delivered', false, false, NULL)::verdict
    FROM (SELECT id FROM parties WHERE address = ANY (p_mentions COLLATE "C") AND account_id <> s.account
          UNION SELECT v.party FROM unnest(p_audience) v WHERE v.account = s.account) named,
    LATERAL (SELECT * FROM parties WHERE id = named.id OFFSET 0) r
    WHERE takes_part(t.project_id, r.id) ORDER BY r.address);
END $$;
