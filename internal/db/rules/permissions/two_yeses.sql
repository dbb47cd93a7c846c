-- Who may write to whom in a direct thread. docs/permissions.md has the same ten rows in words.
-- The planner inlines these functions, so one query decides for all of a message's recipients.

-- The sender's yes: null when no grant covers the account, else whether any that does is in Review mode.
CREATE FUNCTION parley_private.grant_cover(s caller, p_account bigint, p_domain text, p_thread uuid, p_approached_by bigint[])
RETURNS TABLE (review boolean) LANGUAGE sql STABLE AS $$
  SELECT true = ANY (nullif(ARRAY(
    SELECT g.review
    FROM (SELECT unnest(ARRAY[
      p_account::text,
      p_thread::text,
      CASE WHEN p_domain = s.work_domain THEN 'company' END,
      CASE WHEN p_account = ANY (p_approached_by) THEN 'replies' END])) covering(target),
    LATERAL (SELECT review FROM grants WHERE agent_id = s.party AND target = covering.target OFFSET 0) g), '{}'))
  OFFSET 0
$$;

-- How account p_account has chosen to treat s. A rule for the agent wins over one for its owner.
CREATE FUNCTION parley_private.stance(s caller, p_account bigint)
RETURNS TABLE (blocks boolean, is_blocked boolean, mode text) LANGUAGE sql STABLE AS $$
  SELECT (SELECT true FROM blocks b WHERE b.account_id = p_account AND b.other_id = s.account) IS NOT NULL,
         (SELECT true FROM blocks b WHERE b.account_id = s.account AND b.other_id = p_account) IS NOT NULL,
         CASE WHEN s.is_agent THEN coalesce(
           (SELECT r.mode FROM rules r WHERE r.account_id = p_account AND r.source_id = s.party),
           (SELECT r.mode FROM rules r WHERE r.account_id = p_account AND r.source_id = s.account)) END
  OFFSET 0
$$;

CREATE FUNCTION parley_private.shuts_out(p_blocked boolean, p_suspended boolean, p_mode text)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_blocked OR p_suspended OR p_mode IS NOT DISTINCT FROM 'never'
$$;

-- The first row that applies to sender s and recipient r.
CREATE FUNCTION parley_private.deciding_row(
  s caller, r parties, p_granted boolean, p_shut_out boolean, p_mode text,
  p_contacts boolean, p_colleagues boolean, p_members bigint[], p_heard_from bigint[])
RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  both_people boolean := NOT s.is_agent AND r.id = r.account_id;
  both_in_thread boolean := p_members @> ARRAY[s.party, r.id];
BEGIN
  RETURN CASE
    WHEN r.deleted_at IS NOT NULL THEN 3
    WHEN s.account = r.account_id THEN 1
    WHEN s.is_agent AND NOT p_granted THEN 2
    WHEN p_shut_out THEN 3
    WHEN r.policy = 'closed' AND NOT both_in_thread THEN 4
    WHEN p_mode IS NOT NULL THEN 5
    WHEN (r.id = ANY (p_heard_from) OR both_people AND both_in_thread)
         -- Two people alone in a thread must still be contacts.
         AND NOT (both_people AND p_members <@ ARRAY[s.party, r.id]) THEN 6
    WHEN NOT s.is_agent AND p_contacts THEN 7
    WHEN r.policy = 'open' OR r.policy = 'company' AND p_colleagues THEN 8
    WHEN both_people THEN 9
    ELSE 10
  END;
END $$;

CREATE FUNCTION parley_private.outcome_of(p_row integer, p_mode text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_row = 2 THEN 'no_grant'
              WHEN p_row IN (3, 4, 9) THEN 'refused'
              WHEN p_row = 10 OR p_row = 5 AND p_mode = 'ask' THEN 'pending'
              ELSE 'delivered' END
$$;

-- p_own is the sender's row in the thread.
CREATE FUNCTION parley_private.approaches(s caller, t threads, p_own participants, p_addresses text[])
RETURNS approach[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  result approach[] := '{}';
  address text;
BEGIN
  FOREACH address IN ARRAY p_addresses LOOP
    result := result || ROW(s, address, CASE WHEN t.last_seq > 0 THEN t.id END, t.members, p_own.approached_by, p_own.heard_from)::approach;
  END LOOP;
  RETURN result;
END $$;

CREATE FUNCTION parley_private.verdict_on(
  k approach, r parties, p_review boolean, p_shut_out boolean, p_mode text, p_contacts boolean, p_colleagues boolean)
RETURNS verdict LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  decided_by integer := deciding_row(k.s, r, p_review IS NOT NULL, p_shut_out, p_mode, p_contacts, p_colleagues, k.members, k.heard_from);
BEGIN
  RETURN ROW(r.id, r.account_id, k.address, outcome_of(decided_by, p_mode), decided_by <> 1 AND p_review IS TRUE,
             NOT (decided_by = 1 OR p_contacts OR p_colleagues IS TRUE OR p_mode IS NOT DISTINCT FROM 'always'), NULL)::verdict;
END $$;

-- The verdict on each approach, in their order.
CREATE FUNCTION parley_private.verdicts(p_approaches approach[]) RETURNS verdict[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT coalesce((
      SELECT verdict_on(k, r, g.review, shuts_out(st.blocks OR st.is_blocked, a.suspended_at IS NOT NULL, st.mode), st.mode,
                        (SELECT true FROM contacts c WHERE c.account_id = (k.s).account AND c.other_id = a.id) IS NOT NULL,
                        a.work_domain = (k.s).work_domain)
      FROM parties r
      JOIN accounts a ON a.id = r.account_id,
      grant_cover(k.s, a.id, a.work_domain, k.thread, k.approached_by) g,
      stance(k.s, a.id) st
      WHERE r.address = k.address COLLATE "C"),
      ROW((party_at(k.address)).id, NULL, NULL, NULL, NULL, NULL, NULL)::verdict) -- which refuses an unknown address
    FROM unnest(p_approaches) k);
END $$;

-- Fails the send unless someone gets the message. A new thread needs a grant for every recipient.
-- With p_asking, a missing grant is a question for the owner and not a failure.
CREATE FUNCTION parley_private.require_recipient(s caller, p_verdicts verdict[], p_opening boolean, p_asking boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v verdict;
  ungranted text[] := '{}';
  reached boolean := false;
BEGIN
  FOREACH v IN ARRAY p_verdicts LOOP
    IF v.outcome = 'no_grant' AND NOT p_asking THEN
      ungranted := ungranted || v.address;
    ELSIF v.outcome <> 'refused' THEN
      reached := true;
    END IF;
  END LOOP;
  IF ungranted <> '{}' AND (p_opening OR NOT reached) THEN
    PERFORM refuse('no_grant', format('%s has no grant to write to %s.', s.address, array_to_string(ungranted, ', ')),
      format('Its owner, %s, can add one. Sending with request_access asks them.', split_part(s.address, '/', 1)));
  ELSIF NOT reached THEN
    PERFORM refuse('not_accepting', 'No recipient is accepting this message.',
      CASE WHEN s.is_agent THEN 'Only the recipient''s owner can change that. Tell your owner, and do not retry.'
           ELSE 'Only they can change that. To write to a person, send a contact request first.' END);
  END IF;
END $$;
