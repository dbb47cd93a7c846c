-- Who can reach whom: the rules of two_yeses.sql, asked about a new thread that nobody sends.
--
-- The other account's choices are private. Each is replaced by what stands in nobody's way: no
-- block, no suspension, no rule, the default policy, and a grant for every agent.

-- The other end: a person or an agent by address, "@ben/*" for an agent of @ben's that no rule
-- names, or "company" or "anyone" (also with "/*") for someone whom the caller has no choice about.
CREATE FUNCTION parley_private.far_end(me caller, p_name text) RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
  owner text := owner_of(p_name);
  far caller;
BEGIN
  IF owner IN ('company', 'anyone') THEN
    far.account := -1;
    far.work_domain := CASE owner WHEN 'company' THEN me.work_domain END;
  ELSE
    far := as_caller(other_person(me, owner));
  END IF;
  far.is_agent := p_name <> owner;
  far.party := CASE WHEN NOT far.is_agent THEN far.account WHEN p_name = owner || '/*' THEN -2 ELSE (party_at(p_name)).id END;
  RETURN far;
END $$;

-- cause is the reason that the rules give, or the caller's choice behind it: block, agent_rule, rule or project_rule.
-- covered_by is the grant that lets an agent write, or "replies" if it may only answer.
-- project is the one whose grant or rule that is.
CREATE FUNCTION parley_private.one_way(s caller, r caller, p_own_policy text, p_outward boolean,
  OUT outcome text, OUT cause text, OUT covered_by text, OUT review boolean, OUT project text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  blocked boolean;
  mode text;
  reason text;
  named bigint;
BEGIN
  SELECT CASE WHEN p_outward THEN st.is_blocked ELSE st.blocks END, CASE WHEN NOT p_outward THEN st.mode END
  INTO blocked, mode FROM stance(s, r.account) st;
  IF p_outward AND s.is_agent THEN
    SELECT cover.review, CASE WHEN deciding.kind IS NOT NULL THEN deciding.kind WHEN cover.review IS NOT NULL THEN 'company'
                              WHEN answering.review IS NOT NULL AND NOT blocked THEN 'replies' END, deciding.project_id
    INTO review, covered_by, named
    FROM grant_cover(s, r.account, NULL, NULL, ARRAY[r.account]) answering, grant_cover(s, r.account, r.work_domain, NULL, NULL) cover
    LEFT JOIN LATERAL (
      SELECT kind, project_id FROM (
        SELECT * FROM grants WHERE agent_id = s.party AND target = r.account::text COLLATE "C"
        UNION ALL SELECT * FROM grants WHERE agent_id = s.party AND target BETWEEN 'project' AND 'project~' AND is_member(project_id, r.account)) g
      WHERE g.review = cover.review ORDER BY kind, project_id LIMIT 1) deciding ON true;
  END IF;
  reason := coalesce(senders_yes(s, r.account, review IS NOT NULL OR NOT p_outward), recipients_yes(
    s, r.party, CASE WHEN NOT r.is_agent THEN NULL WHEN p_outward THEN 'contacts' ELSE p_own_policy END,
    shuts_out(blocked, false, mode), mode, EXISTS (SELECT FROM contacts c WHERE c.account_id = s.account AND c.other_id = r.account),
    s.work_domain = r.work_domain));
  outcome := outcome_of(reason);
  cause := CASE WHEN blocked THEN 'block' -- even without a grant, since adding one would change nothing
                WHEN reason NOT IN ('shut_out', 'rule_always', 'rule_ask') THEN reason
                WHEN EXISTS (SELECT FROM rules WHERE account_id = r.account AND source_id = s.party) THEN 'agent_rule'
                WHEN EXISTS (SELECT FROM rules WHERE account_id = r.account AND source_id = s.account) THEN 'rule'
                ELSE 'project_rule' END;
  IF cause = 'project_rule' THEN
    named := (project_rule(r.account, s.account)).project_id;
  END IF;
  project := coalesce((SELECT name FROM projects WHERE id = named), '');
  covered_by := coalesce(covered_by, '');
  review := review IS TRUE;
END $$;

-- For each of p_theirs and each of p_mine, in that order: the way out, then the way in.
CREATE FUNCTION parley_api.reach(p_mine text[], p_theirs text[])
RETURNS TABLE (outcome text, cause text, covered_by text, review boolean, project text, policy text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  near_ends caller[] := ARRAY(
    SELECT as_caller(CASE WHEN own = me.address THEN me.party ELSE own_agent(me, own) END) FROM unnest(p_mine) own);
  near caller;
  far caller;
  their text;
BEGIN
  FOREACH their IN ARRAY coalesce(p_theirs, '{}') LOOP
    far := far_end(me, their);
    FOREACH near IN ARRAY near_ends LOOP
      RETURN QUERY SELECT way.*, coalesce(p.policy, '') FROM parties p,
        LATERAL (SELECT * FROM one_way(near, far, p.policy, true) UNION ALL SELECT * FROM one_way(far, near, p.policy, false)) way
      WHERE p.id = near.party;
    END LOOP;
  END LOOP;
END $$;
