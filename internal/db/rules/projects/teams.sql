-- A team invite gathers a newcomer's first choices into one call, and each member's into another.
-- Each call gives its caller's own yeses and nobody else's.

-- The project that the caller's invite code named, with its members, while they have yet to answer.
CREATE FUNCTION parley_api.team_offer() RETURNS TABLE (project text, members text[], agents text[])
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN QUERY
  SELECT (SELECT name::text COLLATE "default" FROM projects WHERE id = mine.project_id),
         addresses_of(ARRAY(SELECT account_id FROM project_members WHERE project_id = mine.project_id AND joined_at IS NOT NULL ORDER BY joined_at)),
         addresses_of(ARRAY(SELECT agent_id FROM seats WHERE project_id = mine.project_id))
  FROM project_members mine WHERE account_id = me.account AND by_team_invite AND joined_at IS NULL;
END $$;

-- A box that comes ticked must not undo a rule that the owner chose.
CREATE FUNCTION parley_private.accept_members(me caller, p projects) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM project_rules WHERE account_id = me.account AND project_id = p.id) THEN
    PERFORM set_project_rule(p.name, 'always');
  END IF;
END $$;

-- p_members are those whom the newcomer was shown, and nobody else is asked to be a contact.
-- p_agent is the handle of an agent to make, or null. p_trust names the project's members, so it counts only with p_join.
CREATE FUNCTION parley_api.take_team_offer(
  p_project text, p_members text[], p_join boolean, p_contacts boolean, p_agent text, p_policy text, p_trust boolean)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  invitation project_members := lock_invitation(me, p_project);
  project bigint := invitation.project_id;
  agent text := me.address || '/' || p_agent;
  team bigint[];
  member caller;
BEGIN
  IF NOT invitation.by_team_invite THEN
    PERFORM refuse_not_found('team invite');
  END IF;
  team := ARRAY(
    SELECT m.account_id FROM project_members m, stance(me, m.account_id) st
    WHERE m.project_id = project AND m.joined_at IS NOT NULL AND NOT st.is_blocked AND address_of(m.account_id) = ANY (p_members));

  IF p_join THEN
    PERFORM join_project(me, project, p_project, ARRAY(
      SELECT id FROM unnest(team) id, stance(me, id) st
      WHERE p_contacts AND NOT st.blocks AND relation(me, id) <> 'contact'
        AND NOT EXISTS (SELECT FROM contact_requests WHERE from_id = id AND to_id = me.account)));
  END IF;
  IF agent IS NOT NULL AND NOT EXISTS (SELECT FROM parties WHERE address = agent COLLATE "C") THEN
    PERFORM create_agent(p_agent, p_policy);
  END IF;
  IF agent IS NOT NULL AND p_join THEN
    PERFORM set_seat(p_project, agent, 'speak', false, false);
  END IF;
  IF p_trust AND p_join THEN
    PERFORM accept_members(me, team_project(me, p_project));
    PERFORM grant_members(own_agent(me, agent), project) WHERE agent IS NOT NULL;
  END IF;

  FOR member IN SELECT who.* FROM unnest(team) id, as_caller(id) who WHERE p_contacts ORDER BY id LOOP
    PERFORM request_contact(member.address);
    UPDATE contact_requests SET project_id = project WHERE from_id = me.account AND to_id = member.account AND p_join;
  END LOOP;
END $$;

-- A member's answer to a newcomer's greeting. p_agents are those of the caller's that get a grant for the project's members.
CREATE FUNCTION parley_api.answer_greeting(p_person text, p_contact boolean, p_accept_agents boolean, p_agents text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  other bigint := local_person(me, p_person);
  project bigint := (SELECT project_id FROM contact_requests WHERE from_id = other AND to_id = me.account);
BEGIN
  PERFORM hold_roster(project); -- a departure, or closing, ends the greeting
  DELETE FROM contact_requests WHERE from_id = other AND to_id = me.account AND project_id IS NOT NULL
    AND NOT EXISTS (SELECT FROM blocks WHERE account_id = me.account AND other_id = other)
  RETURNING project_id INTO project;
  IF NOT FOUND THEN
    PERFORM refuse('not_found', 'This newcomer is not waiting for you.', 'You may have answered already.');
  END IF;
  IF p_contact THEN
    PERFORM make_contacts(me.account, other);
  END IF;
  IF p_accept_agents THEN
    PERFORM accept_members(me, p) FROM projects p WHERE id = project;
  END IF;
  PERFORM grant_members(own_agent(me, agent), project) FROM unnest(p_agents) agent;
  PERFORM changed(me.account, other);
END $$;
