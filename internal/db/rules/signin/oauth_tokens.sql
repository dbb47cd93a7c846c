-- The token endpoint. Its callers prove themselves with a code or a refresh token.
--
-- Reuse revokes a connection, and that must outlive the refusal, so each function returns an
-- outcome: issued, unknown, reused, wrong_audience or other_key.

-- Every change to a connection's tokens takes this lock first, as revocation does. A suspended
-- account's are still renewed, because a harness forgets a sign-in that is refused here. They open nothing.
CREATE FUNCTION parley_private.lock_connection(p_connection bigint) RETURNS credentials LANGUAGE sql AS $$
  SELECT * FROM live_credentials WHERE id = p_connection FOR NO KEY UPDATE
$$;

-- Earlier access tokens run their course, because sibling sessions may still hold them.
CREATE FUNCTION parley_private.issue_access(c credentials, p_access bytea, p_read_only boolean, p_lifetime interval)
RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  UPDATE credentials SET expires_at = now() + interval '90 days' WHERE id = c.id;
  DELETE FROM credentials WHERE connection_id = c.id
    AND (expires_at <= now() OR id <= (SELECT id FROM credentials WHERE connection_id = c.id ORDER BY id DESC OFFSET 50 LIMIT 1));
  INSERT INTO credentials (hash, prefix, party_id, account_id, expires_at, connection_id, audience, read_only)
  VALUES (sha256(p_access), c.prefix, c.party_id, c.account_id, now() + p_lifetime, c.id, c.audience, c.read_only OR p_read_only)
  ON CONFLICT (hash) DO NOTHING;
  RETURN (SELECT json_build_object('outcome', 'issued', 'read_only', read_only, 'expires_in', floor(date_part('epoch', expires_at - now())))
          FROM credentials WHERE hash = sha256(p_access));
END $$;

-- Someone who has the code but not the verifier can neither spend it nor end the connection.
CREATE FUNCTION parley_api.exchange_code(
  p_code bytea, p_verifier bytea, p_client bytea, p_redirect bytea, p_audience text,
  p_family bytea, p_refresh bytea, p_access bytea, p_lifetime interval)
RETURNS json LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  c credentials := lock_connection((
    SELECT connection_id FROM oauth_sign_ins
    WHERE code_hash = sha256(p_code) AND challenge = sha256(p_verifier) AND client_hash = sha256(p_client)
      AND (p_redirect IS NULL OR redirect_hash = sha256(p_redirect))));
BEGIN
  IF c.id IS NULL THEN
    RETURN json_build_object('outcome', 'unknown');
  ELSIF p_audience <> c.audience THEN
    RETURN json_build_object('outcome', 'wrong_audience');
  END IF;
  UPDATE oauth_sign_ins SET family_hash = sha256(p_family), refresh_hash = sha256(p_refresh)
  WHERE connection_id = c.id AND family_hash IS NULL;
  IF NOT FOUND THEN
    PERFORM end_connection(c.id, 'token_reused');
    RETURN json_build_object('outcome', 'reused');
  END IF;
  PERFORM changed(c.account_id);
  RETURN issue_access(c, p_access, false, p_lifetime);
END $$;

-- Only the newest refresh token and the one before it are stored. Any other that carries the
-- family's secret is an older one.
CREATE FUNCTION parley_api.refresh_tokens(
  p_family bytea, p_refresh bytea, p_client bytea, p_audience text, p_read_only boolean,
  p_successor bytea, p_access bytea, p_lifetime interval, p_grace interval)
RETURNS json LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  c credentials := lock_connection((
    SELECT connection_id FROM oauth_sign_ins WHERE family_hash = sha256(p_family) AND client_hash = sha256(p_client)));
  s oauth_sign_ins;
BEGIN
  SELECT * INTO s FROM oauth_sign_ins WHERE connection_id = c.id;
  IF NOT FOUND THEN
    RETURN json_build_object('outcome', 'unknown');
  ELSIF p_audience <> c.audience THEN
    RETURN json_build_object('outcome', 'wrong_audience');
  ELSIF s.refresh_hash = sha256(p_refresh) THEN
    UPDATE oauth_sign_ins SET previous_hash = refresh_hash, refresh_hash = sha256(p_successor), rotated_at = clock_timestamp()
    WHERE connection_id = c.id;
    PERFORM keep_client(s.client_hash);
  ELSIF (s.previous_hash = sha256(p_refresh) AND clock_timestamp() < s.rotated_at + p_grace) IS NOT TRUE THEN
    PERFORM end_connection(c.id, 'token_reused');
    RETURN json_build_object('outcome', 'reused');
  ELSIF s.refresh_hash IS DISTINCT FROM sha256(p_successor) THEN
    RETURN json_build_object('outcome', 'other_key');
  END IF;
  RETURN issue_access(c, p_access, p_read_only, p_lifetime);
END $$;
