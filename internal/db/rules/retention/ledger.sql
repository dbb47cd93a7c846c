-- The ledger is a file with the present state of the tables that say who exists, how they get in
-- and what they have allowed. A restore takes those from it and not from the backup.

-- Every table is in one of these two lists, and a test fails for one that is in neither. To carry
-- a table, add its line here. A change to one of its "unwatched" columns, which a restore may
-- undo without harm, does not rewrite the ledger. No send may write to a watched column.
CREATE FUNCTION parley_private.ledger_tables() RETURNS TABLE (name text, unwatched text[]) LANGUAGE sql IMMUTABLE AS $$
  VALUES
    ('key_checks', '{}'::text[]),
    ('accounts', '{}'),
    ('vaults', '{}'),
    ('parties', '{}'),
    ('invites', '{}'),
    ('own_server', '{host, scheme, is_open, networks}'),
    ('peers', '{}'),

    ('credentials', '{last_used_at, sealed_harness}'),
    ('oauth_sign_ins', '{}'),
    ('passwords', '{}'),
    ('passkeys', '{last_used_at}'),
    ('identities', '{}'),
    ('recovery_codes', '{}'),
    ('email_links', '{}'),

    ('contacts', '{}'),
    ('contact_requests', '{}'),
    ('blocks', '{}'),
    ('grants', '{}'),
    ('rules', '{}'),
    ('agent_cards', '{}'),
    ('outside_agents', '{position, called_at, reached_at, problem, answers_directly}'),
    ('cleared_threads', '{}'),

    ('projects', '{}'),
    ('former_names', '{}'),
    ('project_members', '{}'),
    ('seats', '{}'),
    ('project_rules', '{}'),

    ('webhooks', '{position, page_end, told, delivered_at, failing}'),
    ('push_devices', '{told, alerted_at}'),
    ('notice_services', '{told, alerted_at, testing, tried_at, failure}'),
    ('task_pushes', '{}')
$$;

-- These hold no decision that takes access away.
CREATE FUNCTION parley_private.tables_outside_ledger() RETURNS SETOF text LANGUAGE sql IMMUTABLE AS $$
  SELECT unnest(ARRAY[
    -- Mail, and its state. What went from the trash is in cleared_threads.
    'threads', 'participants', 'messages', 'copies', 'message_keys', 'attachments', 'signature_packs', 'review_queue',
    'tasks', 'task_steps', 'questions', 'thread_views', 'pauses', 'trash', 'files', 'file_chunks', 'uploads',
    'pins', 'message_alerts',
    -- Mail to and from other servers.
    'peer_queue', 'peer_links', 'peer_doors', 'remote_states', 'arrivals', 'shared_threads',
    -- What outside agents are in the middle of.
    'outside_threads',
    -- Counters and logs.
    'mailboxes', 'meters', 'attempts', 'sessions', 'activity', 'outbox', 'reminders',
    -- Steps towards a sign-in, which open nothing by themselves.
    'oauth_clients', 'ceremonies',
    -- The server's own.
    'installation', 'migrations', 'nodes', 'clock', 'troubles', 'ledger_changes', 'ledger_parts'])
$$;

-- A table is read in parts, so that a change costs one part and not the whole. A row's part is the
-- first column of its key, shifted right: 64 parts for random ids, and 8,192 ids a part for counted
-- ones. A table with any other key has no such column, and is one part.
CREATE FUNCTION parley_private.ledger_split(p_table regclass, OUT key text, OUT shift integer) LANGUAGE sql STABLE AS $$
  SELECT attname::text, CASE attidentity WHEN '' THEN 57 ELSE 13 END FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
  WHERE indrelid = p_table AND indisprimary AND atttypid = 'bigint'::regtype
$$;

CREATE FUNCTION parley_private.note_ledger_change() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  INSERT INTO ledger_changes
  SELECT DISTINCT TG_TABLE_NAME::text, coalesce((r ->> TG_ARGV[0])::bigint >> TG_ARGV[1]::integer, 0)
  FROM (VALUES (to_jsonb(OLD)), (to_jsonb(NEW))) changed(r) WHERE r IS NOT NULL;
  PERFORM announce('ledger');
  RETURN NULL;
END $$;

SET LOCAL ROLE NONE;
DO $$
DECLARE
  t record;
BEGIN
  FOR t IN SELECT name::regclass AS id, unwatched, key, shift FROM ledger_tables(), ledger_split(name::regclass) LOOP
    EXECUTE format('CREATE TRIGGER ledger AFTER INSERT OR DELETE OR UPDATE OF %s ON %s FOR EACH ROW EXECUTE FUNCTION note_ledger_change(%L, %s)',
      (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
       WHERE attrelid = t.id AND attnum > 0 AND NOT attisdropped AND attname <> ALL (t.unwatched)),
      t.id, coalesce(t.key, ''), coalesce(t.shift, 0));
  END LOOP;
END $$;
SET LOCAL ROLE parley_rules;

-- Commits before a ledger is read, so a ledger of a later generation than a backup is the later of
-- the two. p_replaced is the generation of the file that it replaces, which a database that has been
-- put back from a snapshot has forgotten. The same goes for a replica, so this need not wait for one.
CREATE FUNCTION parley_private.begin_ledger(p_replaced bigint) RETURNS void LANGUAGE sql AS $$
  SELECT set_config('synchronous_commit', 'local', true);
  WITH taken AS (DELETE FROM ledger_changes RETURNING *)
  INSERT INTO ledger_parts SELECT table_name, part, random_id() FROM taken GROUP BY table_name, part
  ON CONFLICT (table_name, part) DO UPDATE SET version = excluded.version;
  UPDATE installation SET ledger_generation = greatest(ledger_generation, p_replaced) + 1;
$$;
