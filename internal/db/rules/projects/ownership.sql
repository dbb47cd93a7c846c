-- Renaming, handing over and closing a project. Its name begins with its owner's handle, so it changes with the owner.

-- The project that has or had a name, or null. For the serving role, row policies hide other people's.
CREATE FUNCTION parley_api.project_at(p_name text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  project bigint;
BEGIN
  SELECT id INTO project FROM projects WHERE name = p_name COLLATE "C";
  IF NOT FOUND THEN
    SELECT project_id INTO project FROM former_names WHERE name = p_name COLLATE "C";
  END IF;
  RETURN project;
END $$;

-- Call it after storing the name. By then a rename that was giving the name up has committed.
CREATE FUNCTION parley_private.require_unreserved(p_name text, p_project bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT project_id FROM former_names WHERE name = p_name COLLATE "C") <> p_project THEN
    PERFORM refuse('invalid', format('%s is an earlier name of another project, and still leads to it.', p_name), 'Choose another name.');
  END IF;
END $$;

CREATE FUNCTION parley_private.move_project(p projects, p_owner bigint, p_name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  BEGIN
    UPDATE projects SET owner_id = p_owner, name = p_name WHERE id = p.id;
  EXCEPTION WHEN unique_violation THEN
    PERFORM refuse('invalid', format('The project %s exists already.', p_name), 'Choose another name.');
  END;
  PERFORM require_unreserved(p_name, p.id);
  DELETE FROM former_names WHERE name = p_name COLLATE "C";
  INSERT INTO former_names VALUES (p.name, p.id);
  PERFORM changed(VARIADIC p.id || ARRAY(SELECT account_id FROM project_members WHERE project_id = p.id));
END $$;

-- Logs something for every member. It is news to all but p_actor.
CREATE FUNCTION parley_private.tell_members(p_project bigint, p_kind text, p_actor bigint, p_subject text, p_former text DEFAULT NULL)
RETURNS void LANGUAGE sql AS $$
  SELECT record(account_id, p_kind, p_subject, (SELECT name FROM projects WHERE id = p_project), p_former, p_is_news => account_id <> p_actor)
  FROM project_members WHERE project_id = p_project AND joined_at IS NOT NULL
$$;

CREATE FUNCTION parley_private.changeable_project(me caller, p_name text) RETURNS projects LANGUAGE plpgsql AS $$
DECLARE
  project projects := lock_project(me, p_name);
BEGIN
  IF project.owner_id <> me.account THEN
    PERFORM refuse('invalid', 'Only a project''s owner can do this.', format('Ask @%s.', split_part(project.name, '/', 1)));
  ELSIF project.is_home THEN
    PERFORM refuse('invalid', 'Your home project cannot be renamed, handed over or closed.', 'Make another project for that.');
  END IF;
  RETURN project;
END $$;

CREATE FUNCTION parley_api.rename_project(p_project text, p_handle text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project projects := changeable_project(me, p_project);
  new_name text := substr(me.address, 2) || '/' || p_handle;
BEGIN
  IF new_name <> project.name THEN
    PERFORM move_project(project, me.account, new_name), tell_members(project.id, 'project_renamed', me.account, me.address, project.name);
  END IF;
  RETURN new_name;
END $$;

-- What a project would be called as p_owner's. A number is added if another project has or had that name.
CREATE FUNCTION parley_private.name_under(p projects, p_owner text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
  handle text := split_part(p.name, '/', 2);
  new_name text := p_owner || '/' || handle;
  tries integer := 1;
BEGIN
  WHILE project_at(new_name) <> p.id LOOP
    tries := tries + 1;
    new_name := format('%s/%s-%s', p_owner, left(handle, 26), tries);
  END LOOP;
  RETURN new_name;
END $$;

-- Unused team invites still make an account, and no longer lead into the project.
CREATE FUNCTION parley_private.detach_invites(p_project bigint) RETURNS void LANGUAGE sql AS $$
  UPDATE invites SET project_id = NULL WHERE project_id = p_project AND used_at IS NULL
$$;

-- The new owner can neither see nor revoke the old one's invite links, so those must not admit anyone.
CREATE FUNCTION parley_private.give_project(p projects, heir accounts) RETURNS void LANGUAGE sql AS $$
  SELECT move_project(p, heir.id, name_under(p, heir.handle)), detach_invites(p.id)
$$;

-- The old owner stays as a member. Returns the new name.
CREATE FUNCTION parley_api.hand_over_project(p_project text, p_person text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project projects := changeable_project(me, p_project);
  other bigint := local_person(me, p_person);
  heir accounts;
BEGIN
  SELECT * INTO heir FROM accounts WHERE id = other FOR KEY SHARE;
  IF NOT is_member(project.id, other) THEN
    PERFORM refuse('invalid', format('%s is not a member of %s.', p_person, project.name), 'Invite them, and hand it over once they have joined.');
  ELSIF heir.suspended_at IS NOT NULL THEN
    PERFORM refuse('invalid', format('%s cannot take a project over now.', p_person), 'Choose another member.');
  END IF;
  PERFORM give_project(project, heir), tell_members(project.id, 'project_handed_over', me.account, p_person, project.name);
  RETURN (SELECT name FROM projects WHERE id = project.id);
END $$;

-- Who gets a project when its owner's account is deleted: the member who has been in it longest, if any.
CREATE FUNCTION parley_private.heir_of(p projects) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT account_id FROM project_members m WHERE project_id = p.id AND joined_at IS NOT NULL AND account_id <> p.owner_id
  ORDER BY (SELECT suspended_at FROM accounts WHERE id = m.account_id) IS NOT NULL, joined_at, account_id LIMIT 1
$$;

-- What deleting the caller's account would do to each project that they own. With no heir, it ends.
CREATE FUNCTION parley_api.project_heirs() RETURNS TABLE (project text, heir text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN QUERY
  SELECT (own.p).name::text COLLATE "default", coalesce((as_caller(heir_of(own.p))).address, '') COLLATE "default"
  FROM unnest(projects_of(me.party)) mine(id), LATERAL (SELECT p FROM projects p WHERE p.id = mine.id OFFSET 0) own
  WHERE (own.p).owner_id = me.account ORDER BY (own.p).is_home, (own.p).name;
END $$;

CREATE FUNCTION parley_private.require_unclosed(p projects) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p.closed_at IS NOT NULL THEN
    PERFORM refuse('invalid', format('%s is closed.', p.name), 'Its owner can reopen it.');
  END IF;
END $$;

CREATE FUNCTION parley_private.open_tasks_in(p_project bigint) RETURNS SETOF tasks LANGUAGE sql STABLE AS $$
  SELECT * FROM tasks WHERE project_id = p_project AND is_open ORDER BY thread_id
$$;

-- Nobody could finish the tasks of a closed project.
CREATE FUNCTION parley_private.cancel_tasks_in(p_project bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  k tasks;
BEGIN
  FOR k IN SELECT * FROM open_tasks_in(p_project) LOOP
    SELECT * INTO k FROM tasks WHERE id = k.id AND is_open FOR NO KEY UPDATE;
    CONTINUE WHEN NOT FOUND;
    PERFORM take_step(k, 'canceled', NULL, NULL), tell_requester(k), tell_worker(k);
  END LOOP;
END $$;

-- A closed project can be read, and gives nothing else: no posts, no new members and no direct access.
CREATE FUNCTION parley_api.close_project(p_project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project projects := joined_project(me, p_project);
  members bigint[];
BEGIN
  -- A post locks its thread before the roster.
  PERFORM FROM open_tasks_in(project.id) k, LATERAL (SELECT FROM threads WHERE id = k.thread_id FOR NO KEY UPDATE) locked
  WHERE project.owner_id = me.account;
  project := changeable_project(me, p_project);
  IF project.closed_at IS NOT NULL THEN
    RETURN;
  END IF;
  UPDATE projects SET closed_at = now() WHERE id = project.id;
  PERFORM detach_invites(project.id);
  members := ARRAY(SELECT account_id FROM project_members WHERE project_id = project.id);
  DELETE FROM project_members WHERE project_id = project.id AND joined_at IS NULL;
  UPDATE contact_requests SET project_id = NULL WHERE to_id = ANY (members) AND project_id = project.id;
  PERFORM drop_grant(agent_id, target) FROM grants WHERE project_id = project.id;
  DELETE FROM project_rules WHERE account_id = ANY (members) AND project_id = project.id AND mode = 'always';
  PERFORM cancel_tasks_in(project.id), changed(VARIADIC project.id || members), tell_members(project.id, 'project_closed', me.account, me.address);
END $$;

CREATE FUNCTION parley_api.reopen_project(p_project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := (changeable_project(me, p_project)).id;
BEGIN
  UPDATE projects SET closed_at = NULL WHERE id = project AND closed_at IS NOT NULL;
  IF FOUND THEN
    PERFORM changed(project), tell_members(project, 'project_reopened', me.account, me.address);
  END IF;
END $$;
