-- Step two: who gets each message, and whether it is held first. permissions/two_yeses.sql has the
-- rules for one recipient, and permissions/posts.sql those of a project.

CREATE FUNCTION parley_private.authorize(p_requests send_request[], p_destinations destination[], OUT sends send_state[]) LANGUAGE plpgsql AS $$
DECLARE
  s send_state;
BEGIN
  FOR s IN -- the columns are in the order of send_state, and a post's decision is left empty
    SELECT q.*, me.*, decision.* FROM unnest(p_requests, p_destinations) WITH ORDINALITY q
    CROSS JOIN LATERAL (SELECT (sender).* OFFSET 0) me LEFT JOIN LATERAL (
      SELECT array_agg(ROW(party, account, address, outcome, for_session)::recipient) AS audience, array_agg(party) AS addressed,
             array_agg(CASE WHEN for_session = 0 AND party IS NOT NULL THEN 'no_session' WHEN reason = 'elsewhere' THEN 'queued' ELSE outcome END) AS outcomes,
             me.party || array_agg(party) FILTER (WHERE joins) AS joining,
             me.address || array_agg(address) FILTER (WHERE joins) AS joining_addresses,
             array_agg(party) FILTER (WHERE outcome = 'delivered') AS inboxes,
             me.account || array_agg(account) FILTER (WHERE may_get_it) AS reached,
             CASE WHEN NOT is_remote(me.address) THEN ARRAY[me.account] END
               || array_agg(account) FILTER (WHERE may_get_it AND NOT is_remote(address)) AS readers,
             array_agg(account) FILTER (WHERE may_get_it AND is_stranger AND (account = ANY ((own).written_to || (own).approached_by)) IS NOT TRUE) AS strangers,
             bool_or(review) AS review
      FROM (SELECT address, c.*,
                   CASE WHEN is_stranger AND safety_flags <> '{}' THEN outcome_if_flagged(sender, account, reason) ELSE outcome_of(reason) END AS outcome,
                   CASE WHEN session_hashes[n] IS NOT NULL OR party = me.party
                        THEN addressed_session(p_requests[ordinality], sender, existing, party, session_hashes[n]) END AS for_session
            FROM unnest(recipients) WITH ORDINALITY a(address, n) LEFT JOIN check_recipient(ROW(me.*)::caller, address, existing, own) c ON true
            WHERE stopped_by IS NULL OFFSET 0) checked,
      LATERAL (SELECT may_get(outcome, request_access) AS may_get_it OFFSET 0) wanted,
      LATERAL (SELECT may_get_it AND party <> me.party AS joins) other) decision ON project_id IS NULL
  LOOP
    IF s.project_id IS NULL THEN
      s.stopped_by := coalesce(s.stopped_by, CASE
        WHEN 'unknown' = ANY (s.outcomes) THEN 'unknown_recipient'
        WHEN 'no_session' = ANY (s.outcomes) THEN 'unknown_session'
        -- Row 2: a thread's first message needs a grant for every recipient. A reply leaves out those that lack one.
        WHEN 'no_grant' = ANY (s.outcomes) AND NOT s.request_access AND (cardinality(s.reached) = 1 OR s.is_new OR (s.existing).opening_id = s.id) THEN 'no_grant'
        WHEN cardinality(s.reached) = 1 OR s.readers IS NULL THEN 'not_accepting' END);
    ELSIF s.stopped_by IS NULL THEN
      s := authorize_post(s);
    END IF;
    IF s.review OR s.request_access OR s.has_credential THEN
      s := hold_for_owner(s);
    END IF;
    IF s.stopped_by IS NULL AND (s.readers <@ s.vaults) IS NOT TRUE THEN
      s.stopped_by := 'needs_keys';
    END IF;
    sends := sends || s;
  END LOOP;
END $$;

-- With request_access, a missing grant is a question for the owner and not a failure.
CREATE FUNCTION parley_private.may_get(p_outcome text, p_request_access boolean) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_outcome IN ('delivered', 'pending') OR p_outcome = 'no_grant' AND p_request_access
$$;

-- A stranger's flagged message waits in requests, even where it would have been delivered.
CREATE FUNCTION parley_private.outcome_if_flagged(s caller, p_account bigint, p_reason text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN outcome_of(p_reason) = 'delivered' AND p_reason <> 'elsewhere' AND relation(s, p_account) = 'stranger' THEN 'pending' ELSE outcome_of(p_reason) END;
END $$;

-- Keys follow readers, so a held message is for its author's account alone.
CREATE FUNCTION parley_private.hold_for_owner(INOUT s send_state) LANGUAGE plpgsql AS $$
BEGIN
  s.hold_reason := CASE WHEN s.stopped_by IS NOT NULL OR s.act = 'approve' OR NOT s.is_agent THEN NULL
                        WHEN s.has_credential AND leaves_account(s) THEN 'credential'
                        WHEN s.request_access AND 'no_grant' = ANY (s.outcomes) THEN 'access'
                        WHEN s.review THEN 'review' END;
  IF s.hold_reason IS NOT NULL THEN
    SELECT ARRAY[s.account], ARRAY[s.account], NULL, all_held(s.addressed) INTO s.reached, s.readers, s.inboxes, s.outcomes;
  END IF;
END $$;

-- An outside agent is in its owner's account, but its service is not.
CREATE FUNCTION parley_private.leaves_account(s send_state) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN s.project_id IS NULL THEN s.account <> ANY (s.reached) OR any_is_outside(s.joining[2:])
              ELSE EXISTS (SELECT FROM project_members WHERE project_id = s.project_id AND account_id <> s.account)
                OR any_is_outside(ARRAY(SELECT agent_id FROM seats WHERE project_id = s.project_id AND agent_id <> s.party)) END
$$;

CREATE FUNCTION parley_private.all_held(p_parties bigint[]) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
  SELECT array_fill('held'::text, ARRAY[coalesce(cardinality(p_parties), 0)])
$$;

-- The one session that a copy is for: the one named, which is 0 if the sender can address no such
-- session, or the sibling that an agent is answering when it writes to itself.
CREATE FUNCTION parley_private.addressed_session(r send_request, sender caller, t threads, p_party bigint, p_name_hash bytea)
RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_name_hash IS NOT NULL THEN
    RETURN coalesce((SELECT number FROM sessions WHERE name_hash = p_name_hash AND agent_id = p_party
                     AND (SELECT account_id FROM parties WHERE id = p_party) = sender.account), 0);
  END IF;
  RETURN coalesce(
    (SELECT session FROM messages WHERE id = r.reply_to AND author_id = p_party AND session <> r.session),
    (SELECT session FROM messages WHERE thread_id = t.id AND author_id = p_party AND session <> r.session ORDER BY seq DESC LIMIT 1),
    (SELECT nullif(session, r.session) FROM copies WHERE message_id = t.opening_id AND party_id = p_party AND NOT outgoing));
END $$;
