-- Projects and their members. A project that the caller is not in is one that does not exist.

CREATE FUNCTION parley_private.joined_project(me caller, p_name text) RETURNS projects LANGUAGE plpgsql STABLE AS $$
DECLARE
  named bigint := project_at(p_name);
  project projects;
BEGIN
  SELECT * INTO project FROM projects WHERE id = named AND is_member(id, me.account);
  IF NOT FOUND THEN
    PERFORM refuse_not_found('project');
  END IF;
  RETURN project;
END $$;

-- Its owner, name and members stay as they are until the commit, and posts wait.
CREATE FUNCTION parley_private.lock_project(me caller, p_name text) RETURNS projects LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock((joined_project(me, p_name)).id);
  RETURN joined_project(me, p_name);
END $$;

-- A project whose members the caller decides. A closed one takes no newcomers.
CREATE FUNCTION parley_private.shareable_project(me caller, p_name text, p_admits boolean DEFAULT true) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  project projects := lock_project(me, p_name);
BEGIN
  IF project.owner_id <> me.account THEN
    PERFORM refuse('invalid', 'Only a project''s owner decides who is in it.', format('Ask @%s.', split_part(project.name, '/', 1)));
  ELSIF project.is_home THEN
    PERFORM refuse('invalid', 'Nobody else can join your home project.', 'Make another project to share.');
  ELSIF p_admits THEN
    PERFORM require_unclosed(project);
  END IF;
  RETURN project.id;
END $$;

CREATE FUNCTION parley_api.create_project(p_id bigint, p_handle text, p_wrapped_key bytea) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  name text := substr(me.address, 2) || '/' || p_handle;
BEGIN
  PERFORM add_project(p_id, me.account, name, p_wrapped_key), record(me.account, 'project_created', p_object => name);
  RETURN name;
END $$;

-- With no key, this answers as a send does with the keys that it needs: the project's and the newcomer's.
-- It goes the same way whether or not they have blocked the owner; they are then not shown it.
CREATE FUNCTION parley_api.invite_to_project(p_project text, p_person text, p_wrapped_key bytea) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := shareable_project(me, p_project);
  other bigint := local_person(me, p_person);
BEGIN
  IF EXISTS (SELECT FROM blocks WHERE account_id = me.account AND other_id = other) THEN
    PERFORM refuse('invalid', format('You have blocked %s.', p_person), 'Unblock them first.');
  ELSIF EXISTS (SELECT FROM project_members WHERE project_id = project AND account_id = other AND joined_at IS NOT NULL) THEN
    PERFORM refuse('invalid', format('%s is a member already.', p_person), 'Name someone else.');
  ELSIF p_wrapped_key IS NULL THEN
    RETURN json_build_object('needs', wrapped_vaults(ARRAY[project, other]));
  END IF;
  INSERT INTO project_members (project_id, account_id, wrapped_key, invited_by) VALUES (project, other, p_wrapped_key, me.account)
  ON CONFLICT DO NOTHING;
  IF FOUND THEN
    PERFORM approach_strangers(me, ARRAY[other]), changed(project, other), record(me.account, 'project_invited', p_person, p_project);
  END IF;
  RETURN NULL;
END $$;

-- The caller's invitation to a project, locked.
CREATE FUNCTION parley_private.lock_invitation(me caller, p_project text) RETURNS project_members LANGUAGE plpgsql AS $$
DECLARE
  named bigint := project_at(p_project);
  invitation project_members;
BEGIN
  SELECT * INTO invitation FROM project_members WHERE project_id = named AND account_id = me.account AND joined_at IS NULL FOR UPDATE;
  IF NOT FOUND THEN
    PERFORM refuse('not_found', 'This invitation is not waiting for you.', 'It may have been answered or withdrawn already.');
  END IF;
  RETURN invitation;
END $$;

-- Every member is told. Those in p_greeted get a card that says so already, so for them it is not news.
CREATE FUNCTION parley_private.join_project(me caller, p_project bigint, p_name text, p_greeted bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE project_members SET joined_at = now() WHERE project_id = p_project AND account_id = me.account;
  PERFORM record(account_id, 'project_joined', me.address, p_name, p_is_news => account_id <> ALL (p_greeted || me.account))
  FROM project_members WHERE project_id = p_project AND joined_at IS NOT NULL;
  PERFORM changed(VARIADIC p_project || ARRAY(SELECT account_id FROM project_members WHERE project_id = p_project AND joined_at IS NULL));
  PERFORM enforce_project_rule(r) FROM project_members m,
  LATERAL (SELECT r FROM project_rules r WHERE r.account_id = m.account_id AND r.project_id = p_project OFFSET 0) ruled WHERE m.project_id = p_project;
END $$;

CREATE FUNCTION parley_api.answer_invitation(p_project text, p_accept boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := (lock_invitation(me, p_project)).project_id;
BEGIN
  IF p_accept THEN
    PERFORM join_project(me, project, p_project, '{}');
  ELSE
    DELETE FROM project_members WHERE project_id = project AND account_id = me.account;
    PERFORM changed(project), record(me.account, 'project_declined', p_object => name),
            record(owner_id, 'project_invitation_declined', me.address, name, p_is_news => true)
    FROM projects WHERE id = project;
  END IF;
END $$;

CREATE FUNCTION parley_api.leave_project(p_project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project projects := lock_project(me, p_project);
BEGIN
  IF project.owner_id = me.account THEN
    PERFORM refuse('invalid', 'You cannot leave a project that you own.', 'Hand it over to another member first, or close it.');
  END IF;
  PERFORM drop_member(project.id, me.account);
  PERFORM record(account, 'project_left', me.address, project.name, p_is_news => account <> me.account)
  FROM unnest(ARRAY[me.account, project.owner_id]) account;
END $$;

-- Those of a project's members who would keep direct access to the caller's account without it.
CREATE FUNCTION parley_api.members_with_direct_access(p_project text) RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := (joined_project(me, p_project)).id;
BEGIN
  RETURN ARRAY(SELECT account_id FROM project_members WHERE project_id = project AND has_direct_access(me.account, account_id));
END $$;

-- Removes a member, or withdraws an invitation. Grants and rules for the project's members stop covering
-- them. p_end_direct also ends what the owner gave them by name; other members are told if they have given any.
CREATE FUNCTION parley_api.remove_from_project(p_project text, p_person text, p_end_direct boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := shareable_project(me, p_project, p_admits => false);
  other bigint := local_person(me, p_person);
  dropped project_members := drop_member(project, other);
BEGIN
  IF dropped.joined_at IS NOT NULL THEN
    PERFORM record(me.account, 'project_removed', p_person, p_project),
            record(other, 'project_removed', p_person, p_project, p_is_news => true);
    PERFORM record(account_id, 'project_removed', p_person, p_project, 'direct', p_is_news => true) FROM project_members
    WHERE project_id = project AND joined_at IS NOT NULL AND account_id <> me.account AND has_direct_access(account_id, other);
  ELSIF dropped.account_id IS NOT NULL THEN
    PERFORM record(me.account, 'project_invitation_withdrawn', p_person, p_project);
  END IF;
  IF p_end_direct THEN
    PERFORM remove_contact(p_person), withdraw_trust(me.account, other);
  END IF;
END $$;
