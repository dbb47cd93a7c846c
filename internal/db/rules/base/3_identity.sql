-- Who is calling. The server puts a proof of the caller's cookie or token in a setting that lasts
-- for the transaction; only its hash is stored. No id that the server supplies is ever believed.

-- Those that have not ended. A suspension keeps them from being valid, and no more.
CREATE VIEW parley_private.live_credentials AS SELECT * FROM credentials WHERE revoked_at IS NULL AND expires_at > now();
GRANT SELECT ON parley_private.live_credentials TO parley_jobs;

CREATE VIEW parley_private.valid_credentials AS
  SELECT c.hash, c.id AS own_id, coalesce(c.connection_id, c.id) AS id, c.party_id, c.account_id, a.work_domain, c.audience, c.read_only, c.expires_at
  FROM live_credentials c JOIN accounts a ON a.id = c.account_id
  WHERE a.suspended_at IS NULL;
GRANT SELECT ON parley_private.valid_credentials TO parley_jobs;

CREATE VIEW parley_private.presented AS
  SELECT * FROM valid_credentials WHERE hash = sha256(decode(current_setting('parley.proof', true), 'hex'));

CREATE FUNCTION parley_private.holder(p_proof text, p_writes boolean) RETURNS SETOF caller LANGUAGE sql STABLE AS $$
  SELECT c.party_id, c.account_id, p.address::text, p.kind = 'agent', c.work_domain, c.id, p.is_outside
  FROM valid_credentials c JOIN parties p ON p.id = c.party_id
  WHERE c.hash = sha256(decode(p_proof, 'hex')) AND NOT (c.read_only AND p_writes)
$$;

-- Refuses a read-only token, so that a function is closed to one unless it asks for reader() instead.
CREATE FUNCTION parley_private.caller(p_writes boolean DEFAULT true) RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
  me caller;
BEGIN
  SELECT * INTO me FROM holder(current_setting('parley.proof', true), p_writes);
  IF FOUND THEN
    RETURN me;
  ELSIF EXISTS (SELECT FROM presented) THEN
    PERFORM refuse('insufficient_scope', 'This connection is read-only.', 'The owner can connect it again with the scope parley:write.');
  -- A person is sent to sign in, and is told there.
  ELSIF EXISTS (SELECT FROM live_credentials WHERE hash = sha256(decode(current_setting('parley.proof', true), 'hex')) AND party_id <> account_id) THEN
    PERFORM refuse('suspended', 'This agent''s account is suspended.',
      'Only the admin of this server can restore it. This sign-in will then work again, so keep it.');
  END IF;
  PERFORM refuse('unauthenticated', 'This sign-in or token is not valid.', 'Sign in again, or ask the owner for a new token.');
END $$;

-- Makes the row policies, and caller(), answer for one sender of a batch.
CREATE FUNCTION parley_private.act_as(p_proof text) RETURNS text LANGUAGE sql AS $$
  SELECT set_config('parley.proof', p_proof, true)
$$;

CREATE FUNCTION parley_private.reader() RETURNS caller LANGUAGE sql STABLE AS $$
  SELECT caller(false)
$$;

-- Is reader() without the address, which takes another table.
CREATE FUNCTION parley_private.nameless_reader() RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
  me caller;
BEGIN
  SELECT party_id, account_id, NULL, party_id <> account_id, work_domain, id INTO me FROM presented;
  IF FOUND THEN
    RETURN me;
  END IF;
  RETURN reader(); -- which refuses
END $$;

-- Decisions need a signed-in browser, because an agent with a shell could borrow any token.
CREATE FUNCTION parley_private.person() RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
  me caller := caller();
BEGIN
  IF me.is_agent OR is_remote(me.address) THEN
    PERFORM refuse('invalid', 'Only a person in a signed-in browser can do this.', 'Ask your owner.');
  END IF;
  RETURN me;
END $$;

CREATE FUNCTION parley_private.as_caller(p_party bigint) RETURNS caller LANGUAGE sql STABLE AS $$
  SELECT p.id, p.account_id, p.address::text, p.kind = 'agent', a.work_domain, NULL::bigint, p.is_outside
  FROM parties p JOIN accounts a ON a.id = p.account_id WHERE p.id = p_party
$$;

-- Fails unless the credential is good, so that a revoked reader gets an error and not an empty page.
CREATE FUNCTION parley_api.enter() RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (nameless_reader()).party;
END $$;

CREATE FUNCTION parley_api.identify(
  OUT party bigint, OUT account bigint, OUT address text, OUT connection bigint, OUT audience text, OUT expires_in interval)
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
  first_use boolean;
BEGIN
  UPDATE credentials c SET last_used_at = now() FROM credentials before
  WHERE c.id = me.credential AND before.id = c.id
    AND (c.last_used_at IS NULL OR c.last_used_at < now() - interval '30 seconds')
  RETURNING before.last_used_at IS NULL INTO first_use;
  IF first_use AND me.is_agent THEN
    PERFORM changed(me.account);
  END IF;
  SELECT me.party, me.account, me.address, me.credential INTO party, account, address, connection;
  SELECT c.audience, c.expires_at - now() INTO audience, expires_in FROM presented c WHERE c.audience IS NOT NULL;
END $$;

-- The functions below are what row policies ask. Without a credential they give null or nothing.

CREATE FUNCTION parley_api.my_account() RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  account bigint;
BEGIN
  SELECT account_id INTO account FROM presented;
  RETURN account;
END $$;

CREATE FUNCTION parley_api.my_party() RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT party_id FROM presented);
END $$;

-- The caller's account if the caller is its person.
CREATE FUNCTION parley_api.my_person() RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  account bigint;
BEGIN
  SELECT account_id INTO account FROM presented WHERE party_id = account_id;
  RETURN account;
END $$;

-- Whose mail a party reads: an agent its own, a person theirs and all their agents'.
CREATE FUNCTION parley_private.parties_of(p_party bigint, p_account bigint) RETURNS bigint[] LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_party <> p_account THEN ARRAY[p_party] ELSE parties_in(p_account) END
$$;

CREATE FUNCTION parley_private.parties_in(p_account bigint) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(SELECT id FROM parties WHERE account_id = p_account);
END $$;

CREATE FUNCTION parley_api.my_parties() RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  party bigint;
  account bigint;
BEGIN
  SELECT party_id, account_id INTO party, account FROM presented;
  RETURN parties_of(party, account);
END $$;

-- The projects that a party reads: a person's by membership, an agent's by seat.
CREATE FUNCTION parley_private.projects_of(p_party bigint) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(SELECT project_id FROM project_members WHERE account_id = p_party AND joined_at IS NOT NULL
               UNION ALL SELECT project_id FROM seats WHERE agent_id = p_party);
END $$;

CREATE FUNCTION parley_api.my_projects() RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN projects_of((SELECT party_id FROM presented));
END $$;

-- Whether a row of participants shows its thread to a reader of these parties and projects. The row
-- policy and the send path both ask this.
CREATE FUNCTION parley_api.is_listed(p_party bigint, p_shelf text, p_parties bigint[], p_projects bigint[]) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (p_party = ANY (p_parties) OR p_party = ANY (p_projects)) IS TRUE AND p_shelf <> 'gone'
$$;

CREATE FUNCTION parley_private.addresses_of(p_parties bigint[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(SELECT (SELECT address::text FROM parties WHERE id = party) FROM unnest(p_parties) party);
END $$;

-- Addresses are not secret, and ids are random, so this lists nobody.
CREATE FUNCTION parley_api.address_of(p_party bigint) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT address FROM parties WHERE id = p_party AND EXISTS (SELECT FROM presented));
END $$;

CREATE FUNCTION parley_private.party_at(p_address text) RETURNS parties LANGUAGE plpgsql STABLE AS $$
DECLARE
  party parties;
BEGIN
  SELECT * INTO party FROM parties WHERE address = p_address COLLATE "C";
  IF NOT FOUND THEN
    PERFORM refuse('unknown_recipient', format('Nobody has the address %s.', p_address), 'Check the spelling.');
  END IF;
  RETURN party;
END $$;

CREATE FUNCTION parley_private.other_person(me caller, p_address text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  party parties := party_at(p_address);
BEGIN
  IF party.account_id = me.account THEN
    PERFORM refuse('invalid', format('%s is in your own account.', p_address), 'Name another person.');
  ELSIF party.id <> party.account_id THEN
    PERFORM refuse('invalid', format('%s is an agent.', p_address), format('Name its owner, %s.', owner_of(p_address)));
  ELSIF party.deleted_at IS NOT NULL THEN
    PERFORM refuse('unknown_recipient', format('%s has deleted their account.', p_address), 'What they sent you is still in your conversations.');
  END IF;
  RETURN party.id;
END $$;

CREATE FUNCTION parley_private.own_agent(me caller, p_address text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  agent bigint := (SELECT id FROM parties WHERE address = p_address COLLATE "C" AND account_id = me.account AND id <> account_id AND deleted_at IS NULL);
BEGIN
  IF agent IS NULL THEN
    PERFORM refuse_not_found('agent');
  END IF;
  RETURN agent;
END $$;
