-- A person's ways to sign in, and their browser sessions. Nothing here takes an account's name,
-- so nobody, the admin included, can reach another's.

CREATE FUNCTION parley_private.has_recent_proof(me caller) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM credentials WHERE id = me.credential AND revoked_at IS NULL AND proved_at > now() - interval '10 minutes')
$$;

-- Each session has its own allowance, so a stolen one cannot use up its owner's.
CREATE FUNCTION parley_private.count_change(me caller) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT attempt('sign-in changes ' || me.credential, 30, '1 hour') THEN
    PERFORM refuse('rate_limited', 'The limit is 30 changes to sign-in and email an hour.', 'Try again later.');
  END IF;
END $$;

-- The caller, if they have just shown one of their ways in: a cookie alone must not take an account over.
-- Changes to one account's ways in happen one at a time.
CREATE FUNCTION parley_private.proven_person() RETURNS caller LANGUAGE plpgsql AS $$
DECLARE
  me caller := person();
BEGIN
  PERFORM FROM accounts WHERE id = me.account FOR NO KEY UPDATE;
  IF NOT has_recent_proof(me) THEN
    PERFORM refuse('invalid', 'This needs a sign-in from the last 10 minutes.', 'Reload Settings, and confirm that it is you at the top of the page.');
  END IF;
  PERFORM count_change(me);
  RETURN me;
END $$;

-- A passkey for another host, or a link to another issuer than the server has now, opens nothing.
CREATE FUNCTION parley_private.require_way_in(p_account bigint, p_host text, p_issuer text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT (EXISTS (SELECT FROM passwords WHERE account_id = p_account)
       OR EXISTS (SELECT FROM passkeys WHERE account_id = p_account AND host = p_host)
       OR EXISTS (SELECT FROM identities WHERE account_id = p_account AND issuer = p_issuer)) THEN
    PERFORM refuse('invalid', 'This is your last way to sign in.', 'Add another before you remove it.');
  END IF;
END $$;

CREATE FUNCTION parley_api.ways_in(p_issuer text,
  OUT proven boolean, OUT has_password boolean, OUT linked boolean, OUT recovery_codes bigint, OUT pending_email bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  proven := has_recent_proof(me);
  has_password := EXISTS (SELECT FROM passwords WHERE account_id = me.account);
  linked := EXISTS (SELECT FROM identities WHERE account_id = me.account AND issuer = p_issuer);
  recovery_codes := (SELECT count(*) FROM recovery_codes c WHERE c.account_id = me.account);
  pending_email := (SELECT sealed_email FROM email_links WHERE account_id = me.account AND purpose = 'verify' AND expires_at > now());
END $$;

-- Whoever knew the old password loses their sessions, and any link that they had sent.
CREATE FUNCTION parley_private.replace_password(p_account bigint, p_recipe text, p_derived bytea, p_kept_session bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM passwords WHERE account_id = p_account;
  PERFORM set_password(p_account, p_recipe, p_derived);
  UPDATE credentials SET revoked_at = now() WHERE party_id = p_account AND revoked_at IS NULL AND id IS DISTINCT FROM p_kept_session;
  DELETE FROM email_links WHERE account_id = p_account;
END $$;

CREATE FUNCTION parley_api.change_password(p_recipe text, p_derived bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  PERFORM replace_password(me.account, p_recipe, p_derived, me.credential), record(me.account, 'password_changed');
END $$;

CREATE FUNCTION parley_api.remove_password(p_host text, p_issuer text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  DELETE FROM passwords WHERE account_id = me.account;
  IF FOUND THEN
    PERFORM require_way_in(me.account, p_host, p_issuer), record(me.account, 'password_removed');
  END IF;
END $$;

CREATE FUNCTION parley_api.describe_browser(p_sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  UPDATE credentials SET sealed_harness = p_sealed WHERE id = me.credential;
END $$;

-- Ends one of the caller's other browser sessions, or with null all of them.
CREATE FUNCTION parley_api.end_browser_sessions(p_connection bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  PERFORM count_change(me);
  UPDATE credentials SET revoked_at = now()
  WHERE party_id = me.account AND id <> me.credential AND revoked_at IS NULL AND (p_connection IS NULL OR id = p_connection);
  IF FOUND THEN
    PERFORM record(me.account, CASE WHEN p_connection IS NULL THEN 'browsers_signed_out' ELSE 'browser_signed_out' END);
  ELSIF p_connection IS NOT NULL THEN
    PERFORM refuse_not_found('browser session');
  END IF;
END $$;
