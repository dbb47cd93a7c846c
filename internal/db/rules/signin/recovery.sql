-- Getting back in. Codes and links are compared here, and a job makes the emailed link, so the
-- serving role cannot reset a password without having been given one.

CREATE FUNCTION parley_api.replace_recovery_codes(p_proofs bytea[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  DELETE FROM recovery_codes WHERE account_id = me.account;
  INSERT INTO recovery_codes SELECT sha256(proof), me.account FROM unnest(p_proofs) proof;
  PERFORM record(me.account, 'recovery_codes_made');
END $$;

-- The answer and the limits are the same whether or not the account exists or has an address.
CREATE FUNCTION parley_api.request_reset(p_handle text, p_client text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  account bigint := (SELECT id FROM accounts WHERE handle = p_handle AND sealed_email IS NOT NULL AND suspended_at IS NULL);
BEGIN
  PERFORM count_sign_in(p_client);
  IF NOT attempt('reset ' || p_handle, 3, '1 hour') THEN
    PERFORM refuse('rate_limited', 'The limit is 3 reset links an hour for one handle.', 'Use the latest link or a recovery code, or try again later.');
  END IF;
  IF account IS NOT NULL THEN
    PERFORM enqueue('password_reset', account, '{}'), record(account, 'reset_requested');
  END IF;
END $$;

-- p_code is the proof of a recovery code or of an emailed link. A refusal spends neither.
CREATE FUNCTION parley_api.reset_password(p_code bytea, p_recipe text, p_derived bytea, p_proof bytea, p_prefix text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  account bigint;
  way text := 'code';
BEGIN
  DELETE FROM recovery_codes WHERE hash = sha256(p_code) RETURNING account_id INTO account;
  IF NOT FOUND THEN
    way := 'email';
    DELETE FROM email_links WHERE hash = sha256(p_code) AND purpose = 'reset' AND expires_at > now() RETURNING account_id INTO account;
  END IF;
  IF account IS NULL THEN
    PERFORM refuse('invalid', 'That code or link is wrong, used or out of date.', 'Try another recovery code, or ask for a new link.');
  END IF;
  PERFORM FROM accounts WHERE id = account FOR NO KEY UPDATE;
  PERFORM replace_password(account, p_recipe, p_derived, NULL), record(account, 'password_reset', p_detail => way, p_is_news => true);
  PERFORM open_browser_session(account, p_proof, p_prefix);
END $$;
