-- The server that begins a thread says who else is in it, and can invent them. Those addresses are
-- text that it chose, so an agent is given them as untrusted.

CREATE FUNCTION parley_private.lets_in(me caller, p_account bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM contacts WHERE account_id = me.account AND other_id = p_account)
      OR EXISTS (SELECT FROM rules WHERE account_id = me.account AND source_id = p_account AND mode = 'always')
$$;

-- Those of each of the caller's threads, by the id given: its own or a message's. An address is confirmed once it has written to the caller
-- there, or if it is a person whom the owner has chosen. So is that person's agent, unless a stranger named it.
CREATE FUNCTION parley_api.unconfirmed_addresses(p_ids uuid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
BEGIN
  RETURN (SELECT coalesce(jsonb_object_agg(id, addresses), '{}') FROM (
    SELECT given.id, array_agg(p.address) AS addresses
    FROM unnest(p_ids) given(id),
    LATERAL (SELECT t.id, t.addresses, (SELECT heard_from FROM participants WHERE thread_id = t.id AND party_id = me.party) AS heard_from
             FROM threads t WHERE t.id = coalesce((SELECT thread_id FROM readable_messages m WHERE m.id = given.id), given.id)
               AND is_remote(t.addresses[1]) AND EXISTS (SELECT FROM joined_threads j WHERE j.id = t.id OFFSET 0) OFFSET 0) t,
    unnest(t.addresses[2:]) named,
    LATERAL (SELECT id, account_id, address FROM parties WHERE address = named COLLATE "C" OFFSET 0) p
    WHERE is_remote(named) AND (p.id = ANY (t.heard_from)) IS NOT TRUE
      AND NOT ((lets_in(me, p.account_id) OR EXISTS (SELECT FROM grants WHERE agent_id = me.party AND target = p.account_id::text))
               AND (p.id = p.account_id OR lets_in(me, (party_at(t.addresses[1])).account_id)))
    GROUP BY given.id) each_thread);
END $$;
