-- The admin mints invites and suspends accounts. The role opens nobody's mail: no row policy looks at it.

CREATE FUNCTION parley_private.admin() RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
  me caller := person();
BEGIN
  IF NOT (SELECT is_admin FROM accounts WHERE id = me.account) THEN
    PERFORM refuse_not_found('page');
  END IF;
  RETURN me;
END $$;

CREATE FUNCTION parley_api.mint_invite(p_proof bytea, p_prefix text, p_project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
BEGIN
  INSERT INTO invites (hash, prefix, made_by, project_id)
  VALUES (sha256(p_proof), p_prefix, me.account, CASE WHEN p_project IS NOT NULL THEN shareable_project(me, p_project) END);
  PERFORM record(me.account, 'invite_minted', p_object => p_project, p_detail => p_prefix);
END $$;

CREATE FUNCTION parley_api.revoke_invite(p_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
  revoked text;
BEGIN
  UPDATE invites SET revoked_at = now() WHERE id = p_id AND used_at IS NULL AND revoked_at IS NULL RETURNING prefix INTO revoked;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('open invite');
  END IF;
  PERFORM record(me.account, 'invite_revoked', p_detail => revoked);
END $$;

-- The latest invites. A project is named only to the admin who owns it.
CREATE FUNCTION parley_api.list_invites()
RETURNS TABLE (id bigint, prefix text, project text, state text, used_by text, created_at timestamptz, expires_at timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
BEGIN
  RETURN QUERY
  SELECT i.id, i.prefix, coalesce((SELECT p.name::text COLLATE "default" FROM projects p WHERE p.id = i.project_id AND p.owner_id = me.account), ''),
         CASE WHEN i.used_at IS NOT NULL THEN 'used' WHEN i.revoked_at IS NOT NULL THEN 'revoked'
              WHEN i.expires_at <= now() THEN 'expired' ELSE 'open' END AS state,
         coalesce((as_caller(i.used_by)).address, ''), i.created_at, i.expires_at
  FROM invites i ORDER BY (i.used_at IS NULL AND i.revoked_at IS NULL AND i.expires_at > now()) DESC, i.id DESC LIMIT 500;
END $$;

CREATE FUNCTION parley_api.list_accounts(p_query text, p_after text, p_limit integer)
RETURNS TABLE (address text, is_admin boolean, suspended boolean, created_at timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM admin();
  RETURN QUERY
  SELECT '@' || a.handle, a.is_admin, a.suspended_at IS NOT NULL, a.created_at FROM accounts a
  WHERE a.handle > p_after AND a.deleted_at IS NULL AND strpos(a.handle, p_query) > 0 ORDER BY a.handle LIMIT p_limit;
END $$;

-- Waking all of the account's parties ends their open streams.
CREATE FUNCTION parley_api.set_suspended(p_person text, p_suspended boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
  other bigint := other_person(me, p_person);
BEGIN
  UPDATE accounts SET suspended_at = CASE WHEN p_suspended THEN now() END
  WHERE id = other AND (suspended_at IS NULL) = p_suspended;
  IF FOUND THEN
    PERFORM changed(VARIADIC ARRAY(SELECT id FROM parties WHERE account_id = other));
    PERFORM record(account, CASE WHEN p_suspended THEN 'account_suspended' ELSE 'account_restored' END, p_person)
    FROM unnest(ARRAY[me.account, other]) account;
  END IF;
END $$;
