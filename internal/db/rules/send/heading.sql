-- Where a draft is going, which is settled before anything is decided about it.

-- The first result of a send that used this retry key, if there was one.
CREATE FUNCTION parley_private.first_result(me caller, d draft) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  first record;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(d.key_hash::text, 0));
  SELECT id, thread_id, hold_reason, addressed, outcomes, request_hash INTO first
  FROM messages WHERE key_hash = d.key_hash AND author_id = me.party;
  IF NOT FOUND THEN
    RETURN NULL;
  ELSIF first.request_hash <> d.request_hash THEN
    PERFORM refuse('key_reused', 'This key was already used for a different message.', 'Use a new key for a new message.');
  END IF;
  -- After a crash, the first commit can be visible here before a replica has it. A row lock is a
  -- write, so this answer too waits for the replica.
  PERFORM FROM messages WHERE id = first.id FOR KEY SHARE;
  RETURN json_build_object('id', first.id, 'thread', first.thread_id, 'hold_reason', first.hold_reason,
    'to', addresses_of(first.addressed),
    'outcomes', CASE WHEN first.hold_reason IS NULL THEN first.outcomes
                     ELSE array_fill('held'::text, ARRAY[cardinality(first.addressed)]) END);
END $$;

-- When an agent's sessions write to each other, the session that this message is for.
CREATE FUNCTION parley_private.sibling_session(me caller, t threads, d draft) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(
    (SELECT session FROM messages WHERE id = d.reply_to AND author_id = me.party AND session <> d.session),
    (SELECT session FROM messages WHERE thread_id = t.id AND author_id = me.party AND session <> d.session ORDER BY seq DESC LIMIT 1),
    (SELECT nullif(session, d.session) FROM copies WHERE message_id = t.opening_id AND party_id = me.party AND NOT outgoing));
END $$;

-- Finds where a draft is going, and stores nothing. A reply goes to everyone else in the thread, and
-- to the sender's own inbox if it has been writing to itself.
CREATE FUNCTION parley_private.heading_of(me caller, d draft) RETURNS heading LANGUAGE plpgsql AS $$
DECLARE
  earlier json;
  t threads;
  own participants;
BEGIN
  IF me.is_agent <> (d.session IS NOT NULL) THEN
    PERFORM refuse('invalid', 'An agent writes from a session, and a person from none.');
  ELSIF d.key_hash IS NOT NULL THEN
    earlier := first_result(me, d);
    IF earlier IS NOT NULL THEN
      RETURN ROW(me, NULL, NULL, '{}', earlier)::heading;
    END IF;
  END IF;
  t := thread_for(me, d);
  IF t.last_seq > 0 THEN
    SELECT * INTO own FROM participants WHERE thread_id = t.id AND party_id = me.party;
  END IF;
  RETURN ROW(me, t, own, approaches(me, t, own, CASE
    WHEN t.project_id IS NOT NULL THEN '{}'
    WHEN t.last_seq = 0 THEN d.addresses
    WHEN me.party = ANY (own.heard_from) THEN t.addresses
    ELSE array_remove(t.addresses, me.address) END), NULL)::heading;
END $$;

-- Notes the session that each recipient's copy is for.
CREATE FUNCTION parley_private.with_sessions(me caller, t threads, d draft, result verdict[])
RETURNS verdict[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  FOR i IN 1 .. cardinality(result) LOOP
    IF d.session_hashes[i] IS NOT NULL THEN
      result[i].session := (SELECT number FROM sessions
                            WHERE name_hash = d.session_hashes[i] AND agent_id = result[i].party AND result[i].account = me.account);
      IF result[i].session IS NULL THEN
        PERFORM refuse('unknown_recipient', format('%s has no session of that name that you can address.', result[i].address),
          'Sessions can be addressed only within an account. Leave the session out, or look it up with find_recipients.');
      END IF;
    ELSIF result[i].party = me.party AND me.is_agent AND t.last_seq > 0 THEN
      result[i].session := sibling_session(me, t, d);
    END IF;
  END LOOP;
  RETURN result;
END $$;
