-- Dynamic client registration. It runs before there is a credential, and gives access to nothing.

CREATE FUNCTION parley_api.register_client(p_client bytea, p_sealed_metadata bytea, p_network text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT attempt('register ' || p_network, 60, '1 hour') THEN
    PERFORM refuse('rate_limited', 'The limit is 60 client registrations an hour from one address.', 'Try again later.');
  ELSIF NOT attempt('registrations', 2000, '1 hour') THEN
    PERFORM refuse('rate_limited', 'This server takes 2,000 client registrations an hour.', 'Try again later.');
  END IF;
  -- Each registration clears more than it adds, so the table stays small between purges.
  DELETE FROM oauth_clients WHERE id_hash = ANY (ARRAY(
    SELECT id_hash FROM oauth_clients WHERE expires_at <= now() ORDER BY expires_at LIMIT 100 FOR UPDATE SKIP LOCKED));
  INSERT INTO oauth_clients VALUES (sha256(p_client), p_sealed_metadata, now() + interval '1 day');
END $$;

CREATE FUNCTION parley_api.registered_client(p_client bytea) RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (SELECT sealed_metadata FROM oauth_clients WHERE id_hash = sha256(p_client) AND expires_at > now());
END $$;

-- A client in use outlasts its connections, so that a harness can sign in again under the id it kept.
CREATE FUNCTION parley_private.keep_client(p_id_hash bytea) RETURNS void LANGUAGE sql AS $$
  UPDATE oauth_clients SET expires_at = now() + interval '1 year'
  WHERE id_hash = p_id_hash AND expires_at < now() + interval '364 days'
$$;
