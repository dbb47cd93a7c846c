-- The addresses that a caller may know of, and where its own side stands with each. Nothing here
-- depends on another account's blocks or rules: those show only in the result of a send.

-- A party comes once for each way in which it is known. The nearest ways have the lowest rank.
CREATE FUNCTION parley_private.known_parties(me caller, p_projects bigint[]) RETURNS TABLE (id bigint, account_id bigint, address text, rank integer)
LANGUAGE sql STABLE AS $$
  SELECT p.id, p.account_id, p.address, 1 FROM parties p WHERE p.account_id = me.account AND p.deleted_at IS NULL
  UNION ALL SELECT p.id, p.account_id, p.address, 2
            FROM (SELECT other_id AS id FROM contacts c WHERE c.account_id = me.account UNION SELECT person_id FROM grants WHERE agent_id = me.party UNION SELECT members_granted_to(me.party)) near
            JOIN parties p ON p.account_id = near.id WHERE p.policy IS DISTINCT FROM 'closed'
  UNION ALL SELECT p.id, p.account_id, p.address, 3 FROM parties p WHERE p.id = ANY (ARRAY(
            SELECT m.account_id FROM project_members m WHERE project_id = ANY (p_projects) AND joined_at IS NOT NULL
            UNION ALL SELECT agent_id FROM seats WHERE project_id = ANY (p_projects)))
  UNION ALL SELECT p.id, p.account_id, p.address, 4 FROM accounts a JOIN parties p ON p.account_id = a.id
            WHERE a.work_domain = me.work_domain AND (p.kind = 'person' OR policy_admits(p.policy, true))
  UNION ALL SELECT p.id, p.account_id, p.address, 5 FROM parties p WHERE p.policy = 'open'
$$;

-- Lists those whose address holds p_query, and those in p_also, which the server has matched in other ways.
-- access is yes, review (its owner approves each message), no_grant or blocked.
CREATE FUNCTION parley_api.directory(p_query text, p_limit integer, p_also text[] DEFAULT NULL) RETURNS TABLE (address text, relation text, access text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
  me caller := reader();
  my_projects bigint[] := my_projects();
BEGIN
  RETURN QUERY
  WITH matching AS (
    SELECT id, account_id, address COLLATE "C", min(rank) AS rank FROM known_parties(me, my_projects)
    WHERE strpos(address, p_query) > 0 OR address = ANY (p_also)
    GROUP BY id, account_id, address ORDER BY 4, 3 LIMIT p_limit
  )
  SELECT p.address::text COLLATE "default",
         CASE WHEN p.account_id = me.account AND p.id <> p.account_id THEN 'own_agent' ELSE relation(me, p.account_id) END,
         CASE senders_yes(me, p.account_id, g.review IS NOT NULL) WHEN 'same_account' THEN 'yes' WHEN 'no_grant' THEN 'no_grant'
              ELSE CASE WHEN st.is_blocked THEN 'blocked' WHEN g.review THEN 'review' ELSE 'yes' END END
  FROM matching p,
  LATERAL (SELECT work_domain FROM accounts WHERE id = p.account_id OFFSET 0) a,
  grant_cover(me, p.account_id, a.work_domain, NULL, NULL) g,
  stance(me, p.account_id) st
  ORDER BY p.rank, p.address;
END $$;

-- The cards of the agents in the caller's directory, each with its owner's still-wrapped keys. They are
-- sealed, so the server matches them. Those whose address holds p_query come first, and then the nearest.
-- A card is its owner's words, so there is none from an agent that the caller's account has shut out.
CREATE FUNCTION parley_api.directory_cards(p_query text, p_limit integer) RETURNS TABLE (agent text, sealed bytea, vault json)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
  my_projects bigint[] := my_projects();
BEGIN
  RETURN QUERY
  SELECT p.address COLLATE "default", (SELECT c.sealed FROM agent_cards c WHERE c.agent_id = p.id), wrapped_vaults(ARRAY[p.account_id]) -> 0
  FROM (SELECT k.id, k.account_id, k.address FROM known_parties(me, my_projects) k
        WHERE EXISTS (SELECT FROM agent_cards WHERE agent_id = k.id OFFSET 0)
        GROUP BY k.id, k.account_id, k.address ORDER BY strpos(k.address, p_query) = 0, min(k.rank), k.address COLLATE "C" LIMIT p_limit) p,
  LATERAL (SELECT as_caller(p.id) AS who OFFSET 0) w, stance(w.who, me.account) st
  WHERE NOT shuts_out(st.blocks, (SELECT suspended_at IS NOT NULL FROM accounts WHERE id = p.account_id), st.mode);
END $$;
