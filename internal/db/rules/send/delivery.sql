-- What a message adds for those who get it. Sending, approving and accepting all come here.

-- The vaults that a message's key must be wrapped under. Keys follow readers: a held message is
-- for the sender's account alone, and a refused recipient gets nothing.
CREATE FUNCTION parley_private.vaults_needed(p_author_account bigint, t threads, p_verdicts verdict[], p_held boolean)
RETURNS bigint[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  needed bigint[] := ARRAY[p_author_account];
  v verdict;
BEGIN
  IF p_held THEN
    RETURN needed;
  ELSIF t.project_id IS NOT NULL THEN
    RETURN ARRAY[t.project_id];
  END IF;
  FOREACH v IN ARRAY p_verdicts LOOP
    IF v.outcome IN ('delivered', 'pending') THEN
      needed := including(needed, v.account);
    END IF;
  END LOOP;
  RETURN needed;
END $$;

-- The answer to a send that lacks one of those keys. This is how a sender gets its recipients'
-- keys: still wrapped, and only once the rules have let the message through.
CREATE FUNCTION parley_private.ask_for_keys(p_needed bigint[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object('needs', (
    SELECT json_agg((SELECT json_build_object('id', vault, 'version', max(key_version), 'wrapped', max(replace(encode(wrapped, 'base64'), E'\n', '')))
                     FROM vaults WHERE account_id = vault))
    FROM unnest(p_needed) vault));
END $$;

CREATE FUNCTION parley_private.keys_for(p_message uuid, p_needed bigint[], k key_set) RETURNS message_keys[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  result message_keys[];
BEGIN
  FOR i IN 1 .. cardinality(k.vaults) LOOP
    IF k.vaults[i] = ANY (p_needed) THEN
      result := result || ROW(k.vaults[i], p_message, k.wrapped[i], k.signatures[i])::message_keys;
    END IF;
  END LOOP;
  RETURN result;
END $$;

-- Sets aside an inbox position for each entry of p_parties. The index locks them in the order of their ids.
CREATE FUNCTION parley_private.reserve_in_inboxes(p_parties bigint[]) RETURNS reserved LANGUAGE plpgsql AS $$
DECLARE
  party bigint;
  last bigint;
  is_hooked boolean;
  holders bigint[];
  lasts bigint[];
BEGIN
  FOR party, last, is_hooked IN
    UPDATE mailboxes SET position = copy_position_after(position, false) + 2 * (times_in(p_parties, party_id) - 1)
    WHERE party_id = ANY (p_parties) RETURNING party_id, position, has_webhook
  LOOP
    IF is_hooked THEN PERFORM nudge_webhooks(party); END IF;
    holders := holders || party;
    lasts := lasts || last;
  END LOOP;
  RETURN ROW(holders, lasts)::reserved;
END $$;

-- p_later counts the holder's own copies that follow this one. If anybody else's moved a position,
-- a cursor would tell how many inboxes a post reached, and so who has blocked its author.
CREATE FUNCTION parley_private.reserved_position(r reserved, p_holder bigint, p_later integer) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT r.lasts[array_position(r.holders, p_holder)] - 2 * p_later
$$;

CREATE FUNCTION parley_private.next_position(p_party bigint) RETURNS bigint LANGUAGE sql AS $$
  SELECT reserved_position(reserve_in_inboxes(ARRAY[p_party]), p_party, 0)
$$;

-- The copy of m for one inbox. An answer waits for the session that asked.
CREATE FUNCTION parley_private.inbox_copy(m messages, v verdict, p_in_new_thread boolean, p_late_seq bigint) RETURNS new_copy
LANGUAGE plpgsql AS $$
DECLARE
  asker integer;
  is_muted boolean;
BEGIN
  IF NOT p_in_new_thread THEN
    SELECT last_session, muted AND m.project_id IS NULL INTO asker, is_muted
    FROM participants WHERE thread_id = m.thread_id AND party_id = v.party;
    IF v.party = m.author_id THEN
      asker := NULL;
    ELSIF m.reply_to IS NOT NULL THEN
      asker := coalesce((SELECT session FROM messages WHERE id = m.reply_to AND author_id = v.party), asker);
    END IF;
  END IF;
  RETURN ROW(m.id, m.thread_id, v.party, v.account, CASE WHEN is_muted THEN 'archive' ELSE 'inbox' END,
             p_late_seq, coalesce(v.session, asker), NOT m.no_reply AND is_muted IS NOT TRUE, m.author_id, m.author_account)::new_copy;
END $$;

-- The recipients' copies of m. It also brings a project's thread to the top of the project's list.
CREATE FUNCTION parley_private.deliver(m messages, p_verdicts verdict[], p_in_new_thread boolean) RETURNS new_copy[] LANGUAGE plpgsql AS $$
DECLARE
  v verdict;
  result new_copy[] := '{}';
BEGIN
  IF cardinality(p_verdicts) > 1 THEN -- alerts take locks
    p_verdicts := ARRAY(SELECT u FROM unnest(p_verdicts) u ORDER BY u.account);
  END IF;
  FOREACH v IN ARRAY p_verdicts LOOP
    IF v.outcome = 'delivered' THEN
      result := result || inbox_copy(m, v, p_in_new_thread, NULL);
    ELSIF v.outcome = 'pending' THEN
      result := result || ROW(m.id, m.thread_id, v.party, v.account, 'requests', NULL, NULL, false, NULL, NULL)::new_copy;
      PERFORM alert_owner(v.account);
    END IF;
  END LOOP;
  IF m.project_id IS NOT NULL THEN
    INSERT INTO participants (thread_id, party_id, account_id, last_message_id, active_at)
    VALUES (m.thread_id, m.project_id, m.project_id, m.id, now())
    ON CONFLICT (thread_id, party_id) DO UPDATE SET last_message_id = m.id, active_at = now();
    PERFORM changed(m.project_id);
  END IF;
  RETURN result;
END $$;

-- The author's side of the thread after m. p_accounts are those that the message reached.
CREATE FUNCTION parley_private.authorship_of(m messages, p_own participants, p_accounts bigint[]) RETURNS participants
LANGUAGE plpgsql STABLE AS $$
DECLARE
  written bigint[] := p_own.written_to;
  account bigint;
BEGIN
  FOREACH account IN ARRAY p_accounts LOOP
    written := including(written, account);
  END LOOP;
  RETURN ROW(m.thread_id, m.author_id, m.author_account, m.id, now(), m.session, coalesce(p_own.recent_sends, 0) + 1, true, false, false, 'inbox',
             CASE WHEN m.outcomes[array_position(m.addressed, m.author_id)] = 'delivered' THEN ARRAY[m.author_id] ELSE '{}' END,
             written, '{}')::participants;
END $$;

-- Another party's side of the thread, as if delivery c were all that it had.
CREATE FUNCTION parley_private.readership_of(c new_copy) RETURNS participants LANGUAGE sql STABLE AS $$
  SELECT ROW(c.thread_id, c.party_id, c.account_id, c.message_id, now(), NULL, 0, false, false, false, 'inbox',
             ARRAY[c.author_id], '{}', ARRAY[c.author_account])::participants
$$;

-- Notes on m whom it is for, and what the sender is told about each.
CREATE FUNCTION parley_private.with_outcomes(m messages, p_verdicts verdict[]) RETURNS messages LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  v verdict;
BEGIN
  m.addressed := '{}';
  m.outcomes := '{}';
  FOREACH v IN ARRAY p_verdicts LOOP
    m.addressed := m.addressed || v.party;
    m.outcomes := m.outcomes || CASE WHEN m.state = 'held' THEN 'held' ELSE v.outcome END;
  END LOOP;
  RETURN m;
END $$;

CREATE FUNCTION parley_private.addresses_of(p_parties bigint[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(SELECT (SELECT address::text FROM parties WHERE id = party) FROM unnest(p_parties) party);
END $$;
