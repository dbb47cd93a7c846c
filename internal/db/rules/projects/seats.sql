-- Only an agent's own owner seats it, and only in a project that the owner is in.

-- p_exists, unless null, is whether the owner was shown a seat.
CREATE FUNCTION parley_api.set_seat(p_project text, p_agent text, p_role text, p_follows_all boolean, p_review boolean, p_exists boolean DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
  project bigint := (joined_project(me, p_project)).id;
BEGIN
  IF p_role IS NULL OR p_role NOT IN ('listen', 'speak') THEN
    PERFORM refuse('invalid', 'A seat is to listen or to speak.');
  END IF;
  PERFORM hold_roster(project);
  PERFORM joined_project(me, p_project); -- they may have been removed meanwhile
  PERFORM FROM seats WHERE project_id = project AND agent_id = agent FOR UPDATE;
  IF FOUND AND NOT p_exists THEN
    PERFORM refuse('invalid', format('%s already has a seat here, which was left as it is.', p_agent), 'Use Change, beside its name.');
  ELSIF p_exists AND NOT FOUND THEN
    PERFORM refuse('not_found', 'This seat has been removed.', 'Give it a seat again if you want it back.');
  END IF;
  INSERT INTO seats AS s (project_id, agent_id, account_id, role, follows_all, review)
  VALUES (project, agent, me.account, p_role, p_follows_all, p_review)
  ON CONFLICT (project_id, agent_id) DO UPDATE SET role = p_role, follows_all = p_follows_all, review = p_review
  WHERE (s.role, s.follows_all, s.review) <> (p_role, p_follows_all, p_review);
  IF FOUND THEN
    PERFORM changed(project),
            record(me.account, 'seat_set', p_agent, p_project, CASE WHEN p_review AND p_role = 'speak' THEN 'review' ELSE p_role END);
  END IF;
END $$;

CREATE FUNCTION parley_api.remove_seat(p_project text, p_agent text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  IF drop_seat((joined_project(me, p_project)).id, own_agent(me, p_agent)) THEN
    PERFORM record(me.account, 'seat_removed', p_agent, p_project);
  END IF;
END $$;

-- Each of the caller's agents and its seat in a project; with none, the role is empty.
-- Other members see a seat's role, but not whether it follows everything or is reviewed.
CREATE FUNCTION parley_api.seating_choices(p_project text) RETURNS TABLE (agent text, role text, follows_all boolean, review boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := (joined_project(me, p_project)).id;
BEGIN
  RETURN QUERY
  SELECT p.address::text COLLATE "default", coalesce(s.role, ''), s.follows_all IS TRUE, s.review IS TRUE
  FROM parties p LEFT JOIN seats s ON s.project_id = project AND s.agent_id = p.id
  WHERE p.account_id = me.account AND p.id <> me.account AND p.deleted_at IS NULL ORDER BY p.address;
END $$;
