-- The second half of storing: what a message adds for its thread and its readers. p_act is 'send',
-- 'approve' (its author has a copy already) or 'accept' (only some recipients get it, late).

CREATE FUNCTION parley_private.deliver(
  p_requests send_request[], p_destinations destination[], p_decisions decision[], p_act text, p_late_seq bigint DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  places constant integer := cardinality(p_requests);
  d destination;
  decided decision;
  has_new_threads boolean := false;
  has_replies boolean := false;
  has_posts boolean := false;
  concerns_people boolean := false;
  has_queued boolean := false;
  all_inboxes bigint[];
  stale_packs bigint[];
  hooked bigint[];
  woken text;
BEGIN
  FOREACH d IN ARRAY p_destinations LOOP
    has_new_threads := has_new_threads OR (d.existing).id IS NULL;
    has_replies := has_replies OR (d.existing).id IS NOT NULL;
    has_posts := has_posts OR d.project_id IS NOT NULL;
  END LOOP;
  FOREACH decided IN ARRAY p_decisions LOOP
    all_inboxes := all_inboxes || decided.inboxes;
    -- A person's inbox has the id of their account's vault.
    concerns_people := concerns_people OR decided.inboxes && decided.readers OR 'pending' = ANY (decided.outcomes);
    has_queued := has_queued OR 'queued' = ANY (decided.outcomes);
  END LOOP;

  WITH new_keys AS (
    INSERT INTO message_keys (vault_id, message_id, wrapped, signature)
    SELECT vaults[i], id, wrapped_keys[i], signatures[i]
    FROM unnest(p_requests, p_decisions), generate_subscripts(vaults, 1) i WHERE vaults[i] = ANY (readers)
    RETURNING vault_id, message_id)
  SELECT array_agg(pack.id) INTO stale_packs
  FROM new_keys k, LATERAL (SELECT id FROM signature_packs p WHERE covers(p, k.vault_id, k.message_id) OFFSET 0) pack;
  IF stale_packs IS NOT NULL THEN
    PERFORM drop_packs(stale_packs);
  END IF;

  IF has_new_threads THEN -- nobody has a row in them yet, which spares looking for one
    INSERT INTO participants (thread_id, party_id, account_id, last_message_id, active_at, has_posted, last_session, recent_sends,
                              written_to, heard_from, approached_by)
    SELECT * FROM sides_of(p_requests, p_destinations, p_decisions, p_act, true);
  END IF;
  IF has_replies THEN
    PERFORM continue_threads(p_requests, p_destinations, p_decisions, p_act);
  END IF;
  IF has_posts THEN -- a project has a row too, which brings the thread to the top of its list
    INSERT INTO participants (thread_id, party_id, account_id, last_message_id, active_at)
    SELECT thread_id, project_id, project_id, id, now() FROM unnest(p_requests, p_destinations, p_decisions), changed(project_id)
    WHERE project_id IS NOT NULL AND hold_reason IS NULL
    ON CONFLICT (thread_id, party_id) DO UPDATE SET last_message_id = excluded.last_message_id, active_at = now();
  END IF;
  IF concerns_people OR has_posts THEN
    PERFORM alert_recipients(p_requests, p_destinations, p_decisions, p_act);
  END IF;
  IF has_queued THEN
    PERFORM queue_messages(p_requests, p_destinations, p_decisions);
  END IF;

  -- Mailboxes come last, because other senders wait for them.
  IF p_act = 'approve' THEN -- the author's is needed next, for the outcome
    all_inboxes := all_inboxes || (d.sender).party;
  END IF;
  hooked := reserve_positions(all_inboxes, places);
  WITH new_copies AS (
    INSERT INTO copies (message_id, thread_id, party_id, account_id, folder, outgoing, unread, position, session, late_seq, wake, wake_except)
    SELECT s.id, s.thread_id, c.party, c.account, c.folder, c.folder = 'sent', c.folder = 'inbox',
           -- Each request has its own place in the run of positions that was set aside.
           c.last_position - 2 * (places - s.ordinality), c.session,
           CASE WHEN c.party <> c.account THEN p_late_seq END, -- a person could read it all along
           CASE WHEN c.folder = 'inbox' AND NOT s.no_reply THEN 'message' END,
           CASE WHEN c.folder = 'inbox' AND c.party = (s.sender).party THEN s.session END
    FROM unnest(p_requests, p_destinations, p_decisions) WITH ORDINALITY s, LATERAL (
      SELECT (s.sender).party, (s.sender).account, 'sent' AS folder,
             (SELECT position FROM meters WHERE account_id = (s.sender).account) AS last_position, NULL::integer AS session
      WHERE p_act = 'send'
      UNION ALL
      SELECT r.party, r.account, CASE WHEN r.outcome = 'pending' THEN 'requests' WHEN side.muted AND s.project_id IS NULL THEN 'archive' ELSE 'inbox' END,
             CASE WHEN r.outcome = 'pending' THEN position_after(0) ELSE (SELECT position FROM mailboxes WHERE party_id = r.party) END,
             -- An answer waits for the session that asked.
             CASE WHEN r.outcome = 'pending' THEN NULL WHEN r.party = (s.sender).party THEN r.for_session
                  ELSE coalesce(r.for_session, session_that_wrote(s.reply_to, r.party), side.last_session) END
      FROM unnest(s.audience) r LEFT JOIN LATERAL (
        SELECT muted, last_session FROM participants WHERE thread_id = (s.existing).id AND party_id = r.party OFFSET 0) side ON true
      WHERE s.hold_reason IS NULL AND r.outcome IN ('delivered', 'pending') OFFSET 0) c
    RETURNING account_id, CASE WHEN wake IS NOT NULL THEN party_id END AS agent_id)
  SELECT changed(VARIADIC array_agg(account_id) || array_agg(agent_id)) INTO woken FROM new_copies;
  IF hooked IS NOT NULL THEN
    PERFORM nudge_webhooks(agent) FROM unnest(hooked) agent;
  END IF;
END $$;

-- The author's side of each thread and each reader's, as if this message were all that it had.
CREATE FUNCTION parley_private.sides_of(
  p_requests send_request[], p_destinations destination[], p_decisions decision[], p_act text, p_of_new_threads boolean)
RETURNS TABLE (thread_id uuid, party_id bigint, account_id bigint, last_message_id uuid, active_at timestamptz,
               has_posted boolean, last_session integer, recent_sends integer, written_to bigint[], heard_from bigint[], approached_by bigint[])
LANGUAGE sql STABLE AS $$
  SELECT s.thread_id, side.party, side.account, s.id, now(), side.is_author,
         CASE WHEN side.is_author THEN s.session END, (side.is_author AND p_act = 'send')::integer,
         CASE WHEN side.is_author THEN s.readers ELSE '{}' END,
         CASE WHEN NOT side.is_author OR side.party = ANY (s.inboxes) THEN ARRAY[(s.sender).party] ELSE '{}' END,
         CASE WHEN side.is_author THEN '{}' ELSE ARRAY[(s.sender).account] END
  FROM unnest(p_requests, p_destinations, p_decisions) s, LATERAL (
    SELECT (s.sender).party, (s.sender).account, true AS is_author WHERE p_act <> 'accept'
    UNION ALL SELECT party, account, false FROM unnest(s.audience)
    WHERE s.hold_reason IS NULL AND outcome = 'delivered' AND party <> (s.sender).party) side
  WHERE ((s.existing).id IS NULL) = p_of_new_threads
$$;

-- Brings existing threads, and everyone's side of them, up to date.
CREATE FUNCTION parley_private.continue_threads(p_requests send_request[], p_destinations destination[], p_decisions decision[], p_act text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  WITH continued AS (
    UPDATE threads t SET
      last_seq = t.last_seq + 1, has_no_reply = t.has_no_reply OR s.no_reply,
      parties = CASE WHEN s.settles THEN s.joining ELSE including_all(t.parties, s.joining) END,
      addresses = CASE WHEN s.settles THEN s.joining_addresses ELSE including_all(t.addresses, s.joining_addresses) END,
      members = including_all(t.members, CASE WHEN t.project_id IS NULL THEN s.inboxes END),
      -- A person's message or approval starts the count again. The latest 200 turns are enough to find any loop.
      turn_agents = CASE WHEN s.by_person THEN '{}' WHEN s.hold_reason IS NULL AND opens_turn(t, s.party, s.session)
                         THEN t.turn_agents[cardinality(t.turn_agents) - 198:] || s.party ELSE t.turn_agents END,
      turn_sessions = CASE WHEN s.by_person THEN '{}' WHEN s.hold_reason IS NULL AND opens_turn(t, s.party, s.session)
                           THEN t.turn_sessions[cardinality(t.turn_agents) - 198:] || s.session ELSE t.turn_sessions END
    FROM (SELECT (existing).id, (sender).party, session, no_reply, hold_reason, joining, joining_addresses, inboxes,
                 p_act = 'approve' OR NOT (sender).is_agent AS by_person,
                 -- A held message only proposes whom a thread is for. The first that goes out settles it.
                 hold_reason IS NULL AND NOT (existing).parties <@ joining AND is_first_out(thread_id, id) AS settles
          FROM unnest(p_requests, p_destinations, p_decisions) WHERE p_act <> 'accept' OFFSET 0) s
    WHERE t.id = s.id)
  INSERT INTO participants AS p (thread_id, party_id, account_id, last_message_id, active_at, has_posted, last_session, recent_sends,
                                 written_to, heard_from, approached_by)
  SELECT * FROM sides_of(p_requests, p_destinations, p_decisions, p_act, false)
  ON CONFLICT (thread_id, party_id) DO UPDATE SET
    last_message_id = excluded.last_message_id, active_at = now(), trashed = false, shelf = 'inbox',
    has_posted = p.has_posted OR excluded.has_posted,
    last_session = coalesce(excluded.last_session, p.last_session),
    recent_sends = p.recent_sends + excluded.recent_sends,
    written_to = including_all(p.written_to, excluded.written_to),
    heard_from = including_all(p.heard_from, excluded.heard_from),
    approached_by = CASE WHEN excluded.approached_by <@ p.written_to THEN p.approached_by ELSE including_all(p.approached_by, excluded.approached_by) END;
END $$;

CREATE FUNCTION parley_private.is_first_out(p_thread uuid, p_message uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN NOT EXISTS (SELECT FROM messages WHERE thread_id = p_thread AND state = 'sent' AND id <> p_message);
END $$;

CREATE FUNCTION parley_private.session_that_wrote(p_message uuid, p_agent bigint) RETURNS integer LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN (SELECT session FROM messages WHERE id = p_message AND author_id = p_agent);
END $$;
