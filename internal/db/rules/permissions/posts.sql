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

CREATE FUNCTION parley_private.authorize_post(r send_request, d destination, p_approved boolean) RETURNS decision LANGUAGE plpgsql AS $$
DECLARE
  s caller := d.sender;
  seat seats;
  mentioned text[];
  with_session bigint[];
  their_sessions integer[];
  result decision;
BEGIN
  PERFORM hold_roster(d.project_id);
  SELECT * INTO seat FROM seats WHERE project_id = d.project_id AND agent_id = s.party;
  result.hold_reason := hold_reason_for(
    p_credential => r.has_credential AND s.is_agent AND (EXISTS (SELECT FROM project_members WHERE project_id = d.project_id AND account_id <> s.account)
      OR any_is_outside(ARRAY(SELECT agent_id FROM seats WHERE project_id = d.project_id AND agent_id <> s.party))),
    p_access => false, p_review => seat.review AND NOT p_approved);
  result.readers := ARRAY[CASE WHEN result.hold_reason IS NULL THEN d.project_id ELSE s.account END];
  result.stopped_by := CASE WHEN NOT takes_part(d.project_id, s.party) THEN 'no_seat'
                            WHEN (SELECT closed_at FROM projects WHERE id = d.project_id) IS NOT NULL THEN 'project_closed'
                            WHEN seat.role = 'listen' THEN 'listen_only'
                            WHEN (result.readers <@ r.vaults) IS NOT TRUE THEN 'needs_keys' END;
  IF result.stopped_by IS NOT NULL THEN
    RETURN result;
  END IF;
  IF r.mentions IS NOT NULL THEN
    SELECT array_agg(address), array_agg(party ORDER BY n) FILTER (WHERE session IS NOT NULL), array_agg(session ORDER BY n) FILTER (WHERE session IS NOT NULL)
    INTO mentioned, with_session, their_sessions FROM mention_outcomes(s, r.session, d.project_id, r.mentions) WHERE why IS NULL;
  END IF;
  result.audience := project_audience(s, d.project_id, d.thread_id,
    mentioned || CASE WHEN d.task_id IS NOT NULL OR (d.existing).has_task THEN task_audience(r, d) END);
  IF with_session IS NOT NULL THEN
    result.audience := for_mentioned_sessions(s, result.audience, with_session, their_sessions);
  END IF;
  IF result.hold_reason IS NULL THEN
    result.inboxes := ARRAY(SELECT party FROM unnest(result.audience));
  END IF;
  -- The sender is told of those that it mentions, and those that it reaches in its own account.
  -- The real audience would give away other people's blocks, rules, mutes and seat settings.
  SELECT array_agg(party ORDER BY address), array_agg(address ORDER BY address), array_agg('delivered'::text)
  INTO result.addressed, result.addressees, result.outcomes
  FROM (SELECT id, address FROM parties WHERE address = ANY (mentioned COLLATE "C") AND account_id <> s.account
        UNION ALL SELECT party, address FROM unnest(result.audience) WHERE account = s.account) named(party, address);
  RETURN result;
END $$;
