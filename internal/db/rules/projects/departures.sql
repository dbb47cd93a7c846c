-- Whoever leaves a project reads nothing of it. Its posts are hidden by membership alone; what
-- goes here is all that would still count, list or hint at them.

-- Posts share this lock and a departure takes it alone, so no post lands in an inbox just cleared.
CREATE FUNCTION parley_private.hold_roster(p_project bigint) RETURNS void LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock_shared(p_project)
$$;

CREATE FUNCTION parley_private.is_in_project(p_thread uuid, p_project bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (SELECT project_id FROM threads WHERE id = p_thread) IS NOT DISTINCT FROM p_project
$$;

CREATE FUNCTION parley_private.clear_out(p_project bigint, p_party bigint, p_account bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  left_threads uuid[];
BEGIN
  WITH cleared AS (DELETE FROM participants WHERE party_id = p_party AND is_in_project(thread_id, p_project) RETURNING thread_id)
  SELECT array_agg(thread_id) INTO left_threads FROM cleared;
  DELETE FROM copies
  WHERE message_id = ANY (ARRAY(SELECT id FROM messages WHERE thread_id = ANY (left_threads))) AND (party_id = p_party) IS TRUE;
  -- Nobody could now read or approve its posts that never reached the project.
  PERFORM erase_messages(ARRAY(SELECT id FROM messages WHERE author_id = p_party AND thread_id = ANY (left_threads) AND state <> 'sent'));
  PERFORM changed(p_project, p_party, p_account);
END $$;

-- Returns whether the agent had a seat.
CREATE FUNCTION parley_private.drop_seat(p_project bigint, p_agent bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  owner bigint;
BEGIN
  PERFORM pg_advisory_xact_lock(p_project);
  DELETE FROM seats WHERE project_id = p_project AND agent_id = p_agent RETURNING account_id INTO owner;
  IF FOUND THEN
    PERFORM clear_out(p_project, p_agent, owner);
  END IF;
  RETURN owner IS NOT NULL;
END $$;

-- Takes away a membership or an invitation, with its key and its seats, and returns what it was.
CREATE FUNCTION parley_private.drop_member(p_project bigint, p_account bigint) RETURNS project_members LANGUAGE plpgsql AS $$
DECLARE
  dropped project_members;
BEGIN
  PERFORM pg_advisory_xact_lock(p_project);
  PERFORM drop_seat(p_project, agent_id) FROM seats WHERE project_id = p_project AND account_id = p_account;
  DELETE FROM project_members WHERE project_id = p_project AND account_id = p_account RETURNING * INTO dropped;
  IF NOT FOUND THEN
    RETURN dropped;
  END IF;
  -- A deleted agent has no seat to drop, but its owner still holds its mail.
  PERFORM clear_out(p_project, id, p_account) FROM parties WHERE account_id = p_account AND (id = p_account OR deleted_at IS NOT NULL);
  DELETE FROM pauses WHERE account_id = p_account AND is_in_project(thread_id, p_project);
  DELETE FROM thread_views WHERE account_id = p_account AND is_in_project(thread_id, p_project);
  -- A greeting between two people who no longer share the project is a plain contact request.
  UPDATE contact_requests SET project_id = NULL WHERE from_id = p_account AND project_id = p_project;
  UPDATE contact_requests SET project_id = NULL WHERE to_id = p_account AND project_id = p_project;
  RETURN dropped;
END $$;
