-- Step two: who gets each message, and whether it is held first. permissions/two_yeses.sql has the
-- rules for one recipient, and permissions/posts.sql those of a project.

-- With p_approved, the owner has had their review.
CREATE FUNCTION parley_private.authorize(p_requests send_request[], p_destinations destination[], p_approved boolean DEFAULT false)
RETURNS decision[] LANGUAGE plpgsql AS $$
BEGIN
  RETURN ARRAY(
    SELECT CASE WHEN s.project_id IS NULL OR s.unresolved IS NOT NULL THEN ROW(d.*)::decision
                ELSE authorize_post(p_requests[s.ordinality], p_destinations[s.ordinality], p_approved) END
    FROM unnest(p_requests, p_destinations) WITH ORDINALITY s,
    LATERAL (
      SELECT array_agg(ROW(party, account, address, outcome, for_session)::recipient) AS audience,
             array_agg(party) AS addressed, array_agg(CASE reason WHEN 'elsewhere' THEN 'queued' ELSE outcome END) AS outcomes, bool_or(review) AS review,
             bool_or(for_session = 0) AS lacks_session,
             array_agg(party) FILTER (WHERE outcome = 'delivered') AS inboxes,
             array_agg(account) FILTER (WHERE may_get_it) AS accounts,
             array_agg(account) FILTER (WHERE is_remote(address)) AS stand_ins, -- which have no vault
             array_agg(party) FILTER (WHERE may_get_it AND party <> (s.sender).party) AS others,
             array_agg(address) FILTER (WHERE may_get_it AND party <> (s.sender).party) AS other_addresses,
             array_agg(account) FILTER (WHERE may_get_it AND is_stranger
                                        AND (account = ANY ((s.own).written_to || (s.own).approached_by)) IS NOT TRUE) AS strangers
      FROM (SELECT a.address, c.*,
                   CASE WHEN c.party IS NULL THEN 'unknown'
                        WHEN c.is_stranger AND s.safety_flags <> '{}' AND c.reason <> 'elsewhere' THEN outcome_if_flagged(s.sender, c.account, c.reason)
                        ELSE outcome_of(c.reason) END AS outcome,
                   CASE WHEN s.session_hashes[a.n] IS NOT NULL OR c.party = (s.sender).party
                        THEN addressed_session(p_requests[s.ordinality], p_destinations[s.ordinality], c.party, s.session_hashes[a.n]) END AS for_session
            FROM unnest(s.recipients) WITH ORDINALITY a(address, n)
            LEFT JOIN check_recipient(s.sender, a.address, s.existing, s.own) c ON true
            WHERE s.unresolved IS NULL OFFSET 0) checked,
      -- With request_access, a missing grant is a question for the owner and not a failure.
      LATERAL (SELECT outcome IN ('delivered', 'pending') OR outcome = 'no_grant' AND s.request_access AS may_get_it OFFSET 0) wanted) r,
    LATERAL (SELECT hold_reason_for(
      p_credential => s.has_credential AND (s.sender).is_agent AND ((s.sender).account <> ANY (r.accounts) OR any_is_outside(r.others)),
      p_access => s.request_access AND 'no_grant' = ANY (r.outcomes), p_review => r.review AND NOT p_approved) AS hold_reason OFFSET 0) h,
    -- Keys follow readers: a held message is for the sender's account alone, and a refused recipient gets none.
    LATERAL (SELECT (s.sender).account || CASE WHEN h.hold_reason IS NULL THEN r.accounts END AS readers) k,
    LATERAL (SELECT CASE WHEN s.unresolved IS NOT NULL THEN s.unresolved
                         WHEN 'unknown' = ANY (r.outcomes) THEN 'unknown_recipient'
                         WHEN r.lacks_session THEN 'unknown_session'
                         -- A thread's first message needs a grant for every recipient. A reply leaves out those that lack one.
                         WHEN 'no_grant' = ANY (r.outcomes) AND s.request_access IS NOT TRUE
                              AND (r.accounts IS NULL OR coalesce((s.existing).opening_id, s.id) = s.id) THEN 'no_grant'
                         WHEN r.accounts IS NULL OR is_remote((s.sender).address) AND r.accounts <@ r.stand_ins THEN 'not_accepting'
                         WHEN (CASE WHEN is_remote((s.sender).address) THEN r.accounts ELSE k.readers END <@ (s.vaults || r.stand_ins)) IS NOT TRUE THEN 'needs_keys' END AS stopped_by,
                    h.hold_reason, k.readers, r.audience, r.addressed, s.recipients AS addressees, r.outcomes,
                    (s.sender).party || r.others AS joining, (s.sender).address || r.other_addresses AS joining_addresses,
                    CASE WHEN h.hold_reason IS NULL THEN r.inboxes END AS inboxes, r.strangers) d);
END $$;

CREATE FUNCTION parley_private.hold_reason_for(p_credential boolean, p_access boolean, p_review boolean) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_credential THEN 'credential' WHEN p_access THEN 'access' WHEN p_review THEN 'review' END
$$;

-- A stranger's flagged message waits in requests, even where it would have been delivered.
CREATE FUNCTION parley_private.outcome_if_flagged(s caller, p_account bigint, p_reason text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN outcome_of(p_reason) = 'delivered' AND relation(s, p_account) = 'stranger' THEN 'pending' ELSE outcome_of(p_reason) END;
END $$;

-- The one session that a copy is for: the one named, which is 0 if the sender can address no such
-- session, or the sibling that an agent is answering when it writes to itself.
CREATE FUNCTION parley_private.addressed_session(r send_request, d destination, p_party bigint, p_name_hash bytea)
RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_name_hash IS NOT NULL THEN
    RETURN coalesce((SELECT number FROM sessions WHERE name_hash = p_name_hash AND agent_id = p_party
                     AND (SELECT account_id FROM parties WHERE id = p_party) = (d.sender).account), 0);
  END IF;
  RETURN coalesce(
    (SELECT session FROM messages WHERE id = r.reply_to AND author_id = p_party AND session <> r.session),
    (SELECT session FROM messages WHERE thread_id = (d.existing).id AND author_id = p_party AND session <> r.session ORDER BY seq DESC LIMIT 1),
    (SELECT nullif(session, r.session) FROM copies WHERE message_id = (d.existing).opening_id AND party_id = p_party AND NOT outgoing));
END $$;
