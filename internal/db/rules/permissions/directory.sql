-- The addresses that a caller may know of, and where its own side stands with each. Nothing here
-- depends on another account's blocks or rules: those show only in the result of a send.
--
-- access is yes, review (its owner approves each message), no_grant or blocked.
CREATE FUNCTION parley_api.directory(p_query text, p_limit integer) RETURNS TABLE (address text, relation text, access text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
#variable_conflict use_column
DECLARE
  me caller := reader();
  my_projects bigint[] := my_projects();
BEGIN
  RETURN QUERY
  WITH close_accounts AS (
    SELECT other_id AS id FROM contacts WHERE account_id = me.account
    UNION SELECT person_id FROM grants WHERE agent_id = me.party
  ), known AS (
    SELECT id, account_id, address, 1 AS rank FROM parties WHERE account_id = me.account AND deleted_at IS NULL
    UNION ALL SELECT p.id, p.account_id, p.address, 2 FROM close_accounts c JOIN parties p ON p.account_id = c.id
              WHERE p.policy IS DISTINCT FROM 'closed'
    UNION ALL SELECT p.id, p.account_id, p.address, 3 FROM parties p WHERE p.id = ANY (ARRAY(
              SELECT account_id FROM project_members WHERE project_id = ANY (my_projects) AND joined_at IS NOT NULL
              UNION ALL SELECT agent_id FROM seats WHERE project_id = ANY (my_projects)))
    UNION ALL SELECT p.id, p.account_id, p.address, 4 FROM accounts a JOIN parties p ON p.account_id = a.id
              WHERE a.work_domain = me.work_domain AND (p.kind = 'person' OR policy_admits(p.policy, true))
    UNION ALL SELECT id, account_id, address, 5 FROM parties WHERE policy = 'open'
  ), matching AS (
    SELECT id, account_id, address, min(rank) AS rank FROM known WHERE strpos(address, p_query) > 0
    GROUP BY id, account_id, address ORDER BY 4, address LIMIT p_limit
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
