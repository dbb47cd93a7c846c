-- Inside a project a seat stands in for the two yeses.

CREATE FUNCTION parley_private.takes_part(p_project bigint, p_party bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce((SELECT true FROM seats WHERE project_id = p_project AND agent_id = p_party),
                  (SELECT joined_at IS NOT NULL FROM project_members WHERE project_id = p_project AND account_id = p_party), false)
$$;

-- Whose inbox a post reaches. Every member can read it in the project either way.
CREATE FUNCTION parley_private.project_audience(s caller, p_project bigint, p_thread uuid, p_mentions text[])
RETURNS recipient[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT ROW(r.id, r.account_id, r.address, 'delivered', NULL)::recipient
    FROM (SELECT id FROM parties WHERE address = ANY (p_mentions COLLATE "C") AND takes_part(p_project, id)
          UNION SELECT party_id FROM participants WHERE thread_id = p_thread AND has_posted AND NOT muted AND takes_part(p_project, party_id)
          UNION SELECT agent_id FROM seats WHERE project_id = p_project AND follows_all) wanted,
    LATERAL (SELECT * FROM parties WHERE id = wanted.id OFFSET 0) r,
    LATERAL (SELECT suspended_at, uses_project_rules FROM accounts WHERE id = r.account_id OFFSET 0) a,
    stance(s, r.account_id, a.uses_project_rules) st
    WHERE r.id <> s.party
      AND NOT shuts_out(st.blocks OR st.is_blocked, a.suspended_at IS NOT NULL, st.mode));
END $$;

CREATE FUNCTION parley_private.authorize_post(INOUT s send_state) LANGUAGE plpgsql AS $$
DECLARE
  seat seats;
  mentioned text[];
  with_session bigint[];
  their_sessions integer[];
BEGIN
  PERFORM hold_roster(s.project_id);
  SELECT * INTO seat FROM seats WHERE project_id = s.project_id AND agent_id = s.party;
  s.stopped_by := CASE WHEN NOT takes_part(s.project_id, s.party) THEN 'no_seat'
                       WHEN (SELECT closed_at FROM projects WHERE id = s.project_id) IS NOT NULL THEN 'project_closed'
                       WHEN seat.role = 'listen' THEN 'listen_only' END;
  IF s.stopped_by IS NOT NULL THEN
    RETURN;
  ELSIF s.mentions IS NOT NULL THEN
    SELECT array_agg(address), array_agg(party ORDER BY n) FILTER (WHERE session IS NOT NULL), array_agg(session ORDER BY n) FILTER (WHERE session IS NOT NULL)
    INTO mentioned, with_session, their_sessions FROM mention_outcomes(s.sender, s.session, s.project_id, s.mentions) WHERE why IS NULL;
  END IF;
  s.audience := project_audience(s.sender, s.project_id, s.thread_id,
    mentioned || CASE WHEN s.task_id IS NOT NULL OR (s.existing).has_task THEN task_audience(s) END);
  IF with_session IS NOT NULL THEN
    s.audience := for_mentioned_sessions(s.sender, s.audience, with_session, their_sessions);
  END IF;
  s.inboxes := ARRAY(SELECT party FROM unnest(s.audience));
  -- The sender is told of those that it mentions, and those that it reaches in its own account.
  -- The real audience would give away other people's blocks, rules, mutes and seat settings.
  SELECT array_agg(party ORDER BY address), array_agg(address ORDER BY address), array_agg('delivered'::text) INTO s.addressed, s.recipients, s.outcomes
  FROM (SELECT id, address FROM parties WHERE address = ANY (mentioned COLLATE "C") AND account_id <> s.account
        UNION ALL SELECT party, address FROM unnest(s.audience) WHERE account = s.account) named(party, address);
  s.reached := ARRAY[s.project_id];
  s.readers := s.reached;
  s.review := seat.review;
END $$;
