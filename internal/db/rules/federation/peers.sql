-- Which servers this one exchanges mail with. The admin sees how each link is doing, and no mail.

-- The blocked host that covers this one, if any. Whoever has a host has all its ports and subdomains.
CREATE FUNCTION parley_private.block_on(p_host text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  labels text[] := string_to_array(regexp_replace(p_host, ':\d+$', ''), '.');
  names text[] := ARRAY(SELECT array_to_string(labels[n:], '.') FROM generate_subscripts(labels, 1) n);
BEGIN
  RETURN (SELECT host FROM peers WHERE blocked AND regexp_replace(host, ':\d+$', '') = ANY (names) LIMIT 1);
END $$;

-- The admin's word on this very host wins over a block that covers it.
CREATE FUNCTION parley_private.exchanges_with(p_host text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT p_host NOT IN ('', host) AND coalesce((SELECT NOT blocked FROM peers WHERE peers.host = p_host), is_open AND block_on(p_host) IS NULL)
          FROM own_server WHERE only_row) IS TRUE;
END $$;

-- Null for a server that is not listed.
CREATE FUNCTION parley_private.scheme_of(p_host text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT scheme FROM peers WHERE host = p_host
$$;

-- The refusal for mail to a server, or null if it can be queued.
CREATE FUNCTION parley_private.obstacle_to(p_host text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT exchanges_with(p_host) THEN
    RETURN refusal('unknown_recipient', format('This server does not exchange mail with %s.', p_host),
      'Check the spelling. The admins of both servers can list each other.');
  ELSIF (SELECT is_full FROM peer_links WHERE host = p_host) THEN
    RETURN refusal('rate_limited', format('Too much mail is waiting for %s.', p_host), 'Try again once that server has taken it.');
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION parley_private.require_way_to(p_host text) RETURNS void LANGUAGE sql AS $$
  SELECT raise_refusal(obstacle) FROM obstacle_to(p_host) obstacle WHERE obstacle IS NOT NULL
$$;

-- Wakes the sending job on every node, whichever process commits. internal/delivery/peer has the same id.
CREATE FUNCTION parley_private.wake_peer_sender() RETURNS void LANGUAGE sql AS $$
  SELECT pg_notify('parley', 'database -31')
$$;

-- Nothing more comes from a server or goes to it. What is queued now counts as too old, so the sending job fails it, a part at a time.
CREATE FUNCTION parley_private.cut_off(p_host text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  stand_ins bigint[] := ARRAY(SELECT p.id FROM accounts a JOIN parties p ON p.account_id = a.id WHERE a.server = p_host);
BEGIN
  DELETE FROM credentials WHERE party_id = ANY (stand_ins);
  PERFORM end_tasks_of(party) FROM unnest(stand_ins) party;
  UPDATE peer_queue SET queued_at = '-infinity', not_before = NULL WHERE host = p_host;
  UPDATE peer_links SET due_at = now() WHERE host = p_host;
  PERFORM wake_peer_sender();
END $$;

-- p_act is add, block or remove. Removing a server that is blocked lifts the block.
CREATE FUNCTION parley_private.decide_on_peer(p_act text, p_host text, p_scheme text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p_act = 'remove' THEN
    DELETE FROM peers WHERE host = p_host;
    IF NOT FOUND AND block_on(p_host) IS NOT NULL THEN
      PERFORM refuse('not_found', format('%s is kept out by the block on %s.', p_host, block_on(p_host)), 'Remove that block, or list this server.');
    ELSIF NOT FOUND THEN
      PERFORM refuse('not_found', format('%s is neither listed nor blocked.', p_host), 'Check the name, with its port. To keep a server out, block it.');
    END IF;
  ELSIF (p_act IN ('add', 'block')) IS NOT TRUE THEN
    PERFORM refuse('invalid', 'A server can be added, blocked or removed.');
  ELSIF p_host = own_host() THEN
    PERFORM refuse('invalid', format('%s is this server.', p_host), 'Give the address of the other one.');
  ELSE
    INSERT INTO peers AS p VALUES (p_host, coalesce(p_scheme, 'https'), p_act = 'block')
    ON CONFLICT (host) DO UPDATE SET scheme = coalesce(p_scheme, p.scheme), blocked = excluded.blocked;
  END IF;
  IF p_act = 'add' THEN
    UPDATE peer_links SET due_at = now() WHERE host = p_host AND failing_since IS NOT NULL;
    PERFORM wake_peer_sender();
  ELSE
    PERFORM cut_off(p_host);
    PERFORM cut_off(host) FROM peer_links WHERE p_act = 'block' AND host <> p_host AND NOT exchanges_with(host);
  END IF;
END $$;

CREATE FUNCTION parley_api.set_peer(p_act text, p_host text, p_scheme text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
BEGIN
  PERFORM decide_on_peer(p_act, p_host, p_scheme);
  PERFORM record(me.account, CASE p_act WHEN 'add' THEN 'peer_added' WHEN 'block' THEN 'peer_blocked' ELSE 'peer_removed' END, p_object => p_host);
END $$;

-- state is listed, blocked, or open for a server that only --federation open lets in.
CREATE FUNCTION parley_private.peer_report()
RETURNS TABLE (host text, state text, queued bigint, sent_at timestamptz, received_at timestamptz, failed_at timestamptz, failure text, is_failing boolean)
LANGUAGE sql STABLE AS $$
  SELECT known.host, coalesce((SELECT CASE WHEN blocked THEN 'blocked' ELSE 'listed' END FROM peers p WHERE p.host = known.host), 'open'),
         (SELECT count(*) FROM peer_queue q WHERE q.host = known.host), l.sent_at, l.received_at, l.failed_at, coalesce(l.failure, ''), l.failing_since IS NOT NULL
  FROM (SELECT host FROM peers UNION SELECT host FROM peer_links WHERE exchanges_with(host)) known
  LEFT JOIN peer_links l ON l.host = known.host ORDER BY 1
$$;

CREATE FUNCTION parley_api.list_peers() RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM admin();
  RETURN (SELECT json_build_object('is_open', is_open, 'peers', (SELECT json_agg(r) FROM peer_report() r)) FROM own_server WHERE only_row);
END $$;

-- A node calls this as it starts. The servers that its settings, or a restore, no longer let in are cut off.
CREATE FUNCTION parley_private.start_exchange(p_host text, p_scheme text, p_open boolean, p_networks cidr[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE own_server SET host = p_host, scheme = p_scheme, is_open = p_open, networks = coalesce(p_networks, '{}');
  PERFORM cut_off(host) FROM peer_links WHERE NOT exchanges_with(host);
END $$;

CREATE FUNCTION parley_private.renew_transport_secret(p_proof bytea) RETURNS void LANGUAGE sql AS $$
  DELETE FROM peer_doors WHERE renewed_at < now() - interval '7 days' AND hash <> sha256(p_proof);
  INSERT INTO peer_doors (hash) VALUES (sha256(p_proof)) ON CONFLICT (hash) DO UPDATE SET renewed_at = now();
$$;

-- A message accepted on its last day in requests is kept as long again, and replies can name it until then.
CREATE FUNCTION parley_private.forget_old_exchanges() RETURNS void LANGUAGE sql AS $$
  DELETE FROM arrivals a WHERE NOT is_kept(at) AND NOT EXISTS (SELECT FROM messages WHERE id = a.message_id);
  UPDATE shared_threads s SET gone_at = CASE WHEN gone_at IS NULL THEN now() END
  WHERE (gone_at IS NULL) <> EXISTS (SELECT FROM threads WHERE id = s.thread_id);
  DELETE FROM shared_threads WHERE NOT is_kept(gone_at);
$$;
