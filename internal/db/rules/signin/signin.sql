-- The functions that run before there is a credential. The password is compared here, so the
-- serving role cannot open a session for an account whose password it was not given.

-- Every way in ends here. Someone who is signed in already keeps their session, with its proof renewed.
CREATE FUNCTION parley_private.open_browser_session(p_account bigint, p_proof bytea, p_prefix text, p_way text DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM accounts WHERE id = p_account AND suspended_at IS NOT NULL) THEN
    PERFORM refuse('invalid', 'This account is suspended.', 'Ask the admin of this server.');
  ELSIF coalesce(current_setting('parley.proof', true), '') = '' THEN
    PERFORM add_credential(p_account, p_proof, p_prefix, p_expires_at => now() + interval '30 days');
    UPDATE credentials SET proved_at = now() WHERE hash = sha256(p_proof);
    PERFORM record(p_account, 'signed_in', p_detail => p_way);
  ELSIF (person()).account = p_account THEN
    UPDATE credentials SET proved_at = now() WHERE id = (SELECT id FROM presented);
    PERFORM record(p_account, 'sign_in_confirmed');
  ELSE
    PERFORM refuse('invalid', 'That belongs to another account.', 'Use one of this account''s ways to sign in.');
  END IF;
END $$;

CREATE FUNCTION parley_private.refuse_attempts() RETURNS void LANGUAGE sql AS $$
  SELECT refuse('rate_limited', 'There have been too many sign-in attempts.', 'Wait 15 minutes and try again.')
$$;

-- All the ways in share one limit for each network. It is a call of its own, since a refusal would undo the count.
CREATE FUNCTION parley_api.count_sign_in(p_client text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF NOT attempt('client ' || p_client, 100, '15 minutes') THEN
    PERFORM refuse_attempts();
  END IF;
END $$;

CREATE FUNCTION parley_private.recipe_of(p_handle text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT recipe FROM passwords JOIN accounts a ON a.id = account_id WHERE a.handle = p_handle
$$;

-- Guesses count against one password, known by its recipe's salt, so a new one starts with none.
CREATE FUNCTION parley_private.guesses_at(p_handle text, p_client text DEFAULT NULL) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT format('guesses %s %s from %s', p_handle, recipe_of(p_handle), p_client)
$$;

-- Counts a sign-in attempt and returns how to derive the password, or null for an unknown handle.
-- The tight limit is for one handle from one address, so a stranger cannot cheaply lock anyone out.
CREATE FUNCTION parley_api.begin_sign_in(p_handle text, p_client text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM count_sign_in(p_client);
  IF NOT (attempt(guesses_at(p_handle, p_client), 10, '15 minutes') AND attempt(guesses_at(p_handle), 100, '1 hour')) THEN
    PERFORM refuse_attempts();
  END IF;
  RETURN recipe_of(p_handle);
END $$;

CREATE FUNCTION parley_api.sign_in(p_handle text, p_client text, p_derived bytea, p_proof bytea, p_prefix text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  -- The lock makes a change of password wait, so that it ends this session too.
  account accounts := (SELECT a FROM accounts a JOIN passwords p ON account_id = a.id
                       WHERE a.handle = p_handle AND verifier = sha256(p_derived) FOR SHARE OF p);
BEGIN
  IF account.id IS NULL THEN
    PERFORM refuse('invalid', 'That handle and password do not match.', 'Check both and try again.');
  END IF;
  PERFORM reset_attempts(guesses_at(p_handle, p_client)), reset_attempts(guesses_at(p_handle));
  PERFORM open_browser_session(account.id, p_proof, p_prefix);
END $$;

CREATE FUNCTION parley_api.sign_out() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  UPDATE credentials SET revoked_at = now() WHERE id = me.credential;
  PERFORM changed(me.account);
END $$;
