-- Spending an invite on a new account. Like signing in, this runs before there is a credential.

CREATE FUNCTION parley_private.lock_invite(p_proof bytea) RETURNS invites LANGUAGE plpgsql AS $$
DECLARE
  invite invites;
BEGIN
  SELECT * INTO invite FROM invites WHERE hash = sha256(p_proof) FOR NO KEY UPDATE;
  IF invite.makes_admin THEN
    invite.makes_admin := NOT EXISTS (SELECT FROM accounts WHERE is_admin);
  END IF;
  IF NOT FOUND THEN
    PERFORM refuse('invalid', 'That invite code is not one of this server''s.', 'Check that you copied all of it.');
  ELSIF invite.used_at IS NOT NULL THEN
    PERFORM refuse('invalid', 'That invite has been used.', 'Sign in, or ask the admin for a new one.');
  ELSIF invite.revoked_at IS NOT NULL OR invite.expires_at <= now() OR invite.from_start AND NOT invite.makes_admin
     OR EXISTS (SELECT FROM accounts WHERE id = invite.made_by AND suspended_at IS NOT NULL) THEN
    PERFORM refuse('invalid', 'That invite has expired or was withdrawn.', 'Ask the admin for a new one.');
  END IF;
  RETURN invite;
END $$;

-- What the holder of an invite code is joining. For a team invite it includes the project's key,
-- still wrapped under its owner's, which the server wraps again for the newcomer.
CREATE FUNCTION parley_api.invite_details(p_proof bytea)
RETURNS TABLE (makes_admin boolean, project_id bigint, project text, owner_id bigint, key_version integer, owner_key bytea, project_key bytea)
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  invite invites := lock_invite(p_proof);
BEGIN
  RETURN QUERY
  SELECT invite.makes_admin, p.id, p.name::text COLLATE "default", p.owner_id, v.key_version, v.wrapped, m.wrapped_key
  FROM (SELECT) one
  LEFT JOIN projects p ON p.id = invite.project_id
  LEFT JOIN vaults v ON v.account_id = p.owner_id
  LEFT JOIN project_members m ON m.project_id = p.id AND m.account_id = p.owner_id;
END $$;

CREATE FUNCTION parley_api.sign_up(
  p_invite bytea, p_id bigint, p_handle text, p_key_version integer, p_wrapped bytea, p_home bigint, p_home_key bytea,
  p_project_key bytea, p_recipe text, p_derived bytea, p_issuer text, p_subject bytea, p_proof bytea, p_prefix text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  invite invites := lock_invite(p_invite);
BEGIN
  PERFORM create_account(p_id, p_handle, invite.makes_admin, p_key_version, p_wrapped, p_home, p_home_key);
  IF p_issuer IS NULL THEN
    PERFORM set_password(p_id, p_recipe, p_derived);
  ELSE
    PERFORM add_identity(p_id, p_issuer, p_subject);
  END IF;
  PERFORM open_browser_session(p_id, p_proof, p_prefix), changed(invite.made_by);
  UPDATE invites SET used_at = now(), used_by = p_id WHERE id = invite.id;
  IF invite.project_id IS NOT NULL THEN
    INSERT INTO project_members (project_id, account_id, wrapped_key, invited_by, by_team_invite)
    VALUES (invite.project_id, p_id, p_project_key, invite.made_by, true);
    PERFORM changed(invite.project_id);
  END IF;
END $$;
