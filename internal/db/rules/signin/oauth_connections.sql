-- The start and the end of an OAuth connection.

-- Consent makes the connection at once, so whatever revokes connections also voids a code that has
-- not been exchanged. Until then the connection expires with its code.
CREATE FUNCTION parley_api.consent(
  p_agent text, p_audience text, p_read_only boolean, p_prefix text, p_sealed_name bytea,
  p_client bytea, p_redirect bytea, p_code bytea, p_challenge bytea)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
  connection bigint;
BEGIN
  INSERT INTO credentials (hash, prefix, party_id, account_id, sealed_name, expires_at, audience, read_only)
  VALUES (uuid_send(gen_random_uuid()), p_prefix, agent, me.account, p_sealed_name, now() + interval '5 minutes',
          coalesce(p_audience, 'mcp'), p_read_only)
  RETURNING id INTO connection;
  INSERT INTO oauth_sign_ins (connection_id, client_hash, redirect_hash, code_hash, challenge)
  VALUES (connection, sha256(p_client), sha256(p_redirect), sha256(p_code), p_challenge);
  PERFORM keep_client(sha256(p_client)), record(me.account, 'harness_connected', p_agent, p_detail => p_prefix);
END $$;

-- Waking the agent ends its long polls.
CREATE FUNCTION parley_private.end_connection(p_connection bigint, p_kind text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ended credentials;
BEGIN
  UPDATE credentials SET revoked_at = now() WHERE id = p_connection AND revoked_at IS NULL RETURNING * INTO ended;
  IF FOUND THEN
    PERFORM changed(ended.party_id), record(ended.account_id, p_kind, address, p_detail => ended.prefix)
    FROM parties WHERE id = ended.party_id;
  END IF;
END $$;

-- A client ends its own connection with either of its tokens. An unknown token is no error.
CREATE FUNCTION parley_api.revoke_token(p_access bytea, p_family bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM end_connection(coalesce(
    (SELECT connection_id FROM credentials WHERE hash = sha256(p_access)),
    (SELECT connection_id FROM oauth_sign_ins WHERE family_hash = sha256(p_family))), 'token_revoked');
END $$;

-- However a connection is revoked, its access tokens go with it. This runs with the connection's
-- row locked and takes a fresh snapshot, so it also sees a token that a racing refresh has just made.
CREATE FUNCTION parley_private.drop_access_tokens() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  DELETE FROM credentials WHERE connection_id = NEW.id;
  RETURN NULL;
END $$;

SET LOCAL ROLE NONE;
CREATE TRIGGER revoked AFTER UPDATE OF revoked_at ON credentials
  FOR EACH ROW WHEN (NEW.revoked_at IS NOT NULL AND NEW.audience IS NOT NULL) EXECUTE FUNCTION drop_access_tokens();
SET LOCAL ROLE parley_rules;
