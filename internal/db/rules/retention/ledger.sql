-- The ledger is a file that holds the present state of the tables that say who exists and how they
-- get in. A restore takes those from it and not from the backup.

-- A table that hangs on an account, a party or a credential is in the ledger unless it is named
-- here, so a new way to sign in is covered from its first day.
CREATE FUNCTION parley_private.ledger_tables() RETURNS SETOF regclass LANGUAGE sql STABLE AS $$
  SELECT c.oid::regclass FROM pg_class c
  WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r'
    AND (relname IN ('key_checks', 'accounts') OR EXISTS (
      SELECT FROM pg_constraint WHERE conrelid = c.oid AND confrelid = ANY ('{accounts, parties, credentials}'::regclass[])))
    AND relname NOT IN ('sessions', 'activity', 'contacts', 'contact_requests', 'blocks', 'grants', 'rules',
                        'projects', 'project_members', 'seats', 'task_pushes', 'agent_cards', 'questions',
                        'webhooks', 'push_devices', 'reminders')
$$;

CREATE FUNCTION parley_private.announce_ledger() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM announce('ledger');
  RETURN NULL;
END $$;

SET LOCAL ROLE NONE;
DO $$
DECLARE
  t regclass;
BEGIN
  FOR t IN SELECT ledger_tables() LOOP
    -- Merely using a credential changes nothing that a restore could revive.
    EXECUTE format('CREATE TRIGGER ledger AFTER INSERT OR DELETE OR UPDATE OF %s ON %s FOR EACH ROW EXECUTE FUNCTION announce_ledger()',
      (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
       WHERE attrelid = t AND attnum > 0 AND NOT attisdropped AND attname NOT IN ('last_used_at', 'sealed_harness')), t);
  END LOOP;
END $$;
SET LOCAL ROLE parley_rules;

-- Makes a table hold exactly the ledger's rows, apart from those that refer to something which is
-- newer than the backup and not in the ledger. Columns that the ledger lacks take their defaults.
CREATE FUNCTION parley_private.adopt_rows(p_table regclass, p_rows jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  key text := (SELECT string_agg(quote_ident(attname), ', ') FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey)
               WHERE indrelid = p_table AND indisprimary);
  in_place boolean := key IS NOT NULL AND EXISTS (SELECT FROM pg_constraint WHERE confrelid = p_table);
  columns text;
  updates text;
  put text;
  one jsonb;
  deferred jsonb[] := '{}';
BEGIN
  SELECT string_agg(quote_ident(attname), ', '), string_agg(format('%I = excluded.%1$I', attname), ', ') FILTER (WHERE attidentity = '')
  INTO columns, updates FROM pg_attribute WHERE attrelid = p_table AND attnum > 0 AND attgenerated = '' AND p_rows -> 0 ? attname::text;
  put := format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM jsonb_populate_record(NULL::%1$s, $1)', p_table, columns);
  IF in_place THEN
    EXECUTE format('DELETE FROM %s WHERE (%s) IN (SELECT %2$s FROM %1$s EXCEPT SELECT %2$s FROM jsonb_populate_recordset(NULL::%1$s, $1))', p_table, key)
    USING p_rows;
    put := format('%s ON CONFLICT (%s) DO UPDATE SET %s', put, key, updates);
  ELSE
    EXECUTE format('DELETE FROM %s', p_table);
  END IF;

  -- A row may need one that comes later, or a unique value that a later one gives up.
  FOR one IN SELECT jsonb_array_elements(p_rows) LOOP
    BEGIN
      EXECUTE put USING one;
    EXCEPTION WHEN foreign_key_violation OR unique_violation THEN
      deferred := deferred || one;
    END;
  END LOOP;
  FOREACH one IN ARRAY deferred LOOP
    BEGIN
      EXECUTE put USING one;
    EXCEPTION WHEN foreign_key_violation THEN
      IF in_place THEN
        EXECUTE format('DELETE FROM %s WHERE (%s) = (SELECT %2$s FROM jsonb_populate_record(NULL::%1$s, $1))', p_table, key) USING one;
      END IF;
    END;
  END LOOP;
END $$;

-- Deletes again, in a restored database, whoever has been deleted since its backup.
CREATE FUNCTION parley_private.repeat_deletions(p_parties jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  party parties;
BEGIN
  FOR party IN SELECT p.* FROM jsonb_populate_recordset(NULL::parties, p_parties) since JOIN parties p ON p.id = since.id
               WHERE since.deleted_at IS NOT NULL AND p.deleted_at IS NULL ORDER BY since.deleted_at, p.id <> p.account_id LOOP
    IF party.id = party.account_id THEN
      PERFORM erase_account(party.id);
    ELSIF (SELECT deleted_at FROM parties WHERE id = party.id) IS NULL THEN
      PERFORM erase_agent(party.id);
    END IF;
  END LOOP;
END $$;

-- Gives those who are newer than the backup what they were made with.
CREATE FUNCTION parley_private.settle_newcomers() RETURNS void LANGUAGE sql AS $$
  WITH added AS (INSERT INTO mailboxes (party_id) SELECT id FROM parties ON CONFLICT DO NOTHING RETURNING party_id)
  INSERT INTO seats (project_id, agent_id, account_id, role)
  SELECT home.id, p.id, p.account_id, 'speak' FROM added JOIN parties p ON p.id = party_id
  JOIN projects home ON home.owner_id = p.account_id AND home.is_home
  WHERE p.id <> p.account_id AND p.deleted_at IS NULL
$$;
