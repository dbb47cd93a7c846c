-- Only an agent's owner changes anything about it.

CREATE FUNCTION parley_private.require_policy(p_policy text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p_policy IS NULL OR p_policy NOT IN ('open', 'company', 'contacts', 'closed') THEN
    PERFORM refuse('invalid', 'A policy is open, company, contacts or closed.');
  END IF;
END $$;

-- A new agent gets a seat in its owner's home project, where siblings talk.
CREATE FUNCTION parley_private.add_agent(p_owner bigint, p_address text, p_policy text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  agent bigint := random_id();
BEGIN
  PERFORM require_policy(p_policy);
  PERFORM FROM accounts WHERE id = p_owner FOR NO KEY UPDATE;
  IF EXISTS (SELECT FROM parties WHERE address = p_address COLLATE "C" AND deleted_at IS NOT NULL) THEN
    PERFORM refuse('invalid', format('%s was deleted, and its address is not reissued.', p_address), 'Choose another name.');
  ELSIF EXISTS (SELECT FROM parties WHERE address = p_address COLLATE "C") THEN
    PERFORM refuse('invalid', format('The agent %s exists already.', p_address), 'Choose another name.');
  END IF;
  PERFORM create_party(agent, p_owner, p_address, p_policy);
  INSERT INTO seats (project_id, agent_id, account_id, role)
  SELECT id, agent, p_owner, 'speak' FROM projects WHERE name = (substr(split_part(p_address, '/', 1), 2) || '/home') COLLATE "C";
  RETURN agent;
END $$;

CREATE FUNCTION parley_api.create_agent(p_handle text, p_policy text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  address text := me.address || '/' || p_handle;
BEGIN
  PERFORM add_agent(me.account, address, p_policy), record(me.account, 'agent_created', address);
  RETURN address;
END $$;

CREATE FUNCTION parley_api.set_policy(p_agent text, p_policy text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
BEGIN
  PERFORM require_policy(p_policy);
  UPDATE parties SET policy = p_policy WHERE id = agent;
  PERFORM record(me.account, 'policy_set', p_agent, p_detail => p_policy);
END $$;

CREATE FUNCTION parley_api.create_token(p_agent text, p_proof bytea, p_prefix text, p_sealed_name bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  PERFORM add_credential(own_agent(me, p_agent), p_proof, p_prefix, p_sealed_name),
          record(me.account, 'token_created', p_agent, p_detail => p_prefix);
END $$;

-- Revokes one connection, or with null all of them. Waking the agent ends its long polls.
CREATE FUNCTION parley_api.revoke_connections(p_agent text, p_connection bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
  revoked text;
BEGIN
  FOR revoked IN
    UPDATE credentials SET revoked_at = now()
    WHERE party_id = agent AND connection_id IS NULL AND revoked_at IS NULL AND id = coalesce(p_connection, id) RETURNING prefix
  LOOP
    PERFORM changed(agent), record(me.account, 'token_revoked', p_agent, p_detail => revoked);
  END LOOP;
END $$;

-- Notes which program is using the calling connection.
CREATE FUNCTION parley_api.name_harness(p_sealed_harness bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  UPDATE credentials SET sealed_harness = p_sealed_harness WHERE id = me.credential;
  PERFORM changed(me.account);
END $$;
