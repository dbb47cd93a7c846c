-- Addresses on other servers, and the stand-ins that they have here.

CREATE FUNCTION parley_private.is_remote(p_address text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_address LIKE '@%@%'
$$;

-- Empty for a local address.
CREATE FUNCTION parley_private.host_of(p_address text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT split_part(p_address, '@', 3) COLLATE "default"
$$;

CREATE FUNCTION parley_private.owner_of(p_address text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT regexp_replace(p_address, '/[^@]*', '')
$$;

CREATE FUNCTION parley_private.own_host() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT host FROM own_server WHERE only_row
$$;

-- An address as other servers know it.
CREATE FUNCTION parley_private.in_full(p_address text, p_own_host text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN is_remote(p_address) THEN p_address ELSE p_address || '@' || p_own_host END
$$;

CREATE FUNCTION parley_private.is_stand_in(p_account bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT server FROM accounts WHERE id = p_account) IS NOT NULL;
END $$;

-- For what stays at home: projects, suspension and the admin's role.
CREATE FUNCTION parley_private.local_person(me caller, p_address text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF is_remote(p_address) THEN
    PERFORM refuse('invalid', format('%s is on another server, and this is only for people on this one.', p_address),
      'You can be contacts, and write to each other in direct threads.');
  END IF;
  RETURN other_person(me, p_address);
END $$;

-- Finds or makes a stand-in. An agent's is closed, which keeps it out of the directory: its own server decides who may write to it.
CREATE FUNCTION parley_private.stand_in(p_address text) RETURNS parties LANGUAGE plpgsql AS $$
DECLARE
  party parties;
  account bigint;
BEGIN
  IF is_remote(p_address) IS NOT TRUE OR host_of(p_address) = own_host() THEN
    PERFORM refuse('invalid', format('%s is on this server.', p_address), format('Write it as @%s.', split_part(p_address, '@', 2)));
  END IF;
  SELECT * INTO party FROM parties WHERE address = p_address COLLATE "C";
  IF FOUND THEN
    RETURN party;
  END IF;
  PERFORM pg_advisory_xact_lock(hashtextextended('stand-ins of ' || host_of(p_address), 0));
  INSERT INTO accounts (id, handle) VALUES (random_id(), substr(owner_of(p_address), 2)) ON CONFLICT (handle) DO NOTHING RETURNING id INTO account;
  IF FOUND THEN
    PERFORM create_party(account, account, owner_of(p_address), NULL);
  END IF;
  IF NOT EXISTS (SELECT FROM parties WHERE address = p_address COLLATE "C") THEN
    PERFORM create_party(random_id(), (party_at(owner_of(p_address))).id, p_address, 'closed');
  END IF;
  RETURN party_at(p_address);
END $$;

CREATE FUNCTION parley_private.lacking_stand_ins(p_addresses text[]) RETURNS text[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT DISTINCT a FROM unnest(p_addresses) a
               WHERE is_remote(a) AND NOT EXISTS (SELECT FROM parties WHERE address = a COLLATE "C" OFFSET 0) ORDER BY a)
$$;

-- Makes the stand-ins that are missing. Anyone can invent addresses, so p_namer has an allowance.
CREATE FUNCTION parley_private.make_stand_ins(p_addresses text[], p_namer text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  most constant bigint := greatest(500, 10 * setting('hourly_strangers'));
  missing text[] := lacking_stand_ins(p_addresses);
BEGIN
  IF missing <> '{}' AND NOT attempt('new addresses ' || p_namer, most, '1 hour', cardinality(missing)) THEN
    PERFORM refuse('rate_limited', format('The limit is %s new addresses on other servers an hour.', most), 'Try again later.');
  END IF;
  PERFORM stand_in(a) FROM unnest(missing) a;
END $$;

-- Comes before a send or a choice that names addresses on other servers. An owner may make a choice
-- about any, so that a block or a grant is in place before the two servers are.
CREATE FUNCTION parley_api.introduce(p_addresses text[], p_to_write boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := CASE WHEN p_to_write THEN caller() ELSE person() END;
BEGIN
  PERFORM require_way_to(host_of(a)) FROM unnest(p_addresses) a
  WHERE p_to_write AND is_remote(a) AND NOT EXISTS (SELECT FROM parties WHERE address = a COLLATE "C" OFFSET 0);
  PERFORM make_stand_ins(p_addresses, me.account::text);
END $$;
