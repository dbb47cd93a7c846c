-- An item that names an address with no stand-in here comes alone, and through this. Its stand-ins are made
-- in the transaction that stores it, so one that is refused leaves none.

-- The ids of those of these authors that have their credentials, by address, and which of p_named have no stand-in.
CREATE FUNCTION parley_api.find_stand_ins(p_authors text[], p_proofs bytea[], p_named text[]) RETURNS json
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM require_transport();
  RETURN json_build_object('missing', lacking_stand_ins(p_named), 'authors', (
    SELECT json_object_agg(u.address, json_build_object('party', h.party, 'account', h.account))
    FROM unnest(p_authors, p_proofs) u(address, proof), LATERAL (SELECT * FROM holder(encode(u.proof, 'hex'), true) OFFSET 0) h
    WHERE is_remote(h.address)));
END $$;

-- Does what receive does for one message, or with no request what receive_update does, and returns the answer in a list.
CREATE FUNCTION parley_api.receive_with_new_addresses(p_author text, p_proof text, p_item jsonb, p_requests send_request[])
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  peer text := host_of(p_author);
  me caller;
  missing text[];
  given jsonb;
  is_used boolean;
  is_remembered boolean := true;
  shared shared_threads;
  code text;
BEGIN
  PERFORM require_transport(), require_peer(peer), pg_advisory_xact_lock(hashtextextended('arrivals from ' || peer, 0));
  given := (SELECT answer FROM arrivals WHERE host = peer AND id = (p_item ->> 'id')::uuid);
  IF given IS NOT NULL THEN
    RETURN jsonb_build_array(given);
  END IF;
  missing := lacking_stand_ins(p_author || p_requests[1].addresses);
  BEGIN
    PERFORM enrol(peer, ARRAY[p_author], ARRAY[decode(p_proof, 'hex')]);
    PERFORM act_as(p_proof);
    me := caller();
    IF p_requests IS NULL THEN
      given := receive_update(p_item);
      is_used := given = '{}' AND EXISTS (SELECT FROM contact_requests WHERE from_id = me.account);
    ELSE
      given := receive(jsonb_build_array(p_item), p_requests) -> 0;
      is_used := EXISTS (SELECT FROM arrivals WHERE host = peer AND id = (p_item ->> 'id')::uuid AND message_id IS NOT NULL);
      is_remembered := NOT given ?| '{needs, later}';
      SELECT * INTO shared FROM shared_threads WHERE name = (p_item ->> 'thread') COLLATE "C";
      IF given ? 'needs' AND p_item ? 'file_bytes' THEN -- its files would be stored next
        PERFORM require_file_room(me, (p_item ->> 'file_bytes')::bigint);
      END IF;
    END IF;
    -- With no stand-in made, what a refusal does must stay, such as pausing a thread.
    IF is_used OR lacking_stand_ins(missing) = missing THEN
      RETURN jsonb_build_array(given);
    END IF;
    RAISE SQLSTATE 'PA001';
  EXCEPTION
    WHEN SQLSTATE 'PA001' THEN
      NULL;
    WHEN SQLSTATE 'PA000' THEN -- refusing the whole request would hold up everyone else on that server
      GET STACKED DIAGNOSTICS code = PG_EXCEPTION_DETAIL;
      IF code NOT IN ('rate_limited', 'too_large') THEN
        RAISE;
      END IF;
      given := jsonb_build_object('refused', code);
      is_remembered := true;
  END;
  IF is_remembered THEN
    INSERT INTO arrivals (host, id, answer) VALUES (peer, (p_item ->> 'id')::uuid, given);
    -- The thread's other servers may still add to it.
    INSERT INTO shared_threads SELECT shared.* WHERE shared.name IS NOT NULL ON CONFLICT DO NOTHING;
  END IF;
  RETURN jsonb_build_array(given);
END $$;
