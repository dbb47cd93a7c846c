-- Deleting an agent or an account. The row is deleted, so that every foreign key takes its part
-- away, and is then put back as a bare address.

CREATE FUNCTION parley_private.end_tasks_of(p_party bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
BEGIN
  -- One in a project goes back to the other seats, as any does whose worker has lost its own.
  FOR k IN SELECT * FROM tasks WHERE worker_id = p_party AND is_open AND project_id IS NULL FOR NO KEY UPDATE LOOP
    PERFORM take_step(k, 'failed', NULL, NULL), tell_requester(k);
  END LOOP;
  FOR k IN SELECT * FROM tasks WHERE requester_id = p_party AND is_open FOR NO KEY UPDATE LOOP
    PERFORM take_step(k, 'canceled', NULL, NULL), tell_worker(k);
  END LOOP;
END $$;

CREATE FUNCTION parley_private.leave_addresses(p_parties parties[]) RETURNS void LANGUAGE sql AS $$
  INSERT INTO parties (id, account_id, address, policy, deleted_at)
  SELECT id, account_id, address, CASE WHEN id <> account_id THEN 'closed' END, coalesce(deleted_at, now()) FROM unnest(p_parties)
$$;

-- Its mail stays with its owner. What it had waiting for review is rejected, and so can still be read.
CREATE FUNCTION parley_private.erase_agent(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  agent parties := (SELECT p FROM parties p WHERE id = p_agent);
BEGIN
  WITH decided AS (
    DELETE FROM review_queue q WHERE account_id = agent.account_id AND (SELECT author_id FROM messages WHERE id = q.message_id) = p_agent
    RETURNING message_id)
  UPDATE messages SET state = 'rejected' WHERE id = ANY (ARRAY(SELECT message_id FROM decided)) AND state = 'held';
  PERFORM end_tasks_of(p_agent), changed(VARIADIC p_agent || ARRAY(SELECT project_id FROM seats WHERE agent_id = p_agent));
  DELETE FROM questions WHERE agent_id = p_agent;
  PERFORM drop_uploads(ARRAY(SELECT file_id FROM uploads WHERE account_id = agent.account_id AND party_id = p_agent), false);
  DELETE FROM parties WHERE id = p_agent;
  PERFORM leave_addresses(ARRAY[agent]);
END $$;

CREATE FUNCTION parley_private.require_typed(p_address text, p_typed text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  handle text := substring(p_address FROM '[^@/]+$');
BEGIN
  IF (lower(p_typed) IN (handle, '@' || handle, p_address, substr(p_address, 2))) IS NOT TRUE THEN
    PERFORM refuse('invalid', format('That is not the handle of %s, so nothing was deleted.', p_address), format('Type %s to confirm.', handle));
  END IF;
END $$;

CREATE FUNCTION parley_api.delete_agent(p_agent text, p_typed text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
BEGIN
  PERFORM require_typed(p_agent, p_typed);
  IF EXISTS (SELECT FROM copies WHERE party_id = agent AND folder = 'requests' AND is_kept(delivered_at)) THEN
    PERFORM refuse('invalid', format('Messages for %s are waiting in your requests.', p_agent), 'Accept or decline them under Needs you first.');
  END IF;
  PERFORM erase_agent(agent), record(me.account, 'agent_deleted', p_object => p_agent);
END $$;

-- The purge clears its posts.
CREATE FUNCTION parley_private.end_project(p_project bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM changed(VARIADIC ARRAY(SELECT account_id FROM project_members WHERE project_id = p_project));
  INSERT INTO trash (thread_id, account_id, trashed_at) SELECT thread_id, p_project, '-infinity' FROM participants WHERE party_id = p_project;
  DELETE FROM projects WHERE id = p_project;
END $$;

-- Gives a project to its heir, or ends it.
CREATE FUNCTION parley_private.pass_on(p projects) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  heir accounts;
BEGIN
  PERFORM pg_advisory_xact_lock(p.id); -- so that the heir does not leave meanwhile
  SELECT * INTO heir FROM accounts WHERE id = (SELECT heir_of(p)) FOR KEY SHARE;
  IF FOUND THEN
    PERFORM give_project(p, heir), tell_members(p.id, 'project_passed_on', p.owner_id, '@' || heir.handle, p.name);
  ELSE
    PERFORM end_project(p.id);
  END IF;
END $$;

-- Destroying the vault makes the account's copies unreadable at once. The purge clears their rows.
CREATE FUNCTION parley_private.erase_account(p_account bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  account accounts;
  own parties[];
BEGIN
  SELECT * INTO account FROM accounts WHERE id = p_account FOR UPDATE;
  own := ARRAY(SELECT p FROM parties p WHERE account_id = p_account);
  PERFORM decline(p_account, c.message_id) FROM unnest(own) p JOIN copies c ON c.party_id = p.id AND c.folder = 'requests';
  PERFORM end_tasks_of(id), changed(id) FROM unnest(own);
  PERFORM changed(VARIADIC ARRAY(SELECT project_id FROM project_members WHERE account_id = p_account
                                 UNION ALL SELECT other_id FROM contacts WHERE account_id = p_account));
  PERFORM record(owner_id, 'project_left', '@' || account.handle, name, p_is_news => true)
  FROM projects WHERE id = ANY (projects_of(p_account)) AND owner_id <> p_account;
  PERFORM tell_of_contact('@' || account.handle, (as_caller(other)).address, 'end')
  FROM (SELECT other_id FROM contacts WHERE account_id = p_account UNION SELECT to_id FROM contact_requests WHERE from_id = p_account
        UNION SELECT from_id FROM contact_requests WHERE to_id = p_account) known(other);
  PERFORM pass_on(p) FROM projects p WHERE owner_id = p_account;
  UPDATE invites SET sealed_label = NULL WHERE made_by = p_account AND sealed_label IS NOT NULL;

  INSERT INTO trash (thread_id, account_id, trashed_at)
  SELECT DISTINCT t.thread_id, p_account, '-infinity'::timestamptz FROM unnest(own) p JOIN participants t ON t.party_id = p.id
  ON CONFLICT (thread_id, account_id) DO UPDATE SET trashed_at = excluded.trashed_at, cleared_seq = 0;
  PERFORM drop_uploads(ARRAY(SELECT file_id FROM uploads WHERE account_id = p_account), false);
  DELETE FROM meters WHERE account_id = p_account;
  DELETE FROM pauses WHERE account_id = p_account;
  DELETE FROM cleared_threads WHERE account_id = p_account;
  DELETE FROM thread_views WHERE account_id = p_account;
  DELETE FROM accounts WHERE id = p_account;

  INSERT INTO accounts (id, handle, suspended_at, deleted_at) VALUES (p_account, account.handle, now(), now());
  PERFORM leave_addresses(own), announce('shredded');
END $$;

-- An admin may name a person to be admin in their place. The last one must.
CREATE FUNCTION parley_api.delete_account(p_typed text, p_successor text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := proven_person();
  successor bigint;
BEGIN
  PERFORM require_typed(me.address, p_typed);
  PERFORM lock_admins();
  IF (SELECT is_admin FROM accounts WHERE id = me.account) THEN
    IF p_successor IS NOT NULL THEN
      successor := local_person(me, p_successor);
      UPDATE accounts SET is_admin = true WHERE id = successor AND suspended_at IS NULL;
      IF NOT FOUND THEN
        PERFORM refuse('invalid', format('%s is suspended.', p_successor), 'Name someone else to be the admin.');
      END IF;
      PERFORM record(successor, 'made_admin', p_object => me.address, p_is_news => true);
    ELSIF is_last_admin(me.account) THEN
      PERFORM refuse('invalid', 'You are this server''s last admin.', 'Name a person to be the admin after you.');
    END IF;
  END IF;
  PERFORM erase_account(me.account);
END $$;
