-- Who may read which rows. The serving role has no right to insert, update or delete anywhere.
--
-- "(SELECT f())" runs f once for a query. "IS TRUE" and "OFFSET 0" keep a policy a plain filter on
-- each row, so a plan made while a table was empty stays right when it is full.

SET LOCAL ROLE parley_owner;

DO $$
DECLARE
  t regclass;
  p name;
BEGIN
  FOR t IN SELECT oid FROM pg_class WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r' LOOP
    FOR p IN SELECT polname FROM pg_policy WHERE polrelid = t LOOP
      EXECUTE format('DROP POLICY %I ON %s', p, t);
    END LOOP;
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t);
    EXECUTE format('CREATE POLICY trusted ON %s TO parley_rules, parley_jobs USING (true)', t);
    EXECUTE format('REVOKE ALL ON %s FROM PUBLIC, parley_reader, parley_serve', t);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO parley_rules, parley_jobs', t);
  END LOOP;
END $$;

CREATE POLICY own ON accounts FOR SELECT TO parley_reader USING (id = (SELECT my_person()));
CREATE POLICY own ON parties FOR SELECT TO parley_reader USING (account_id = (SELECT my_account()) AND deleted_at IS NULL);
CREATE POLICY own ON vaults FOR SELECT TO parley_reader USING (account_id = (SELECT my_account()));
CREATE POLICY own ON sessions FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM parties p WHERE p.id = agent_id OFFSET 0));
GRANT SELECT ON accounts, parties, vaults, sessions TO parley_reader;

-- An owner's choices and queue are for the person alone.
CREATE POLICY own ON credentials FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()) AND connection_id IS NULL);
CREATE POLICY own ON contacts FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON blocks FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON grants FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON rules FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON project_rules FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
GRANT SELECT ON project_rules TO parley_reader;
CREATE POLICY own ON activity FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON meters FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON pauses FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON review_queue FOR SELECT TO parley_reader
  USING (account_id = (SELECT my_person()) AND EXISTS (SELECT FROM copies c WHERE c.message_id = review_queue.message_id OFFSET 0));
CREATE POLICY own ON thread_views FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
-- A blocked person's request is kept but not shown, so the block stays private.
CREATE POLICY own ON contact_requests FOR SELECT TO parley_reader
  USING (from_id = (SELECT my_person())
      OR to_id = (SELECT my_person()) AND NOT EXISTS (SELECT FROM blocks b WHERE b.other_id = from_id OFFSET 0));
GRANT SELECT ON contacts, blocks, grants, rules, activity, meters, pauses, review_queue, thread_views, contact_requests
  TO parley_reader;
GRANT SELECT (id, prefix, party_id, account_id, sealed_name, sealed_harness, created_at, last_used_at, expires_at, revoked_at,
              audience, read_only)
  ON credentials TO parley_reader;

CREATE POLICY own ON passkeys FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
GRANT SELECT (id, account_id, host, sealed_key_id, sealed_name, created_at, last_used_at) ON passkeys TO parley_reader;

-- Members see a project, its members and its seats. Someone invited sees its name and their
-- invitation, unless they have blocked its owner.
CREATE POLICY member ON project_members FOR SELECT TO parley_reader
  USING (project_id = ANY ((SELECT my_projects())::bigint[])
      OR account_id = (SELECT my_person()) AND NOT EXISTS (SELECT FROM blocks b WHERE b.other_id = invited_by OFFSET 0));
CREATE POLICY member ON projects FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM project_members m WHERE m.project_id = id OFFSET 0));
CREATE POLICY member ON seats FOR SELECT TO parley_reader
  USING (project_id = ANY ((SELECT my_projects())::bigint[]));
CREATE POLICY member ON former_names FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM projects p WHERE p.id = project_id OFFSET 0));
GRANT SELECT ON projects, former_names TO parley_reader;
GRANT SELECT (project_id, account_id, invited_at, joined_at, by_team_invite) ON project_members TO parley_reader;
GRANT SELECT (project_id, agent_id, account_id, role) ON seats TO parley_reader;

-- You hold the copies that you sent or received, and an owner holds their agents'.
-- A copy that waits in requests is for the owner alone. One that has expired is hidden until it is purged.
CREATE POLICY held ON copies FOR SELECT TO parley_reader
  USING ((party_id = ANY ((SELECT my_parties())::bigint[])) IS TRUE AND delivered_at > now() - retention()
     AND (folder <> 'requests' OR (SELECT my_person()) IS NOT NULL));
GRANT SELECT ON copies TO parley_reader;

-- A project's posts are read by membership, anything else by holding a copy.
CREATE POLICY readable ON messages FOR SELECT TO parley_reader
  USING (CASE WHEN project_id IS NOT NULL AND state = 'sent'
              THEN project_id = ANY ((SELECT my_projects())::bigint[]) AND coalesce(approved_at, sent_at) > now() - retention()
              ELSE EXISTS (SELECT FROM copies c WHERE c.message_id = id OFFSET 0) END);
-- The other columns are the sender's business: whom it was refused by, its retry key, why it was held.
GRANT SELECT (id, thread_id, opening_id, seq, author_id, author_account, author, session, sent_at, approved_at,
              project_id, reply_to, task_id, no_reply, edited, state, safety_score, safety_flags,
              sealed_subject, sealed_body, sealed_files, sealed_reason, by_outside) ON messages TO parley_reader;

CREATE POLICY readable ON attachments FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM messages m WHERE m.id = message_id OFFSET 0));
-- A file is read through a message that has it. Until it is sent, it is its uploader's alone.
CREATE POLICY own ON uploads FOR SELECT TO parley_reader
  USING ((party_id = (SELECT my_party())) IS TRUE AND sealed_file IS NOT NULL AND lapses_at > now());
CREATE POLICY readable ON files FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM attachments a WHERE a.file_id = files.id OFFSET 0) OR EXISTS (SELECT FROM uploads u WHERE u.file_id = files.id OFFSET 0));
CREATE POLICY readable ON file_chunks FOR SELECT TO parley_reader USING (EXISTS (SELECT FROM files f WHERE f.id = file_id OFFSET 0));
GRANT SELECT ON uploads, files, file_chunks TO parley_reader;

CREATE POLICY own ON message_keys FOR SELECT TO parley_reader
  USING ((vault_id = (SELECT my_account()) OR vault_id = ANY ((SELECT my_projects())::bigint[])) IS TRUE);
CREATE POLICY own ON signature_packs FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM message_keys k WHERE k.vault_id = signature_packs.vault_id OFFSET 0));
CREATE POLICY own ON participants FOR SELECT TO parley_reader
  USING (is_listed(party_id, shelf, (SELECT my_parties()), (SELECT my_projects())));
CREATE POLICY joined ON threads FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM participants p WHERE p.thread_id = id OFFSET 0));
GRANT SELECT ON attachments, message_keys, signature_packs, participants TO parley_reader;
GRANT SELECT (id, opening_id, project_id, paused, addresses, stopped_agents) ON threads TO parley_reader;

-- A task is for its two parties and their owners, or for its project. Each sees it while it may read the opening message.
CREATE POLICY party ON tasks FOR SELECT TO parley_reader
  USING (CASE WHEN project_id IS NOT NULL OR ARRAY[requester_id, worker_id] && (SELECT my_parties())
              THEN EXISTS (SELECT FROM messages m WHERE m.id = tasks.id OFFSET 0) END);
CREATE POLICY party ON task_steps FOR SELECT TO parley_reader
  USING (EXISTS (SELECT FROM tasks t WHERE t.id = task_id OFFSET 0)
     AND (number IS NOT NULL OR EXISTS (SELECT FROM messages m WHERE m.id = message_id OFFSET 0)));
CREATE POLICY own ON task_pushes FOR SELECT TO parley_reader USING ((party_id = ANY ((SELECT my_parties())::bigint[])) IS TRUE);
GRANT SELECT ON tasks, task_steps, task_pushes TO parley_reader;

CREATE POLICY own ON outside_agents FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
GRANT SELECT ON outside_agents TO parley_reader;

CREATE POLICY own ON webhooks FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON push_devices FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
CREATE POLICY own ON notice_services FOR SELECT TO parley_reader USING (account_id = (SELECT my_person()));
GRANT SELECT ON webhooks, push_devices, notice_services TO parley_reader;

CREATE POLICY readable ON pins FOR SELECT TO parley_reader USING (EXISTS (SELECT FROM messages m WHERE m.id = message_id OFFSET 0));
GRANT SELECT ON pins TO parley_reader;

SET LOCAL ROLE parley_rules;

-- A view reads as its owner. These let the rule functions ask the policies above what the
-- caller may see, so that the reading rules are written once.
CREATE VIEW parley_private.readable_messages AS
  SELECT id, thread_id, seq, author_id, session, no_reply, state FROM messages;
CREATE VIEW parley_private.joined_threads AS SELECT id FROM threads;
CREATE VIEW parley_private.readable_files AS SELECT id FROM files;
CREATE VIEW parley_private.visible_tasks AS SELECT * FROM tasks;

SET LOCAL ROLE NONE;
GRANT CREATE ON SCHEMA parley_private TO parley_reader;
ALTER VIEW parley_private.readable_messages OWNER TO parley_reader;
ALTER VIEW parley_private.joined_threads OWNER TO parley_reader;
ALTER VIEW parley_private.readable_files OWNER TO parley_reader;
ALTER VIEW parley_private.visible_tasks OWNER TO parley_reader;
REVOKE CREATE ON SCHEMA parley_private FROM parley_reader;
GRANT SELECT ON parley_private.readable_messages, parley_private.joined_threads, parley_private.visible_tasks TO parley_rules;
GRANT SELECT ON parley_private.readable_files TO parley_rules;
SET LOCAL ROLE parley_rules;
