-- The admin mints invites, suspends accounts and names other admins. The role opens nobody's mail: no row policy looks at it.

CREATE FUNCTION parley_private.admin() RETURNS caller LANGUAGE plpgsql STABLE AS $$
DECLARE
  me caller := person();
BEGIN
  IF NOT (SELECT is_admin FROM accounts WHERE id = me.account) THEN
    PERFORM refuse_not_found('page');
  END IF;
  RETURN me;
END $$;

-- Whatever can end an admin's role takes turns, so two admins cannot each leave the server to the other.
CREATE FUNCTION parley_private.lock_admins() RETURNS void LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock(hashtext('parley admins'))
$$;

CREATE FUNCTION parley_private.is_last_admin(p_account bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT NOT EXISTS (SELECT FROM accounts WHERE is_admin AND suspended_at IS NULL AND id <> p_account)
$$;

-- Names another admin, or ends someone's role, which may be the caller's own.
CREATE FUNCTION parley_api.set_admin(p_person text, p_is_admin boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
  other bigint := CASE WHEN p_person = me.address THEN me.account ELSE local_person(me, p_person) END;
BEGIN
  IF p_is_admin THEN
    PERFORM proven_person(); -- a stolen cookie must not become a lasting role
  END IF;
  PERFORM lock_admins();
  PERFORM admin();
  IF p_is_admin AND (SELECT suspended_at FROM accounts WHERE id = other) IS NOT NULL THEN
    PERFORM refuse('invalid', format('%s is suspended.', p_person), 'Restore them first.');
  ELSIF NOT p_is_admin AND is_last_admin(other) THEN
    PERFORM refuse('invalid', 'You are this server''s last admin.', 'Name another admin first.');
  END IF;
  UPDATE accounts SET is_admin = p_is_admin WHERE id = other AND is_admin <> p_is_admin;
  IF FOUND THEN
    PERFORM record(id, CASE WHEN p_is_admin THEN 'admin_named' ELSE 'admin_removed' END, p_person, me.address, p_is_news => id <> me.account)
    FROM accounts WHERE is_admin OR id = other;
  END IF;
END $$;

CREATE FUNCTION parley_api.mint_invite(p_proof bytea, p_prefix text, p_project text, p_sealed_label bytea DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
BEGIN
  INSERT INTO invites (hash, prefix, made_by, project_id, sealed_label)
  VALUES (sha256(p_proof), p_prefix, me.account, CASE WHEN p_project IS NOT NULL THEN shareable_project(me, p_project) END, p_sealed_label);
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

-- The latest invites. A project is named only to the admin who owns it, and a label is its maker's alone.
CREATE FUNCTION parley_api.list_invites()
RETURNS TABLE (id bigint, prefix text, project text, state text, used_by text, created_at timestamptz, expires_at timestamptz,
               made_by text, sealed_label bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
BEGIN
  RETURN QUERY
  SELECT i.id, i.prefix, coalesce((SELECT p.name::text COLLATE "default" FROM projects p WHERE p.id = i.project_id AND p.owner_id = me.account), ''),
         CASE WHEN i.used_at IS NOT NULL THEN 'used' WHEN i.revoked_at IS NOT NULL THEN 'revoked'
              WHEN i.expires_at <= now() THEN 'expired' ELSE 'open' END AS state,
         coalesce((as_caller(i.used_by)).address, ''), i.created_at, i.expires_at,
         coalesce((as_caller(i.made_by)).address, ''), CASE WHEN i.made_by = me.account THEN i.sealed_label END
  FROM invites i ORDER BY (i.used_at IS NULL AND i.revoked_at IS NULL AND i.expires_at > now()) DESC, i.id DESC LIMIT 500;
END $$;

CREATE FUNCTION parley_api.list_accounts(p_query text, p_after text, p_limit integer)
RETURNS TABLE (address text, is_admin boolean, suspended boolean, created_at timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM admin();
  RETURN QUERY
  SELECT '@' || a.handle, a.is_admin, a.suspended_at IS NOT NULL, a.created_at FROM accounts a
  WHERE a.handle > p_after AND a.deleted_at IS NULL AND a.server IS NULL AND strpos(a.handle, p_query) > 0 ORDER BY a.handle LIMIT p_limit;
END $$;

-- Waking all of the account's parties ends their open streams.
CREATE FUNCTION parley_api.set_suspended(p_person text, p_suspended boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
  other bigint := local_person(me, p_person);
BEGIN
  PERFORM lock_admins();
  PERFORM admin();
  UPDATE accounts SET suspended_at = CASE WHEN p_suspended THEN now() END
  WHERE id = other AND (suspended_at IS NULL) = p_suspended;
  IF FOUND THEN
    PERFORM changed(VARIADIC ARRAY(SELECT id FROM parties WHERE account_id = other));
    PERFORM record(account, CASE WHEN p_suspended THEN 'account_suspended' ELSE 'account_restored' END, p_person)
    FROM unnest(ARRAY[me.account, other]) account;
  END IF;
END $$;
