-- A verified email address, and the work domain that comes of it.

-- An account has one link for each purpose: a new one voids the last.
CREATE FUNCTION parley_private.put_email_link(
  p_account bigint, p_purpose text, p_proof bytea, p_sealed_email bytea DEFAULT NULL, p_work_domain text DEFAULT NULL)
RETURNS void LANGUAGE sql AS $$
  INSERT INTO email_links (account_id, purpose, hash, sealed_email, work_domain)
  SELECT id, p_purpose, sha256(p_proof), p_sealed_email, p_work_domain FROM accounts WHERE id = p_account
  ON CONFLICT (account_id, purpose) DO UPDATE
  SET hash = excluded.hash, sealed_email = excluded.sealed_email, work_domain = excluded.work_domain, expires_at = excluded.expires_at
$$;

-- A yes to one company does not carry over to the next.
CREATE FUNCTION parley_private.set_work_domain(p_account bigint, p_domain text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  former text := (SELECT work_domain FROM accounts WHERE id = p_account);
  agent parties;
BEGIN
  UPDATE accounts SET work_domain = p_domain WHERE id = p_account;
  IF former IS NULL OR former = p_domain THEN
    RETURN;
  END IF;
  FOR agent IN SELECT * FROM parties WHERE account_id = p_account AND id <> p_account LOOP
    PERFORM drop_grant(agent.id, 'company');
    IF agent.policy = 'company' THEN
      UPDATE parties SET policy = 'contacts' WHERE id = agent.id;
      PERFORM record(p_account, 'company_policy_ended', agent.address);
    END IF;
  END LOOP;
END $$;

-- Counts a verification email before it is sent.
CREATE FUNCTION parley_api.allow_email() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  IF NOT attempt('verify ' || me.account, 5, '1 hour') THEN
    PERFORM refuse('rate_limited', 'The limit is 5 verification emails an hour.', 'Use the latest link, or try again later.');
  END IF;
END $$;

-- Stores a link once it has been sent, so that an email that fails voids no earlier one.
-- The database cannot open the address, so it takes the server's word for the domain.
CREATE FUNCTION parley_api.begin_email(p_proof bytea, p_sealed_email bytea, p_work_domain text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  PERFORM put_email_link(me.account, 'verify', p_proof, p_sealed_email, p_work_domain), record(me.account, 'email_requested');
END $$;

CREATE FUNCTION parley_api.cancel_email() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  DELETE FROM email_links WHERE account_id = me.account AND purpose = 'verify';
  PERFORM changed(me.account);
END $$;

-- Links sent before the address changed stop working, and the former address is told.
CREATE FUNCTION parley_private.set_email(p_account bigint, p_sealed_email bytea, p_work_domain text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM enqueue('email_changed', id, jsonb_build_object('sealed', encode(sealed_email, 'base64')))
  FROM accounts WHERE id = p_account AND sealed_email IS NOT NULL;
  UPDATE accounts SET sealed_email = p_sealed_email WHERE id = p_account;
  DELETE FROM email_links WHERE account_id = p_account;
  PERFORM set_work_domain(p_account, p_work_domain), remind_owner(p_account, now());
END $$;

-- Only the account that asked can use the link. Otherwise anyone could join a company by naming
-- an address there and waiting for its owner to click.
CREATE FUNCTION parley_api.verify_email(p_proof bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  link email_links;
BEGIN
  DELETE FROM email_links WHERE account_id = me.account AND purpose = 'verify' AND hash = sha256(p_proof) AND expires_at > now()
  RETURNING * INTO link;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', 'That link is used, out of date or for another account.', 'Ask for a new one in Settings.');
  END IF;
  PERFORM set_email(me.account, link.sealed_email, link.work_domain), record(me.account, 'email_verified');
END $$;

CREATE FUNCTION parley_api.remove_email() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
BEGIN
  IF (SELECT sealed_email FROM accounts WHERE id = me.account) IS NOT NULL THEN
    PERFORM set_email(me.account, NULL, NULL), record(me.account, 'email_removed');
  END IF;
END $$;
