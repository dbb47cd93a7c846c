-- An outside agent is an A2A service with a local address. internal/delivery/outside reads its mail and
-- writes its answers under a connection of the agent's own, so every other rule applies unchanged.

-- Mail for these leaves the server, so a credential in it is held even within the account.
CREATE FUNCTION parley_private.any_is_outside(p_parties bigint[]) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM parties WHERE id = ANY (p_parties) AND is_outside);
END $$;

-- Points an agent at a service, under a new connection that replaces the last. A delivery looks for
-- someone to nudge only if the mailbox is flagged.
CREATE FUNCTION parley_private.link_outside_agent(p_agent bigint, p_proof bytea, p_prefix text, p_sealed_name bytea, p_sealed bytea)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE mailboxes SET has_webhook = true WHERE party_id = p_agent;
  UPDATE parties SET is_outside = true WHERE id = p_agent AND NOT is_outside;
  UPDATE credentials SET revoked_at = now() WHERE id = (SELECT credential_id FROM outside_agents WHERE agent_id = p_agent) AND revoked_at IS NULL;
  PERFORM add_credential(p_agent, p_proof, p_prefix, p_sealed_name);
  INSERT INTO outside_agents (agent_id, account_id, credential_id, sealed)
  SELECT party_id, account_id, id, p_sealed FROM credentials WHERE hash = sha256(p_proof)
  ON CONFLICT (agent_id) DO UPDATE SET credential_id = excluded.credential_id, sealed = p_sealed, called_at = NULL, reached_at = NULL, problem = NULL,
    answers_directly = false;
END $$;

CREATE FUNCTION parley_api.create_outside_agent(p_handle text, p_policy text, p_proof bytea, p_prefix text, p_sealed_name bytea, p_sealed bytea)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  address text := create_agent(p_handle, p_policy);
BEGIN
  PERFORM link_outside_agent(own_agent(person(), address), p_proof, p_prefix, p_sealed_name, p_sealed);
END $$;

-- An ordinary agent never becomes an outside one: those who write to it did not agree to that.
CREATE FUNCTION parley_api.relink_outside_agent(p_agent text, p_proof bytea, p_prefix text, p_sealed_name bytea, p_sealed bytea)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
BEGIN
  IF NOT any_is_outside(ARRAY[agent]) THEN
    PERFORM refuse_not_found('outside agent');
  END IF;
  PERFORM link_outside_agent(agent, p_proof, p_prefix, p_sealed_name, p_sealed), nudge_outside_agent(agent);
  PERFORM record(me.account, 'outside_relinked', p_agent);
END $$;

-- Comes before each call that an owner makes from the app.
CREATE FUNCTION parley_api.allow_outside_check() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  hourly constant integer := 60;
BEGIN
  IF NOT attempt(format('outside checks %s', (person()).account), hourly, '1 hour') THEN
    PERFORM refuse('rate_limited', format('An account can check %s outside services an hour.', hourly), 'Try again later.');
  END IF;
END $$;

-- For the agent or its owner. p_problem is null if the call went well.
CREATE FUNCTION parley_api.note_outside_call(p_agent text, p_problem text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  agent bigint := own_agent(me, p_agent);
BEGIN
  UPDATE outside_agents SET called_at = now(), problem = p_problem, reached_at = CASE WHEN p_problem IS NULL THEN now() ELSE reached_at END
  WHERE agent_id = agent AND (NOT me.is_agent OR me.credential = credential_id
    AND (problem IS DISTINCT FROM p_problem OR (called_at > now() - interval '30 seconds') IS NOT TRUE));
  IF FOUND THEN
    PERFORM changed(me.account);
  END IF;
END $$;

CREATE FUNCTION parley_private.nudge_outside_agent(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nudge('outside_mail', agent_id) FROM outside_agents WHERE agent_id = p_agent;
END $$;

-- Nudges each thread that has new mail for the agent, or that was parked. Positions commit in order, so none is missed.
CREATE FUNCTION parley_private.sort_outside_mail(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  mail record;
  parked bigint;
BEGIN
  SELECT max(position) AS head, array_agg(DISTINCT thread_id) AS threads INTO mail FROM copies
  WHERE party_id = p_agent AND folder = 'inbox' AND unread AND position > (SELECT position FROM outside_agents WHERE agent_id = p_agent);
  UPDATE outside_agents SET position = mail.head WHERE agent_id = p_agent AND mail.head IS NOT NULL;
  INSERT INTO outside_threads (agent_id, thread_id) SELECT p_agent, id FROM threads WHERE id = ANY (mail.threads) ON CONFLICT DO NOTHING;
  PERFORM nudge('outside_thread', id) FROM outside_threads WHERE thread_id = ANY (mail.threads) AND agent_id = p_agent;
  FOR parked IN UPDATE outside_threads SET is_parked = false WHERE agent_id = p_agent AND is_parked RETURNING id LOOP
    PERFORM nudge('outside_thread', parked);
  END LOOP;
END $$;

-- The ledger's place in each inbox may be ahead of the backup's mail.
CREATE FUNCTION parley_private.restart_outside_agents() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE outside_agents SET position = 0;
  UPDATE outside_threads SET is_parked = true;
  UPDATE mailboxes SET has_webhook = true WHERE party_id IN (SELECT agent_id FROM outside_agents);
  PERFORM nudge_outside_agent(agent_id) FROM outside_agents;
END $$;
