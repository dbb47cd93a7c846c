-- PostgreSQL cannot check a signature, so the server checks a passkey's or a provider's and these
-- functions take its word. It must still name the passkey's id or the provider's subject, and the
-- serving role can read neither of anyone else's.

CREATE FUNCTION parley_api.begin_ceremony(p_proof bytea, p_sealed_state bytea, p_client text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM count_sign_in(p_client);
  DELETE FROM ceremonies WHERE hash = ANY (ARRAY(
    SELECT hash FROM ceremonies WHERE expires_at <= now() ORDER BY expires_at LIMIT 100 FOR UPDATE SKIP LOCKED));
  INSERT INTO ceremonies (hash, sealed_state) VALUES (sha256(p_proof), p_sealed_state);
END $$;

-- A challenge or a state is answered once, whether or not the answer turns out to be good.
CREATE FUNCTION parley_api.end_ceremony(p_proof bytea) RETURNS bytea
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  state bytea;
BEGIN
  DELETE FROM ceremonies WHERE hash = sha256(p_proof) AND expires_at > now() RETURNING sealed_state INTO state;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', 'That sign-in has expired, or was started in another browser or at another address.', 'Start it again.');
  END IF;
  RETURN state;
END $$;

-- Returns the caller's account.
CREATE FUNCTION parley_api.may_add_passkey() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  IF (SELECT count(*) FROM passkeys WHERE account_id = me.account) >= 20 THEN
    PERFORM refuse('too_large', 'An account can have at most 20 passkeys.', 'Remove one that you no longer use.');
  END IF;
  RETURN me.account;
END $$;

CREATE FUNCTION parley_api.add_passkey(
  p_key_id bytea, p_host text, p_sealed_key_id bytea, p_sealed_name bytea, p_public_key bytea, p_backup_eligible boolean, p_sign_count bigint)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  account bigint := may_add_passkey();
BEGIN
  INSERT INTO passkeys (account_id, hash, host, sealed_key_id, sealed_name, public_key, backup_eligible, sign_count)
  VALUES (account, sha256(p_key_id), p_host, p_sealed_key_id, p_sealed_name, p_public_key, p_backup_eligible, p_sign_count)
  ON CONFLICT (hash) DO NOTHING;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', 'That passkey has been added already.', 'Sign in with it, or make another.');
  END IF;
  PERFORM record(account, 'passkey_added');
END $$;

CREATE FUNCTION parley_api.rename_passkey(p_passkey bigint, p_sealed_name bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  UPDATE passkeys SET sealed_name = p_sealed_name WHERE id = p_passkey AND account_id = me.account;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('passkey');
  END IF;
  PERFORM record(me.account, 'passkey_renamed');
END $$;

CREATE FUNCTION parley_api.remove_passkey(p_passkey bigint, p_host text, p_issuer text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  DELETE FROM passkeys WHERE id = p_passkey AND account_id = me.account;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('passkey');
  END IF;
  PERFORM require_way_in(me.account, p_host, p_issuer), record(me.account, 'passkey_removed');
END $$;

CREATE FUNCTION parley_private.lock_passkey(p_key_id bytea) RETURNS passkeys LANGUAGE plpgsql AS $$
DECLARE
  passkey passkeys;
BEGIN
  SELECT * INTO passkey FROM passkeys WHERE hash = sha256(p_key_id) FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', 'That passkey belongs to no account here.', 'It may have been removed. Sign in another way.');
  END IF;
  RETURN passkey;
END $$;

CREATE FUNCTION parley_api.passkey_verifier(p_key_id bytea, OUT account bigint, OUT public_key bytea, OUT backup_eligible boolean)
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
  SELECT account_id, public_key, backup_eligible FROM lock_passkey(p_key_id)
$$;

-- Passkeys that are synced between devices count nothing, and always say 0.
CREATE FUNCTION parley_api.sign_in_with_passkey(p_key_id bytea, p_sign_count bigint, p_proof bytea, p_prefix text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  passkey passkeys := lock_passkey(p_key_id);
BEGIN
  IF passkey.sign_count > 0 AND p_sign_count <= passkey.sign_count THEN
    PERFORM refuse('invalid', 'That passkey''s counter went backwards, so it may have been copied.', 'Sign in another way, and replace it in Settings.');
  END IF;
  UPDATE passkeys SET sign_count = p_sign_count, last_used_at = now() WHERE id = passkey.id;
  PERFORM open_browser_session(passkey.account_id, p_proof, p_prefix, 'passkey');
END $$;

CREATE FUNCTION parley_private.add_identity(p_account bigint, p_issuer text, p_subject bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO identities VALUES (p_account, p_issuer, sha256(p_subject)) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', 'That sign-in, or this account, is linked already.', 'Sign in with it, or unlink it in Settings first.');
  END IF;
  PERFORM record(p_account, 'provider_linked', p_object => p_issuer);
END $$;

CREATE FUNCTION parley_api.link_identity(p_issuer text, p_subject bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM add_identity((proven_person()).account, p_issuer, p_subject);
END $$;

CREATE FUNCTION parley_api.unlink_identity(p_host text, p_issuer text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  DELETE FROM identities WHERE account_id = me.account AND issuer = p_issuer;
  IF FOUND THEN
    PERFORM require_way_in(me.account, p_host, p_issuer), record(me.account, 'provider_unlinked', p_object => p_issuer);
  END IF;
END $$;

CREATE FUNCTION parley_api.sign_in_with_identity(p_issuer text, p_subject bytea, p_proof bytea, p_prefix text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  account bigint := (SELECT account_id FROM identities WHERE issuer = p_issuer AND hash = sha256(p_subject) FOR SHARE);
BEGIN
  IF account IS NULL THEN
    PERFORM refuse('invalid', 'No account here is linked to that sign-in.',
      'Sign in another way and link it in Settings, or join with an invite.');
  END IF;
  PERFORM open_browser_session(account, p_proof, p_prefix, 'provider');
END $$;
