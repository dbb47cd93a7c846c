CREATE FUNCTION parley_private.create_party(p_id bigint, p_account bigint, p_address text, p_policy text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO parties (id, account_id, address, policy) VALUES (p_id, p_account, p_address, p_policy);
  INSERT INTO mailboxes (party_id) VALUES (p_id);
END $$;

-- The server picks the ids of accounts and projects, because their wrapped keys are bound to them.
CREATE FUNCTION parley_private.require_unused_id(p_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM parties WHERE id = p_id) OR EXISTS (SELECT FROM projects WHERE id = p_id) THEN
    PERFORM refuse('invalid', 'That id is in use.');
  END IF;
END $$;

CREATE FUNCTION parley_private.create_account(
  p_id bigint, p_handle text, p_is_admin boolean, p_key_version integer, p_wrapped bytea, p_home bigint, p_home_key bytea)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM require_unused_id(p_id);
  INSERT INTO accounts (id, handle, is_admin) VALUES (p_id, p_handle, p_is_admin) ON CONFLICT (handle) DO NOTHING;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', format('The handle @%s is taken.', p_handle), 'Choose another.');
  END IF;
  INSERT INTO vaults VALUES (p_id, p_key_version, p_wrapped);
  PERFORM create_party(p_id, p_id, '@' || p_handle, NULL);
  PERFORM add_project(p_home, p_id, p_handle || '/home', p_home_key);
END $$;

CREATE FUNCTION parley_private.add_project(p_id bigint, p_owner bigint, p_name text, p_wrapped_key bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM require_unused_id(p_id);
  INSERT INTO projects (id, owner_id, name) VALUES (p_id, p_owner, p_name) ON CONFLICT (name) DO NOTHING;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', format('The project %s exists already.', p_name), 'Choose another name.');
  END IF;
  PERFORM require_unreserved(p_name, p_id);
  INSERT INTO project_members (project_id, account_id, wrapped_key, joined_at) VALUES (p_id, p_owner, p_wrapped_key, now());
END $$;

CREATE FUNCTION parley_private.set_password(p_account bigint, p_recipe text, p_derived bytea) RETURNS void LANGUAGE sql AS $$
  INSERT INTO passwords VALUES (p_account, p_recipe, sha256(p_derived))
$$;

CREATE FUNCTION parley_private.add_credential(
  p_party bigint, p_proof bytea, p_prefix text, p_sealed_name bytea DEFAULT NULL, p_expires_at timestamptz DEFAULT 'infinity')
RETURNS void LANGUAGE sql AS $$
  INSERT INTO credentials (hash, prefix, party_id, account_id, sealed_name, expires_at)
  SELECT sha256(p_proof), p_prefix, id, account_id, p_sealed_name, p_expires_at FROM parties WHERE id = p_party
$$;

CREATE FUNCTION parley_api.storage_use(OUT used bigint, OUT quota bigint, OUT attachments bigint, OUT attachment_quota bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  SELECT coalesce(sum(text_bytes + attachment_bytes), 0), setting('storage_quota'), coalesce(sum(attachment_bytes), 0), setting('attachment_quota')
  INTO used, quota, attachments, attachment_quota FROM meters WHERE account_id = me.account;
END $$;
