-- Letting another server in. The server checks its signature, which SQL cannot. The transport's own credential
-- then gets one for each stand-in that is writing, and can get none for a local address. Mail is stored only under those.

CREATE FUNCTION parley_private.require_transport() RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM peer_doors WHERE hash = sha256(decode(current_setting('parley.proof', true), 'hex'))) THEN
    PERFORM refuse('unavailable', 'This is only for the exchange with other servers.', 'Try again.');
  END IF;
END $$;

-- A server that is blocked and one that was never listed get this one answer.
CREATE FUNCTION parley_private.require_peer(p_host text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT exchanges_with(p_host) THEN
    PERFORM refuse('not_listed', 'This server does not exchange mail with yours.', 'Its admin can list yours.');
  END IF;
END $$;

CREATE FUNCTION parley_api.signing_salt() RETURNS uuid LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM require_transport();
  RETURN (SELECT key_salt FROM own_server WHERE only_row);
END $$;

-- Comes before a server's keys are fetched, so that one which is not let in is never contacted.
CREATE FUNCTION parley_api.peer_scheme(p_host text) RETURNS text LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM require_transport(), require_peer(p_host);
  RETURN coalesce(scheme_of(p_host), '');
END $$;

-- Gives each of these addresses of p_host's its credential, and returns their ids.
CREATE FUNCTION parley_api.enrol(p_host text, p_addresses text[], p_proofs bytea[]) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  one record;
  ids json[] := '{}';
BEGIN
  PERFORM require_transport(), require_peer(p_host);
  IF EXISTS (SELECT FROM unnest(p_addresses) a WHERE host_of(a) IS DISTINCT FROM p_host) THEN
    PERFORM refuse('invalid', 'A server speaks only for its own addresses.');
  END IF;
  PERFORM make_stand_ins(p_addresses, p_host);
  FOR one IN SELECT p.id, p.account_id, proof FROM unnest(p_addresses, p_proofs) u(address, proof), stand_in(u.address) p LOOP
    IF NOT EXISTS (SELECT FROM credentials WHERE hash = sha256(one.proof)) THEN
      DELETE FROM credentials WHERE party_id = one.id; -- from an earlier key-encryption key
      INSERT INTO credentials (hash, prefix, party_id, account_id) VALUES (sha256(one.proof), 'peer', one.id, one.account_id) ON CONFLICT DO NOTHING;
    END IF;
    ids := ids || json_build_object('party', one.id, 'account', one.account_id);
  END LOOP;
  RETURN to_json(ids);
END $$;

-- A server can invent accounts, so as a whole it has the limits of this many.
CREATE FUNCTION parley_private.accounts_per_server() RETURNS integer LANGUAGE sql IMMUTABLE AS $$
  SELECT 10
$$;

-- Counts a signed request against its server's limits. Past one, the server tries again later.
-- Returns whether its files fit too. If they do not, that refuses only their message, so that it holds up no other.
CREATE FUNCTION parley_api.count_items(p_host text, p_items integer, p_file_bytes bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  link peer_links;
  room numeric;
BEGIN
  PERFORM require_transport(), require_peer(p_host), set_config('synchronous_commit', 'off', true);
  INSERT INTO peer_links AS l (host, received_at, received) VALUES (p_host, now(), p_items)
  ON CONFLICT (host) DO UPDATE SET
    received = p_items + CASE WHEN date_trunc('hour', l.received_at) = date_trunc('hour', now()) THEN l.received ELSE 0 END, received_at = now(),
    -- It is back, so what waits for it need wait no longer.
    due_at = CASE WHEN l.failing_since IS NULL THEN l.due_at ELSE least(l.due_at, l.failed_at + interval '5 seconds') END
  RETURNING * INTO link;
  SELECT accounts_per_server() * setting('storage_quota')::numeric - coalesce(sum(m.text_bytes + m.attachment_bytes), 0) INTO room
  FROM accounts a, LATERAL (SELECT * FROM meters WHERE account_id = a.id OFFSET 0) m WHERE a.server = p_host;
  IF link.received > accounts_per_server() * setting('hourly_sends')::numeric THEN
    PERFORM refuse('rate_limited', 'Your server has reached its limit of letters an hour.', 'Try again later.');
  ELSIF room < 0 THEN
    PERFORM refuse('rate_limited', 'What your server has sent has reached its quota here.', 'Try again later.');
  END IF;
  RETURN p_file_bytes <= room;
END $$;

-- Counts approaches to strangers against the sender's server, if that is another, and returns whether they fit.
CREATE FUNCTION parley_private.server_may_approach(s caller, p_strangers integer) RETURNS boolean LANGUAGE sql AS $$
  SELECT CASE WHEN is_remote(s.address)
              THEN attempt('strangers ' || host_of(s.address), accounts_per_server() * setting('hourly_strangers'), '1 hour', p_strangers) ELSE true END
$$;

-- The host that a stand-in's credential is for. A server's items take turns, so a repeat sees the first.
CREATE FUNCTION parley_private.lock_arrivals(p_proof text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  host text := (SELECT host_of(address) FROM holder(p_proof, true));
BEGIN
  PERFORM require_peer(host), pg_advisory_xact_lock(hashtextextended('arrivals from ' || host, 0));
  RETURN host;
END $$;

-- The id here of the message with this name, if there may be one.
CREATE FUNCTION parley_private.message_named(p_name text) RETURNS uuid LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  origin text := split_part(p_name, '/', 1);
  named uuid := split_part(p_name, '/', 2);
BEGIN
  RETURN CASE WHEN origin = own_host() THEN named ELSE (SELECT message_id FROM arrivals WHERE host = origin AND id = named) END;
END $$;
