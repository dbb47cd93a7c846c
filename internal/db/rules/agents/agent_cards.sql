-- An agent's A2A card is public if the agent is open, and otherwise for those who may know of it.

CREATE FUNCTION parley_api.set_agent_card(p_agent text, p_sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  INSERT INTO agent_cards VALUES (own_agent(me, p_agent), p_sealed) ON CONFLICT (agent_id) DO UPDATE SET sealed = p_sealed;
  PERFORM changed(me.account);
END $$;

-- It needs no credential. If the owner has written a card, it comes with their still-wrapped keys.
CREATE FUNCTION parley_api.agent_card(p_agent text) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  agent parties := (SELECT p FROM parties p JOIN accounts a ON a.id = p.account_id
                    WHERE p.address = p_agent COLLATE "C" AND p.id <> p.account_id AND a.suspended_at IS NULL);
  is_shown boolean := agent.policy = 'open' OR agent.account_id = my_account();
BEGIN
  IF is_shown IS NOT TRUE AND my_account() IS NOT NULL THEN
    is_shown := agent.address IN (SELECT address FROM directory(p_agent, NULL));
  END IF;
  IF is_shown IS NOT TRUE THEN
    PERFORM refuse_not_found('agent');
  END IF;
  RETURN coalesce((SELECT json_build_object('sealed', encode(sealed, 'base64'), 'vault', wrapped_vaults(ARRAY[agent.account_id]) -> 0)
                   FROM agent_cards WHERE agent_id = agent.id), '{}');
END $$;
