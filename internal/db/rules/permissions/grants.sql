-- A grant is an owner's yes: this agent may write to that account.

-- A grant's key among its agent's, as the table works it out. p_named is a person or a project.
CREATE FUNCTION parley_private.grant_target(p_kind text, p_named bigint, p_thread uuid) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE p_kind WHEN 'person' THEN p_named::text WHEN 'project' THEN 'project-' || p_named::text WHEN 'thread' THEN p_thread::text ELSE p_kind END
$$;

-- Whom a grant is for, in the owner's log.
CREATE FUNCTION parley_private.grantee(g grants) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT coalesce((SELECT address FROM parties WHERE id = g.person_id), (SELECT name FROM projects WHERE id = g.project_id), g.kind)
$$;

-- A grant that is in Review mode stays in it, unless p_may_loosen.
CREATE FUNCTION parley_private.put_grant(agent caller, p_kind text, p_named bigint, p_thread uuid, p_review boolean, p_may_loosen boolean DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  thread uuid := CASE p_kind WHEN 'thread' THEN p_thread END;
  stored grants;
BEGIN
  IF p_kind NOT IN ('person', 'company', 'replies', 'thread', 'project') OR p_kind = 'project' AND p_named IS NULL THEN
    PERFORM refuse('invalid', 'A grant names a person, a project''s members, the company, one thread or replies.');
  END IF;
  INSERT INTO grants AS g (account_id, agent_id, kind, person_id, project_id, thread_id, review)
  VALUES (agent.account, agent.party, p_kind, CASE p_kind WHEN 'person' THEN p_named END, CASE p_kind WHEN 'project' THEN p_named END, thread, p_review)
  ON CONFLICT (agent_id, target) DO UPDATE SET review = p_review WHERE g.review <> p_review AND (p_review OR p_may_loosen)
  RETURNING * INTO stored;
  IF FOUND THEN
    PERFORM record(agent.account, 'grant_set', agent.address, grantee(stored), CASE WHEN p_review THEN 'review' END, thread);
  END IF;
END $$;

-- Adds a grant or changes its mode. p_named goes with the kinds person and project, and p_thread with thread.
-- p_exists, unless null, is whether the owner was shown such a grant.
CREATE FUNCTION parley_api.set_grant(p_agent text, p_kind text, p_named text, p_thread uuid, p_review boolean, p_exists boolean DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent caller := as_caller(own_agent(me, p_agent));
  other bigint := CASE p_kind WHEN 'person' THEN other_person(me, p_named) WHEN 'project' THEN (team_project(me, p_named)).id END;
  in_review boolean;
BEGIN
  IF p_kind = 'company' AND me.work_domain IS NULL THEN
    PERFORM refuse('invalid', 'A company grant needs a verified work email address.', 'Grant people one by one.');
  ELSIF p_kind = 'thread' AND NOT EXISTS (SELECT FROM participants WHERE thread_id = p_thread AND party_id = agent.party) THEN
    PERFORM refuse_not_found('thread');
  END IF;
  SELECT review INTO in_review FROM grants
  WHERE agent_id = agent.party AND target = grant_target(p_kind, other, p_thread) COLLATE "C"
  FOR UPDATE;
  IF p_exists AND NOT FOUND THEN
    PERFORM refuse('not_found', 'This grant has been removed.', 'Add it again if you want it back.');
  ELSIF FOUND AND NOT p_exists AND (in_review OR NOT p_review) THEN
    PERFORM refuse('invalid', format('%s already has this grant%s.', agent.address, CASE WHEN in_review THEN ', in Review mode' END),
      'It was left as it is. Its switch changes the mode.');
  END IF;
  PERFORM put_grant(agent, p_kind, other, p_thread, p_review, p_exists IS NOT FALSE);
END $$;

CREATE FUNCTION parley_private.drop_grant(p_agent bigint, p_target text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  g grants;
BEGIN
  DELETE FROM grants WHERE agent_id = p_agent AND target = p_target COLLATE "C" RETURNING * INTO g;
  IF FOUND THEN
    PERFORM record(g.account_id, 'grant_removed', (SELECT address FROM parties WHERE id = p_agent), grantee(g), p_thread => g.thread_id);
  END IF;
END $$;

-- p_target is the grant's target column.
CREATE FUNCTION parley_api.remove_grant(p_agent text, p_target text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM drop_grant(own_agent(person(), p_agent), p_target);
END $$;
