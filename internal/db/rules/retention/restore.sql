-- Bringing a restored backup into line with the ledger. internal/ops/backup calls these in order:
-- it repeats what took mail away, adopts the ledger's rows, and settles what hangs on them.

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
  insertion text;
  upsert text := '';
  one jsonb;
  deferred jsonb[] := '{}';
BEGIN
  SELECT string_agg(quote_ident(attname), ', '), string_agg(format('%I = excluded.%1$I', attname), ', ') FILTER (WHERE attidentity = '')
  INTO columns, updates FROM pg_attribute WHERE attrelid = p_table AND attnum > 0 AND attgenerated = '' AND p_rows -> 0 ? attname::text;
  insertion := format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM', p_table, columns);
  IF in_place THEN
    EXECUTE format('DELETE FROM %s WHERE (%s) IN (SELECT %2$s FROM %1$s EXCEPT SELECT %2$s FROM jsonb_populate_recordset(NULL::%1$s, $1))', p_table, key)
    USING p_rows;
    upsert := format('ON CONFLICT (%s) DO UPDATE SET %s', key, updates);
  ELSE
    EXECUTE format('DELETE FROM %s', p_table);
  END IF;
  IF columns IS NULL THEN
    RETURN;
  END IF;
  BEGIN
    EXECUTE format('%s jsonb_populate_recordset(NULL::%s, $1) %s', insertion, p_table, upsert) USING p_rows;
    RETURN;
  EXCEPTION WHEN foreign_key_violation OR unique_violation THEN
    put := format('%s jsonb_populate_record(NULL::%s, $1) %s', insertion, p_table, upsert);
  END;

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

-- Whoever has left a project since loses its key and its mail again, and so does an agent that was unseated.
CREATE FUNCTION parley_private.repeat_departures(p_projects jsonb, p_members jsonb, p_seats jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  lasting bigint[] := ARRAY(SELECT id FROM jsonb_populate_recordset(NULL::projects, p_projects));
BEGIN
  PERFORM drop_member(project_id, account_id) FROM (
    SELECT project_id, account_id FROM project_members WHERE joined_at IS NOT NULL
    EXCEPT SELECT project_id, account_id FROM jsonb_populate_recordset(NULL::project_members, p_members) WHERE joined_at IS NOT NULL) departed;
  PERFORM drop_seat(project_id, agent_id) FROM (
    SELECT project_id, agent_id FROM seats EXCEPT SELECT project_id, agent_id FROM jsonb_populate_recordset(NULL::seats, p_seats)) unseated;
  PERFORM end_project(id) FROM (SELECT id FROM projects EXCEPT SELECT unnest(lasting)) ended;
  -- Repeating its owner's deletion ended a project that has in fact passed to a later member.
  DELETE FROM trash WHERE account_id IN (SELECT unnest(lasting) EXCEPT SELECT id FROM projects);
END $$;

-- A clearing that the backup does not know of came after it, and so took all that the account has there.
CREATE FUNCTION parley_private.repeat_clearings(p_cleared jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  thread uuid;
  account bigint;
BEGIN
  FOR thread, account IN
    SELECT DISTINCT p.thread_id, p.account_id
    FROM (SELECT * FROM jsonb_populate_recordset(NULL::cleared_threads, p_cleared) EXCEPT SELECT * FROM cleared_threads) since
    JOIN participants p ON p.account_id = since.account_id AND sha256(uuid_send(p.thread_id)) = since.thread_hash
  LOOP
    UPDATE participants SET shelf = 'trash' WHERE thread_id = thread AND account_id = account;
    INSERT INTO trash (thread_id, account_id) VALUES (thread, account) ON CONFLICT DO NOTHING;
    WHILE NOT clear_trashed(thread, account) LOOP
    END LOOP;
  END LOOP;
END $$;

-- Gives those who are newer than the backup what they were made with. With p_seats, that includes
-- an agent's seat at home, for a ledger that does not say whether it still has it.
CREATE FUNCTION parley_private.settle_newcomers(p_seats boolean) RETURNS void LANGUAGE sql AS $$
  WITH added AS (INSERT INTO mailboxes (party_id) SELECT id FROM parties ON CONFLICT DO NOTHING RETURNING party_id)
  INSERT INTO seats (project_id, agent_id, account_id, role)
  SELECT home.id, p.id, p.account_id, 'speak' FROM added JOIN parties p ON p.id = party_id
  JOIN projects home ON home.owner_id = p.account_id AND home.is_home
  WHERE p_seats AND p.id <> p.account_id AND p.deleted_at IS NULL
$$;

-- Fits the ledger's choices to the backup's mail.
CREATE FUNCTION parley_private.settle_choices() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM grants g WHERE thread_id IS NOT NULL AND NOT EXISTS (SELECT FROM threads WHERE id = g.thread_id);
  -- The number of a session that is newer than the backup will be given to another.
  DELETE FROM webhooks w WHERE NOT EXISTS (SELECT FROM sessions WHERE agent_id = w.agent_id AND number = w.session);
  UPDATE notice_services SET testing = false WHERE testing; -- the test is not in the backup's outbox
  UPDATE mailboxes SET has_webhook = NOT has_webhook WHERE has_webhook <> (party_id IN (SELECT agent_id FROM webhooks));
  PERFORM restart_outside_agents();
  PERFORM decline(b.account_id, id) FROM blocks b, waiting_from(b.account_id, b.other_id) id;
  PERFORM decline_never(account_id, source_id) FROM rules WHERE mode = 'never';
  PERFORM enforce_project_rule(r) FROM project_rules r;
  PERFORM cancel_tasks_in(id) FROM projects WHERE closed_at IS NOT NULL;
  PERFORM end_shut_out_tasks(account_id) FROM (SELECT account_id FROM blocks UNION SELECT account_id FROM rules WHERE mode = 'never') shutting;
END $$;

-- p_choices says whether the ledger had owners' choices. One from before it carried them does not.
CREATE FUNCTION parley_private.tell_of_restore(p_backup timestamptz, p_choices boolean) RETURNS void LANGUAGE sql AS $$
  INSERT INTO activity (account_id, kind, object, detail, is_news)
  SELECT id, 'server_restored', to_char(p_backup AT TIME ZONE 'UTC', 'FMDD FMMonth YYYY, HH24:MI "UTC"'),
         CASE WHEN NOT p_choices THEN 'without choices' END, true
  FROM accounts WHERE deleted_at IS NULL AND server IS NULL
$$;
