-- Grants and rules for "the members of this project". They cover whoever is a member when a message
-- is sent, and go with their maker's own membership. permissions/two_yeses.sql asks them.

CREATE FUNCTION parley_private.is_member(p_project bigint, p_account bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT joined_at FROM project_members WHERE project_id = p_project AND account_id = p_account) IS NOT NULL;
END $$;

-- The strictest of p_account's rules for the projects that it shares with another account.
CREATE FUNCTION parley_private.project_rule(p_account bigint, p_other bigint) RETURNS project_rules LANGUAGE plpgsql STABLE AS $$
DECLARE
  strictest project_rules;
BEGIN
  SELECT * INTO strictest FROM project_rules WHERE account_id = p_account AND p_other <> p_account AND is_member(project_id, p_other)
  ORDER BY array_position(ARRAY['never', 'ask', 'always'], mode), project_id LIMIT 1;
  RETURN strictest;
END $$;

-- A project whose members the caller may name. Nobody leaves it before the commit. A closed one gives no access.
CREATE FUNCTION parley_private.team_project(me caller, p_name text, p_gives_access boolean DEFAULT true) RETURNS projects LANGUAGE plpgsql AS $$
DECLARE
  project projects;
BEGIN
  PERFORM hold_roster((joined_project(me, p_name)).id);
  project := joined_project(me, p_name); -- they may have been removed meanwhile
  IF project.is_home THEN
    PERFORM refuse('invalid', 'Your home project has no other members.', 'Your own agents can always write to each other.');
  ELSIF p_gives_access THEN
    PERFORM require_unclosed(project);
  END IF;
  RETURN project;
END $$;

CREATE FUNCTION parley_private.put_project_rule(p_account bigint, p_project bigint, p_mode text) RETURNS void LANGUAGE sql AS $$
  UPDATE accounts SET uses_project_rules = true WHERE id = p_account AND NOT uses_project_rules;
  INSERT INTO project_rules (account_id, project_id, mode) VALUES (p_account, p_project, p_mode)
  ON CONFLICT (account_id, project_id) DO UPDATE SET mode = p_mode;
$$;

-- As any never rule does, one for a project declines what waits from those whom it covers, and ends tasks with them.
CREATE FUNCTION parley_private.enforce_project_rule(r project_rules) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF r.mode = 'never' THEN
    PERFORM decline_never(r.account_id, account_id) FROM project_members WHERE project_id = r.project_id;
    PERFORM end_shut_out_tasks(r.account_id);
  END IF;
END $$;

-- A null mode removes the rule.
CREATE FUNCTION parley_api.set_project_rule(p_project text, p_mode text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project projects := team_project(me, p_project, p_gives_access => p_mode = 'always');
BEGIN
  IF p_mode NOT IN ('always', 'ask', 'never') THEN
    PERFORM refuse('invalid', 'A rule is always, ask or never.');
  ELSIF p_mode IS NULL THEN
    DELETE FROM project_rules WHERE account_id = me.account AND project_id = project.id;
  ELSE
    PERFORM put_project_rule(me.account, project.id, p_mode);
  END IF;
  PERFORM enforce_project_rule(r) FROM project_rules r WHERE account_id = me.account AND project_id = project.id;
  PERFORM record(me.account, CASE WHEN p_mode IS NULL THEN 'project_rule_removed' ELSE 'project_rule_set' END, NULL, project.name, p_mode);
END $$;

-- An agent keeps a grant that it has, and one whose seat is reviewed gets a grant that is too.
CREATE FUNCTION parley_private.grant_members(p_agent bigint, p_project bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM grants WHERE agent_id = p_agent AND target = grant_target('project', p_project, NULL) COLLATE "C") THEN
    PERFORM put_grant(as_caller(p_agent), 'project', p_project, NULL,
                      EXISTS (SELECT FROM seats WHERE project_id = p_project AND agent_id = p_agent AND review));
  END IF;
END $$;

-- Gives a grant for the members to each of the caller's agents that speaks in the project.
CREATE FUNCTION parley_api.grant_speakers(p_project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := (team_project(me, p_project)).id;
BEGIN
  PERFORM grant_members(agent_id, project) FROM seats WHERE project_id = project AND account_id = me.account AND role = 'speak';
END $$;

-- The members of the projects that an account has a grant or a rule for.
CREATE FUNCTION parley_private.members_named_by(p_account bigint) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
  SELECT m.account_id FROM unnest(projects_of(p_account)) project,
  LATERAL (SELECT account_id FROM project_members WHERE project_id = project AND joined_at IS NOT NULL AND account_id <> p_account OFFSET 0) m
  WHERE EXISTS (SELECT FROM project_rules WHERE account_id = p_account AND project_id = project OFFSET 0)
     OR EXISTS (SELECT FROM grants WHERE project_id = project AND (account_id = p_account) IS TRUE OFFSET 0)
$$;

-- The members of the projects that an agent has a grant for.
CREATE FUNCTION parley_private.members_granted_to(p_agent bigint) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
  SELECT m.account_id FROM grants g,
  LATERAL (SELECT account_id FROM project_members WHERE project_id = g.project_id AND joined_at IS NOT NULL OFFSET 0) m
  WHERE g.agent_id = p_agent AND g.target BETWEEN 'project' AND 'project~' AND m.account_id <> g.account_id
$$;

-- The caller's rule for a shared project that covers a person's agents, or empty words.
CREATE FUNCTION parley_api.project_rule_for(p_person bigint, OUT project text, OUT mode text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  r project_rules := project_rule((person()).account, p_person);
BEGIN
  project := coalesce((SELECT name FROM projects WHERE id = r.project_id), '');
  mode := coalesce(r.mode, '');
END $$;
