-- Makes an agent with the grants and seats of another of the caller's, Review included. Grants for
-- single threads are left out, since the new agent is in none.
CREATE FUNCTION parley_api.create_agent_like(p_handle text, p_policy text, p_agent text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  model bigint := own_agent(me, p_agent);
  address text;
  agent bigint;
BEGIN
  PERFORM hold_roster(project) FROM unnest(projects_of(me.party)) project ORDER BY project;
  address := create_agent(p_handle, p_policy);
  agent := own_agent(me, address);
  INSERT INTO grants (account_id, agent_id, kind, person_id, project_id, review)
  SELECT account_id, agent, kind, person_id, project_id, review FROM grants WHERE agent_id = model AND kind <> 'thread';
  DELETE FROM seats WHERE agent_id = agent;
  INSERT INTO seats (project_id, agent_id, account_id, role, follows_all, review)
  SELECT project_id, agent, account_id, role, follows_all, review FROM seats WHERE agent_id = model;
  PERFORM changed(VARIADIC projects_of(agent)), record(me.account, 'agent_copied', address, p_agent);
  RETURN address;
END $$;
