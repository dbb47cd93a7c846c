-- A file lives while an upload or a message holds it, and each account that holds it pays for it once.
-- Whoever changes that locks the file's row: after threads, and before meters.

CREATE FUNCTION parley_private.lock_files(p_files uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM files WHERE id = ANY (p_files) ORDER BY id FOR NO KEY UPDATE;
END $$;

CREATE FUNCTION parley_private.pays_for(p_account bigint, p_file uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM uploads WHERE file_id = p_file AND (account_id = p_account) IS TRUE)
      OR EXISTS (SELECT FROM attachments WHERE file_id = p_file AND account_id = p_account)
$$;

-- Locks the account's meter.
CREATE FUNCTION parley_private.require_file_room(me caller, p_bytes bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  passed text;
BEGIN
  PERFORM advance_meter(me.account);
  SELECT limit_passed(m, 0, 0, 0, p_bytes) INTO passed FROM meters m WHERE account_id = me.account;
  IF passed IS NOT NULL THEN
    PERFORM raise_refusal(send_refusal(passed, me, NULL, me.is_agent));
  END IF;
END $$;

CREATE FUNCTION parley_private.charge_for_files(me caller, p_bytes bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM require_file_room(me, p_bytes);
  UPDATE meters SET attachment_bytes = attachment_bytes + p_bytes WHERE account_id = me.account;
END $$;

-- Follows the deletion of rows by which each of p_accounts held the file beside it in p_files.
-- The chunks of a file that nothing holds are removed by a job, since there may be many, or elsewhere.
CREATE FUNCTION parley_private.release_files(p_files uuid[], p_accounts bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  freed record;
BEGIN
  PERFORM lock_files(p_files);
  UPDATE files f SET remove_at = coalesce(remove_at, now()), sealed_details = NULL
  WHERE id = ANY (p_files) AND NOT EXISTS (SELECT FROM attachments WHERE file_id = f.id OFFSET 0);
  IF FOUND THEN
    PERFORM announce('files');
  END IF;
  FOR freed IN
    SELECT account, sum((SELECT size FROM files WHERE id = file)) AS size
    FROM (SELECT DISTINCT * FROM unnest(p_files, p_accounts) u(file, account)) held
    WHERE NOT pays_for(account, file) GROUP BY account ORDER BY account
  LOOP
    UPDATE meters SET attachment_bytes = attachment_bytes - freed.size WHERE account_id = freed.account;
  END LOOP;
END $$;

CREATE FUNCTION parley_private.drop_attachments(p_messages uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  dropped uuid[];
  accounts bigint[];
BEGIN
  WITH gone AS (DELETE FROM attachments WHERE message_id = ANY (p_messages) RETURNING file_id, account_id)
  SELECT array_agg(file_id), array_agg(account_id) INTO dropped, accounts FROM gone;
  PERFORM release_files(dropped, accounts);
END $$;

-- Returns how many of the files were still uploads. Unless p_settled, a chunk of an unfinished one may be
-- on its way to the bucket, and is given time to land before it is removed.
CREATE FUNCTION parley_private.drop_uploads(p_files uuid[], p_settled boolean) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  dropped uuid[];
  accounts bigint[];
BEGIN
  IF p_files = '{}' THEN
    RETURN 0;
  END IF;
  PERFORM lock_files(p_files);
  UPDATE files f SET remove_at = (SELECT lapses_at FROM uploads WHERE file_id = f.id AND sealed_file IS NULL)
  WHERE id = ANY (p_files) AND in_bucket AND remove_at IS NULL AND p_settled IS NOT TRUE;
  WITH gone AS (DELETE FROM uploads WHERE file_id = ANY (p_files) RETURNING file_id, account_id)
  SELECT array_agg(file_id), array_agg(account_id) INTO dropped, accounts FROM gone;
  PERFORM release_files(dropped, accounts);
  RETURN coalesce(cardinality(dropped), 0);
END $$;
