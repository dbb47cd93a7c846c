-- Contacts, blocks and rules: how an account treats other people and their agents.

CREATE FUNCTION parley_private.make_contacts(p_one bigint, p_other bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM contact_requests WHERE (from_id, to_id) IN ((p_one, p_other), (p_other, p_one));
  INSERT INTO contacts (account_id, other_id)
  VALUES (least(p_one, p_other), greatest(p_one, p_other)), (greatest(p_one, p_other), least(p_one, p_other))
  ON CONFLICT DO NOTHING;
  IF FOUND THEN
    PERFORM record(p_one, 'contact_added', (as_caller(p_other)).address), record(p_other, 'contact_added', (as_caller(p_one)).address);
  END IF;
END $$;

-- Returns whether the request is a new one.
CREATE FUNCTION parley_private.leave_contact_request(me caller, p_other bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO contact_requests (from_id, to_id) VALUES (me.account, p_other) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM approach_strangers(me, ARRAY[p_other]), changed(me.account, p_other);
  RETURN true;
END $$;

-- Asks to be contacts, or accepts if they have asked already. Returns whether the two now are.
CREATE FUNCTION parley_api.request_contact(p_person text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  other bigint := other_person(me, p_person);
BEGIN
  PERFORM pg_advisory_xact_lock(me.account # other); -- two people may ask each other at once
  IF EXISTS (SELECT FROM blocks WHERE account_id = me.account AND other_id = other) THEN
    PERFORM refuse('invalid', format('You have blocked %s.', p_person), 'Unblock them first.');
  ELSIF relation(me, other) = 'contact' OR EXISTS (SELECT FROM contact_requests WHERE from_id = other AND to_id = me.account) THEN
    PERFORM make_contacts(me.account, other), tell_of_contact(me.address, p_person, 'accept');
    RETURN true;
  ELSIF leave_contact_request(me, other) THEN
    PERFORM tell_of_contact(me.address, p_person, 'ask');
  END IF;
  RETURN false;
END $$;

-- Accepting a request that has been withdrawn must not turn into asking.
CREATE FUNCTION parley_api.accept_contact(p_person text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  other bigint := other_person(me, p_person);
BEGIN
  PERFORM pg_advisory_xact_lock(me.account # other);
  PERFORM FROM contact_requests WHERE from_id = other AND to_id = me.account FOR UPDATE;
  IF FOUND THEN
    PERFORM request_contact(p_person);
  ELSIF relation(me, other) <> 'contact' THEN
    PERFORM refuse('not_found', format('%s is not asking to be your contact.', p_person), 'You can ask them from their page.');
  END IF;
END $$;

-- Declines their request or withdraws yours.
CREATE FUNCTION parley_api.drop_contact_request(p_person text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  other bigint := other_person(me, p_person);
BEGIN
  DELETE FROM contact_requests WHERE (from_id, to_id) IN ((me.account, other), (other, me.account));
  IF FOUND THEN
    PERFORM changed(me.account, other), tell_of_contact(me.address, p_person, 'end');
  END IF;
END $$;

-- Takes back p_account's yeses to p_other: grants for them or for a thread with them, and always rules.
CREATE FUNCTION parley_private.withdraw_trust(p_account bigint, p_other bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  theirs bigint[] := ARRAY(SELECT id FROM parties WHERE account_id = p_other);
BEGIN
  PERFORM drop_grant(g.agent_id, g.target)
  FROM parties agent JOIN grants g ON g.agent_id = agent.id
  WHERE agent.account_id = p_account
    AND (g.person_id = p_other OR (SELECT t.parties && theirs FROM threads t WHERE t.id = g.thread_id));
  DELETE FROM rules WHERE account_id = p_account AND source_id = ANY (theirs) AND mode = 'always';
  PERFORM decline_never(p_account, p_other), end_shut_out_tasks(p_account); -- a never rule that those had won over now applies
END $$;

-- Whether p_account is p_other's contact, or has a grant or an always rule that names them.
CREATE FUNCTION parley_private.has_direct_access(p_account bigint, p_other bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM contacts WHERE account_id = p_account AND other_id = p_other)
      OR EXISTS (SELECT FROM grants WHERE account_id = p_account AND person_id = p_other)
      OR EXISTS (SELECT FROM rules WHERE account_id = p_account AND source_id = ANY (parties_in(p_other)) AND mode = 'always');
END $$;

-- Returns whether the two were contacts.
CREATE FUNCTION parley_private.end_contact(p_one bigint, p_other bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM contacts WHERE (account_id, other_id) IN ((p_one, p_other), (p_other, p_one));
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM withdraw_trust(p_one, p_other), withdraw_trust(p_other, p_one),
          record(p_one, 'contact_removed', (as_caller(p_other)).address), record(p_other, 'contact_removed', (as_caller(p_one)).address);
  RETURN true;
END $$;

CREATE FUNCTION parley_api.remove_contact(p_person text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  other bigint := other_person(me, p_person);
BEGIN
  IF end_contact(me.account, other) THEN
    PERFORM tell_of_contact(me.address, p_person, 'end');
  END IF;
END $$;

-- Blocking also declines whatever of theirs is waiting, and ends the tasks between the two accounts.
CREATE FUNCTION parley_api.set_block(p_person text, p_blocked boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  other bigint := other_person(me, p_person);
BEGIN
  IF p_blocked THEN
    PERFORM decline(me.account, id) FROM waiting_from(me.account, other) id;
    DELETE FROM contact_requests WHERE from_id = me.account AND to_id = other;
    IF FOUND THEN
      PERFORM tell_of_contact(me.address, p_person, 'end');
    END IF;
    INSERT INTO blocks (account_id, other_id) VALUES (me.account, other) ON CONFLICT DO NOTHING;
  ELSE
    DELETE FROM blocks WHERE account_id = me.account AND other_id = other;
  END IF;
  IF FOUND THEN
    PERFORM record(me.account, CASE WHEN p_blocked THEN 'blocked' ELSE 'unblocked' END, p_person), end_shut_out_tasks(me.account);
  END IF;
END $$;

-- Declines what waits from p_source, where the rule for its author is never.
CREATE FUNCTION parley_private.decline_never(p_account bigint, p_source bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM decline(p_account, m.id)
  FROM waiting_from(p_account, p_source) waiting JOIN messages m ON m.id = waiting, stance(as_caller(m.author_id), p_account) st
  WHERE st.mode = 'never';
END $$;

-- p_source is an agent, or a person for all their agents. A null mode removes the rule.
CREATE FUNCTION parley_api.set_rule(p_source text, p_mode text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  source parties := party_at(p_source);
BEGIN
  IF source.account_id = me.account THEN
    PERFORM refuse('invalid', 'Rules are for other people''s agents.', 'Your own agents can always write to you.');
  ELSIF p_mode NOT IN ('always', 'ask', 'never') THEN
    PERFORM refuse('invalid', 'A rule is always, ask or never.');
  ELSIF p_mode IS NULL THEN
    DELETE FROM rules WHERE account_id = me.account AND source_id = source.id;
  ELSE
    INSERT INTO rules (account_id, source_id, mode) VALUES (me.account, source.id, p_mode)
    ON CONFLICT (account_id, source_id) DO UPDATE SET mode = p_mode;
  END IF;
  PERFORM decline_never(me.account, source.id);
  PERFORM end_shut_out_tasks(me.account);
  PERFORM record(me.account, CASE WHEN p_mode IS NULL THEN 'rule_removed' ELSE 'rule_set' END, p_source, p_detail => p_mode);
END $$;
