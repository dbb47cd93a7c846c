-- What a person trashes is removed for their whole account, since they read all that their agents
-- hold. An agent's own trash is only a folder, and never comes here.

-- Removes the next part of a trashed thread. Returns whether the thread is now gone for the account.
CREATE FUNCTION parley_private.clear_trashed(p_thread uuid, p_account bigint) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  most constant integer := 200;
  entry trash;
  batch uuid[];
  reached bigint;
BEGIN
  PERFORM FROM threads WHERE id = p_thread FOR NO KEY UPDATE;
  SELECT * INTO entry FROM trash WHERE thread_id = p_thread AND account_id = p_account;
  -- New mail brings a thread back without a word to this table, which spares the send a statement.
  IF NOT FOUND OR isfinite(entry.trashed_at) AND EXISTS (
    SELECT FROM participants WHERE thread_id = p_thread AND (account_id = p_account AND shelf IN ('inbox', 'archive')) IS TRUE)
  THEN
    DELETE FROM trash WHERE thread_id = p_thread AND account_id = p_account;
    RETURN false;
  END IF;

  SELECT array_agg(id), max(seq) INTO batch, reached
  FROM (SELECT id, seq FROM messages WHERE thread_id = p_thread AND seq > entry.cleared_seq ORDER BY seq LIMIT most) part;
  PERFORM release_copies(batch, p_account);
  IF cardinality(batch) = most THEN
    UPDATE trash SET cleared_seq = reached WHERE thread_id = p_thread AND account_id = p_account;
    RETURN NOT FOUND;
  END IF;

  DELETE FROM trash WHERE thread_id = p_thread AND account_id = p_account;
  DELETE FROM pauses WHERE thread_id = p_thread AND account_id = p_account;
  IF isfinite(entry.trashed_at) THEN
    -- The rows stay, hidden, because the permission rules ask who wrote to whom first.
    UPDATE participants SET shelf = 'gone' WHERE thread_id = p_thread AND (account_id = p_account) IS TRUE;
    INSERT INTO cleared_threads (account_id, thread_hash) VALUES (p_account, sha256(uuid_send(p_thread)))
    ON CONFLICT (account_id, thread_hash) DO UPDATE SET cleared_at = now();
  ELSE
    DELETE FROM participants WHERE thread_id = p_thread AND (account_id = p_account) IS TRUE;
  END IF;
  RETURN true;
END $$;

-- Does one step of emptying the caller's trash, and returns whether there was anything to do.
CREATE FUNCTION parley_api.empty_trash() RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  thread uuid := (SELECT thread_id FROM trash WHERE account_id = me.account ORDER BY thread_id LIMIT 1);
BEGIN
  IF thread IS NULL THEN
    PERFORM changed(me.account);
  ELSE
    PERFORM clear_trashed(thread, me.account);
  END IF;
  RETURN thread IS NOT NULL;
END $$;
