-- The key-encryption key's versions, as far as the database knows of them.

-- Wakes a job on every node, whichever process commits. internal/delivery/live has the same ids. It is for
-- rare changes only, since NOTIFY makes commits take turns.
CREATE FUNCTION parley_private.announce(p_topic text) RETURNS void LANGUAGE sql AS $$
  SELECT pg_notify('parley', 'database ' || CASE p_topic WHEN 'shredded' THEN -11 WHEN 'ledger' THEN -12 WHEN 'keys' THEN -13
    WHEN 'files' THEN -21 END)
$$;

CREATE FUNCTION parley_private.wrapping_version() RETURNS integer LANGUAGE sql STABLE AS $$
  SELECT max(version) FROM key_checks WHERE activated_at IS NOT NULL
$$;

CREATE FUNCTION parley_api.newest_key(OUT version integer, OUT is_saved boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM admin();
  SELECT k.version, k.is_saved INTO version, is_saved FROM key_checks k ORDER BY k.version DESC LIMIT 1;
END $$;

-- The version is the one that the admin was shown, so a rotation in between is not ticked off with it.
CREATE FUNCTION parley_api.note_key_saved(p_version integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := admin();
BEGIN
  UPDATE key_checks SET is_saved = true WHERE version = p_version;
  PERFORM changed(me.account);
END $$;

-- Accounts' keys, still wrapped, for a caller that the rules have just let use them. A project's comes with no key.
CREATE FUNCTION parley_private.wrapped_vaults(p_vaults bigint[]) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_agg((SELECT json_build_object('id', vault, 'version', max(key_version), 'wrapped', max(replace(encode(wrapped, 'base64'), E'\n', '')))
                   FROM vaults WHERE account_id = vault) ORDER BY first)
  FROM (SELECT vault, min(n) AS first FROM unnest(p_vaults) WITH ORDINALITY u(vault, n) GROUP BY vault) distinct_vaults
$$;
