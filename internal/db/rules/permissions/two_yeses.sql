-- Who may write to whom in a direct thread. docs/permissions.md has the same ten rows in words.
-- The planner inlines these functions, so one query decides for a whole batch.

-- Null when no grant covers the account, else whether any that does is in Review mode.
CREATE FUNCTION parley_private.grant_cover(s caller, p_account bigint, p_domain text, p_thread uuid, p_approached_by bigint[])
RETURNS TABLE (review boolean) LANGUAGE sql STABLE AS $$
  SELECT true = ANY (nullif(ARRAY(
    SELECT g.review
    FROM (SELECT unnest(ARRAY[
      p_account::text,
      p_thread::text,
      CASE WHEN p_domain = s.work_domain THEN 'company' END,
      CASE WHEN p_account = ANY (p_approached_by) THEN 'replies' END,
      CASE WHEN s.is_agent THEN 'project' END])) covering(target),
    LATERAL (SELECT review FROM grants
             -- Every project grant's target begins with that word.
             WHERE agent_id = s.party AND target BETWEEN covering.target AND CASE covering.target WHEN 'project' THEN 'project~' ELSE covering.target END
               AND (project_id IS NULL OR is_member(project_id, p_account)) OFFSET 0) g), '{}'))
  OFFSET 0
$$;

-- How account p_account has chosen to treat s. A rule for the agent wins over one for its owner, and
-- that over one for a project. A query that has the account's row passes its flag, which saves a look.
CREATE FUNCTION parley_private.stance(s caller, p_account bigint, p_uses_project_rules boolean DEFAULT true)
RETURNS TABLE (blocks boolean, is_blocked boolean, mode text) LANGUAGE sql STABLE AS $$
  SELECT (SELECT true FROM blocks b WHERE b.account_id = p_account AND b.other_id = s.account) IS NOT NULL,
         (SELECT true FROM blocks b WHERE b.account_id = s.account AND b.other_id = p_account) IS NOT NULL,
         CASE WHEN s.is_agent THEN coalesce(
           (SELECT r.mode FROM rules r WHERE r.account_id = p_account AND r.source_id = s.party),
           (SELECT r.mode FROM rules r WHERE r.account_id = p_account AND r.source_id = s.account),
           CASE WHEN p_uses_project_rules THEN (project_rule(p_account, s.account)).mode END) END
  OFFSET 0
$$;

CREATE FUNCTION parley_private.shuts_out(p_blocked boolean, p_suspended boolean, p_mode text)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_blocked OR p_suspended OR p_mode IS NOT DISTINCT FROM 'never'
$$;

-- Rows 1 and 2, on the sender's side. Null passes the message on to the recipient's side.
CREATE FUNCTION parley_private.senders_yes(s caller, p_account bigint, p_granted boolean) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN s.account = p_account THEN 'same_account'
              WHEN s.is_agent AND NOT p_granted THEN 'no_grant' END
$$;

-- Rows 3 to 10, on the side of recipient p_party, whose policy is null if it is a person.
-- p_members are the thread's, and p_heard_from those whose mail has reached s in it.
CREATE FUNCTION parley_private.recipients_yes(s caller, p_party bigint, p_policy text, p_shut_out boolean, p_mode text,
  p_contacts boolean, p_colleagues boolean, p_members bigint[] DEFAULT '{}', p_heard_from bigint[] DEFAULT '{}')
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN p_shut_out THEN 'shut_out'
    WHEN p_policy = 'closed' AND NOT p_members @> ARRAY[s.party, p_party] THEN 'closed_agent'
    WHEN p_mode = 'always' THEN 'rule_always'
    WHEN p_mode = 'ask' THEN 'rule_ask'
    WHEN CASE WHEN s.is_agent OR p_policy IS NOT NULL THEN p_party = ANY (p_heard_from)
              -- Two people alone in a thread must still be contacts.
              ELSE (p_party = ANY (p_heard_from) OR p_members @> ARRAY[s.party, p_party]) AND NOT p_members <@ ARRAY[s.party, p_party] END THEN 'in_conversation'
    WHEN NOT s.is_agent AND p_contacts THEN 'contacts'
    WHEN policy_admits(p_policy, p_colleagues) THEN 'policy'
    WHEN NOT s.is_agent AND p_policy IS NULL THEN 'not_contacts'
    ELSE 'not_yet_accepted'
  END
$$;

CREATE FUNCTION parley_private.policy_admits(p_policy text, p_colleagues boolean) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_policy = 'open' OR p_policy = 'company' AND p_colleagues
$$;

CREATE FUNCTION parley_private.outcome_of(p_reason text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_reason IS NULL THEN 'unknown'
              WHEN p_reason = 'no_grant' THEN 'no_grant'
              WHEN p_reason IN ('shut_out', 'closed_agent', 'not_contacts') THEN 'refused'
              WHEN p_reason IN ('rule_ask', 'not_yet_accepted') THEN 'pending'
              ELSE 'delivered' END
$$;

-- Both yeses for one address, or no row if nobody has it. t and own are null for a new thread.
-- is_stranger leaves out shared projects, which relation() looks up only when it matters.
CREATE FUNCTION parley_private.check_recipient(s caller, p_address text, t threads, own participants)
RETURNS TABLE (party bigint, account bigint, reason text, review boolean, is_stranger boolean) LANGUAGE sql STABLE AS $$
  SELECT id, account_id,
         CASE WHEN is_deleted THEN 'shut_out' ELSE coalesce(
           senders_yes(s, account_id, review IS NOT NULL OR is_remote(s.address)), -- each server decides its own side
           CASE WHEN is_remote(p_address) THEN way_out(s, p_address, shut_out) END,
           recipients_yes(s, id, policy, shut_out, mode, contacts, colleagues, coalesce(t.members, '{}'), own.heard_from)) END,
         review AND account_id <> s.account,
         (account_id = s.account OR contacts OR colleagues OR mode = 'always' OR is_remote(s.address) AND is_remote(p_address)) IS NOT TRUE
  FROM (SELECT r.id, r.account_id, r.policy, r.deleted_at IS NOT NULL AS is_deleted, review, mode,
               shuts_out(blocks OR is_blocked, a.suspended_at IS NOT NULL, mode) AS shut_out,
               (SELECT true FROM contacts WHERE account_id = s.account AND other_id = a.id) AS contacts,
               a.work_domain = s.work_domain AS colleagues
        FROM parties r JOIN accounts a ON a.id = r.account_id,
        grant_cover(s, a.id, a.work_domain, t.id, own.approached_by), stance(s, a.id, a.uses_project_rules)
        WHERE r.address = p_address COLLATE "C" OFFSET 0) facts
  OFFSET 0
$$;
