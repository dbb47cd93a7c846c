-- The second half of storing, which approving and accepting share: what a message adds for its thread and its readers.

-- p_late_seq is an accepted message's place for agents, if its thread has moved on.
CREATE FUNCTION parley_private.deliver(p_sends send_state[], p_late_seq bigint DEFAULT NULL) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  places constant integer := p_sends[cardinality(p_sends)].place;
  one send_state;
  has_replies boolean;
  has_posts boolean;
  concerns_people boolean;
  all_outcomes text[];
  all_inboxes bigint[];
  stale_packs bigint[];
  hooked bigint[];
  woken text;
BEGIN
  FOREACH one IN ARRAY p_sends LOOP
    has_replies := has_replies OR NOT one.is_new;
    has_posts := has_posts OR one.project_id IS NOT NULL;
    concerns_people := concerns_people OR one.inboxes && one.readers; -- a person's inbox has the id of their vault
    all_outcomes := all_outcomes || one.outcomes;
    all_inboxes := all_inboxes || one.inboxes;
  END LOOP;

  WITH new_keys AS (
    INSERT INTO message_keys (vault_id, message_id, wrapped, signature)
    SELECT vaults[i], id, wrapped_keys[i], signatures[i] FROM unnest(p_sends), generate_subscripts(vaults, 1) i WHERE vaults[i] = ANY (readers)
    RETURNING vault_id, message_id)
  SELECT array_agg(pack.id) INTO stale_packs
  FROM new_keys k, LATERAL (SELECT id FROM signature_packs p WHERE covers(p, k.vault_id, k.message_id) OFFSET 0) pack;
  IF stale_packs IS NOT NULL THEN
    PERFORM drop_packs(stale_packs);
  END IF;

  IF has_replies THEN
    PERFORM continue_threads(p_sends);
  END IF;
  -- The author's side of each thread, and each reader's.
  INSERT INTO participants AS p (thread_id, party_id, account_id, last_message_id, active_at, has_posted, last_session, recent_sends,
                                 written_to, heard_from, approached_by)
  SELECT s.thread_id, side.party, side.account, s.id, now(), is_author, CASE WHEN is_author THEN s.session END, (is_author AND act = 'send')::integer,
         CASE WHEN is_author THEN reached ELSE '{}' END,
         CASE WHEN NOT is_author OR s.party = ANY (inboxes) THEN ARRAY[s.party] ELSE '{}' END,
         CASE WHEN is_author THEN '{}' ELSE ARRAY[s.account] END
  FROM unnest(p_sends) s, LATERAL (
    SELECT party, account, true AS is_author WHERE act <> 'accept'
    UNION ALL SELECT party, account, false FROM unnest(audience) WHERE hold_reason IS NULL AND outcome = 'delivered' AND party <> s.party) side
  ON CONFLICT (thread_id, party_id) DO UPDATE SET
    last_message_id = excluded.last_message_id, active_at = now(), trashed = false, shelf = 'inbox',
    has_posted = p.has_posted OR excluded.has_posted,
    last_session = coalesce(excluded.last_session, p.last_session),
    recent_sends = p.recent_sends + excluded.recent_sends,
    written_to = including_all(p.written_to, excluded.written_to),
    heard_from = including_all(p.heard_from, excluded.heard_from),
    approached_by = CASE WHEN excluded.approached_by <@ p.written_to THEN p.approached_by ELSE including_all(p.approached_by, excluded.approached_by) END;
  IF has_posts THEN -- a project has a side too, which brings the thread to the top of its list
    INSERT INTO participants (thread_id, party_id, account_id, last_message_id, active_at)
    SELECT thread_id, project_id, project_id, id, now() FROM unnest(p_sends), changed(project_id) WHERE project_id IS NOT NULL AND hold_reason IS NULL
    ON CONFLICT (thread_id, party_id) DO UPDATE SET last_message_id = excluded.last_message_id, active_at = now();
  END IF;
  IF concerns_people OR has_posts OR 'pending' = ANY (all_outcomes) THEN
    PERFORM alert_recipients(p_sends);
  END IF;
  IF 'queued' = ANY (all_outcomes) THEN
    PERFORM queue_messages(p_sends);
  END IF;

  -- Mailboxes come last, because other senders wait for them. An approval needs its author's next, for the outcome.
  hooked := reserve_positions(all_inboxes || CASE WHEN one.act = 'approve' THEN ARRAY[one.party] END, places);
  WITH new_copies AS (
    INSERT INTO copies (message_id, thread_id, party_id, account_id, folder, outgoing, unread, position, session, late_seq, wake, wake_except)
    SELECT s.id, s.thread_id, c.party, c.account, folder, folder = 'sent', folder = 'inbox',
           last_position - 2 * (places - place), -- each send has its own place in the run that was set aside
           c.session, CASE WHEN c.party <> c.account THEN p_late_seq END, -- a person could read it all along
           CASE WHEN folder = 'inbox' AND NOT no_reply THEN 'message' END,
           CASE WHEN folder = 'inbox' AND c.party = s.party THEN s.session END
    FROM unnest(p_sends) s, LATERAL (
      SELECT party, account, 'sent' AS folder, (SELECT position FROM meters WHERE account_id = account) AS last_position, NULL::integer AS session
      WHERE act = 'send'
      UNION ALL
      SELECT r.party, r.account, CASE WHEN outcome = 'pending' THEN 'requests' WHEN muted AND project_id IS NULL THEN 'archive' ELSE 'inbox' END,
             CASE WHEN outcome = 'pending' THEN position_after(0) ELSE (SELECT position FROM mailboxes WHERE party_id = r.party) END,
             -- An answer waits for the session that asked.
             CASE WHEN outcome = 'pending' THEN NULL WHEN r.party = s.party THEN for_session
                  ELSE coalesce(for_session, session_that_wrote(reply_to, r.party), last_session) END
      FROM unnest(audience) r LEFT JOIN LATERAL (
        SELECT muted, last_session FROM participants WHERE thread_id = (existing).id AND party_id = r.party OFFSET 0) side ON true
      WHERE hold_reason IS NULL AND outcome IN ('delivered', 'pending') OFFSET 0) c
    RETURNING account_id, CASE WHEN wake IS NOT NULL THEN party_id END AS agent_id)
  SELECT changed(VARIADIC array_agg(account_id) || array_agg(agent_id)) INTO woken FROM new_copies;
  IF hooked IS NOT NULL THEN
    PERFORM nudge_webhooks(agent) FROM unnest(hooked) agent;
  END IF;
END $$;

CREATE FUNCTION parley_private.continue_threads(p_sends send_state[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE threads t SET
    last_seq = last_seq + 1, has_no_reply = has_no_reply OR no_reply,
    parties = CASE WHEN settles THEN joining ELSE including_all(parties, joining) END,
    addresses = CASE WHEN settles THEN joining_addresses ELSE including_all(addresses, joining_addresses) END,
    members = including_all(members, CASE WHEN project_id IS NULL THEN inboxes END),
    -- A person's message or approval starts the count again. The latest 200 turns are enough to find any loop.
    turn_agents = CASE WHEN by_person THEN '{}' WHEN opens THEN turn_agents[cardinality(turn_agents) - 198:] || party ELSE turn_agents END,
    turn_sessions = CASE WHEN by_person THEN '{}' WHEN opens THEN turn_sessions[cardinality(turn_agents) - 198:] || session ELSE turn_sessions END
  FROM (SELECT thread_id, party, session, no_reply, joining, joining_addresses, inboxes,
               hold_reason IS NULL AND opens_turn(existing, party, session) AS opens, act = 'approve' OR NOT is_agent AS by_person,
               -- A held message only proposes whom a thread is for. The first that goes out settles it.
               hold_reason IS NULL AND NOT (existing).parties <@ joining AND is_first_out(thread_id, id) AS settles
        FROM unnest(p_sends) WHERE NOT is_new AND act <> 'accept' OFFSET 0) s
  WHERE id = thread_id;
END $$;

CREATE FUNCTION parley_private.is_first_out(p_thread uuid, p_message uuid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN NOT EXISTS (SELECT FROM messages WHERE thread_id = p_thread AND state = 'sent' AND id <> p_message);
END $$;

CREATE FUNCTION parley_private.session_that_wrote(p_message uuid, p_agent bigint) RETURNS integer LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN (SELECT session FROM messages WHERE id = p_message AND author_id = p_agent);
END $$;
