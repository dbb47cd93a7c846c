-- Removing mail. The mail tables have no foreign keys, so all that goes with a message is named here.
-- Locks are taken in every writer's order: threads, meters, mailboxes, then packs by id.

CREATE FUNCTION parley_private.is_kept(p_delivered_at timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_delivered_at > now() - retention()
$$;

CREATE FUNCTION parley_private.erase_empty_threads(p_threads uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  emptied uuid[];
BEGIN
  WITH erased AS (DELETE FROM threads t WHERE id = ANY (p_threads) AND NOT EXISTS (SELECT FROM messages WHERE thread_id = t.id OFFSET 0) RETURNING id)
  SELECT array_agg(id) INTO emptied FROM erased;
  IF emptied IS NOT NULL THEN
    DELETE FROM participants WHERE thread_id = ANY (emptied);
    DELETE FROM pauses WHERE thread_id = ANY (emptied);
    DELETE FROM thread_views WHERE thread_id = ANY (emptied);
    DELETE FROM trash WHERE thread_id = ANY (emptied);
    DELETE FROM grants WHERE thread_id = ANY (emptied) AND thread_id IS NOT NULL;
    UPDATE activity SET thread_id = NULL WHERE thread_id = ANY (emptied) AND thread_id IS NOT NULL;
  END IF;
END $$;

-- Deletes messages for everyone. Tasks and questions follow by their foreign keys.
CREATE FUNCTION parley_private.erase_messages(p_messages uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m record;
  holders bigint[];
  emptied uuid[];
  payers bigint[];
  texts bigint[];
  with_files uuid[];
BEGIN
  FOR m IN DELETE FROM messages WHERE id = ANY (p_messages)
           RETURNING id, thread_id, author_account, project_id, task_id, state, sealed_files IS NOT NULL AS has_files,
                     text_size(sealed_subject, sealed_body) AS text LOOP
    WITH erased AS (DELETE FROM copies WHERE message_id = m.id RETURNING account_id)
    SELECT array_agg(account_id) INTO holders FROM erased;
    DELETE FROM message_keys WHERE vault_id = ANY (holders || m.author_account || m.project_id) AND message_id = m.id;
    IF m.state = 'held' THEN
      DELETE FROM review_queue WHERE account_id = m.author_account AND message_id = m.id;
    END IF;
    IF m.task_id IS NOT NULL THEN
      DELETE FROM task_steps WHERE task_id = m.task_id AND message_id = m.id AND number IS NULL;
      UPDATE task_steps SET message_id = NULL, sealed_key = NULL WHERE task_id = m.task_id AND message_id = m.id;
    END IF;
    IF m.has_files THEN
      with_files := with_files || m.id;
    END IF;
    payers := payers || m.author_account;
    texts := texts || m.text::bigint;
    emptied := emptied || m.thread_id;
  END LOOP;
  PERFORM erase_empty_threads(emptied);
  PERFORM lock_files(ARRAY(SELECT file_id FROM attachments WHERE message_id = ANY (with_files)));
  -- Last, because each of the account's sends waits for this row.
  FOR m IN SELECT payer, sum(text) AS text FROM unnest(payers, texts) u(payer, text) GROUP BY payer ORDER BY payer LOOP
    UPDATE meters SET text_bytes = text_bytes - m.text WHERE account_id = m.payer;
  END LOOP;
  IF with_files IS NOT NULL THEN
    PERFORM drop_attachments(with_files);
  END IF;
END $$;

-- Takes, in order, the locks that removing these messages would otherwise meet in any order. The
-- caller holds their threads. Most removals need only meters, and those can wait until the end.
CREATE FUNCTION parley_private.lock_for_removal(p_messages uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  -- A request that lapses can end its task, which tells the requester.
  requesters bigint[] := ARRAY(
    SELECT requester_id FROM tasks k WHERE id = ANY (p_messages)
    AND EXISTS (SELECT FROM copies WHERE message_id = k.id AND (folder = 'requests') IS TRUE OFFSET 0));
  packs bigint[] := ARRAY(
    SELECT over_key.id FROM messages m,
    unnest(ARRAY(SELECT account_id FROM copies WHERE message_id = m.id) || m.author_account || m.project_id) vault,
    LATERAL (SELECT id FROM signature_packs p WHERE covers(p, vault, m.id) OFFSET 0) over_key
    WHERE m.id = ANY (p_messages));
BEGIN
  IF requesters <> '{}' OR packs <> '{}' THEN
    PERFORM FROM meters WHERE account_id = ANY (ARRAY(SELECT author_account FROM messages WHERE id = ANY (p_messages)))
    ORDER BY account_id FOR NO KEY UPDATE;
    PERFORM FROM mailboxes WHERE party_id = ANY (requesters) ORDER BY party_id FOR NO KEY UPDATE;
    PERFORM FROM signature_packs WHERE id = ANY (packs) ORDER BY id FOR UPDATE;
  END IF;
END $$;

-- Takes away p_account's copies of these messages, or with null the copies that have expired.
-- An account's key goes with its last copy, and a message with its last reader. Returns how many messages went.
CREATE FUNCTION parley_private.release_copies(p_messages uuid[], p_account bigint) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  unread_by_all uuid[] := ARRAY(
    SELECT id FROM messages m WHERE id = ANY (p_messages) AND NOT CASE
      WHEN project_id IS NOT NULL AND state = 'sent'
      THEN is_kept(coalesce(approved_at, sent_at)) AND EXISTS (SELECT FROM projects WHERE id = m.project_id OFFSET 0)
      ELSE EXISTS (SELECT FROM copies WHERE message_id = m.id AND is_kept(delivered_at)
                   AND (account_id IS DISTINCT FROM p_account OR folder = 'requests') AND NOT is_stand_in(account_id) OFFSET 0) END);
  others uuid[] := ARRAY(SELECT unnest(p_messages) EXCEPT SELECT unnest(unread_by_all));
  released record;
BEGIN
  PERFORM lock_for_removal(p_messages);
  FOR released IN
    UPDATE copies SET folder = 'gone', delivered_at = '-infinity', unread = false, session = NULL, claimed = false, late_seq = NULL
    WHERE message_id = ANY (others) AND (folder NOT IN ('gone', 'requests') AND (account_id = p_account OR NOT is_kept(delivered_at))) IS TRUE
    RETURNING message_id, account_id
  LOOP
    DELETE FROM questions WHERE message_id = released.message_id AND account_id = released.account_id;
    DELETE FROM message_keys WHERE vault_id = released.account_id AND message_id = released.message_id
      AND NOT EXISTS (SELECT FROM copies WHERE message_id = released.message_id AND (account_id = released.account_id AND folder <> 'gone') IS TRUE);
  END LOOP;
  -- A request that nobody answered in time was never delivered, so it leaves no receipt.
  PERFORM decline(account_id, message_id) FROM copies
  WHERE message_id = ANY (others) AND (folder = 'requests' AND NOT is_kept(delivered_at)) IS TRUE;
  PERFORM erase_messages(unread_by_all);
  RETURN cardinality(unread_by_all);
END $$;

-- Purges among the messages that follow p_after. Ids sort by the time of sending, so the purge is
-- over at the first batch with nothing old in it, and "last" is then null. A message that a wrong
-- clock dated ahead is old by its id alone: it stays, and does not stop the purge of those after it.
CREATE FUNCTION parley_private.purge_expired(p_after uuid, p_limit integer, OUT last uuid, OUT erased integer)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET lock_timeout = '5s' AS $$
DECLARE
  first_kept_id uuid := rpad(lpad(to_hex((date_part('epoch', now() - retention()) * 1000)::bigint), 12, '0'), 32, '0');
  aged uuid[];
  their_threads uuid[];
BEGIN
  SELECT (array_agg(id ORDER BY id DESC))[1], array_agg(id) FILTER (WHERE is_aged), array_agg(thread_id) FILTER (WHERE is_aged)
  INTO last, aged, their_threads
  FROM (SELECT id, thread_id, NOT is_kept(sent_at) AS is_aged FROM messages WHERE id > p_after ORDER BY id LIMIT p_limit) batch
  WHERE is_aged OR id < first_kept_id;
  PERFORM FROM threads WHERE id = ANY (their_threads) ORDER BY id FOR NO KEY UPDATE;
  erased := release_copies(aged, NULL);
END $$;
