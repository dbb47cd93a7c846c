-- Projects and their members. A project that the caller is not in is one that does not exist.

CREATE FUNCTION parley_private.joined_project(me caller, p_name text) RETURNS projects LANGUAGE plpgsql STABLE AS $$
DECLARE
  project projects;
BEGIN
  SELECT * INTO project FROM projects p WHERE name = p_name COLLATE "C" AND EXISTS (
    SELECT FROM project_members WHERE project_id = p.id AND account_id = me.account AND joined_at IS NOT NULL);
  IF NOT FOUND THEN
    PERFORM refuse_not_found('project');
  END IF;
  RETURN project;
END $$;

-- A project whose members the caller decides.
CREATE FUNCTION parley_private.shareable_project(me caller, p_name text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  project projects := joined_project(me, p_name);
BEGIN
  IF project.owner_id <> me.account THEN
    PERFORM refuse('invalid', 'Only a project''s owner decides who is in it.', format('Ask @%s.', split_part(p_name, '/', 1)));
  ELSIF project.is_home THEN
    PERFORM refuse('invalid', 'Nobody else can join your home project.', 'Make another project to share.');
  END IF;
  RETURN project.id;
END $$;

CREATE FUNCTION parley_api.create_project(p_id bigint, p_handle text, p_wrapped_key bytea) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  name text := substr(me.address, 2) || '/' || p_handle;
BEGIN
  PERFORM found_project(p_id, me.account, name, p_wrapped_key), record(me.account, 'project_created', p_object => name);
  RETURN name;
END $$;

-- With no key, this answers as a send does with the keys that it needs: the project's and the newcomer's.
-- It goes the same way whether or not they have blocked the owner; they are then not shown it.
CREATE FUNCTION parley_api.invite_to_project(p_project text, p_person text, p_wrapped_key bytea) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := shareable_project(me, p_project);
  other bigint := other_person(me, p_person);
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
  invitation project_members;
BEGIN
  SELECT * INTO invitation FROM project_members
  WHERE project_id = (SELECT id FROM projects WHERE name = p_project COLLATE "C") AND account_id = me.account AND joined_at IS NULL
  FOR UPDATE;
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
    PERFORM changed(project), record(me.account, 'project_declined', p_object => p_project);
  END IF;
END $$;

CREATE FUNCTION parley_api.leave_project(p_project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project projects := joined_project(me, p_project);
BEGIN
  IF project.owner_id = me.account THEN
    PERFORM refuse('invalid', 'You cannot leave a project that you own.', 'You can remove its other members.');
  END IF;
  PERFORM drop_member(project.id, me.account);
  PERFORM record(account, 'project_left', me.address, p_project) FROM unnest(ARRAY[me.account, project.owner_id]) account;
END $$;

-- Removes a member, or withdraws an invitation.
CREATE FUNCTION parley_api.remove_from_project(p_project text, p_person text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  project bigint := shareable_project(me, p_project);
  other bigint := other_person(me, p_person);
  dropped project_members := drop_member(project, other);
BEGIN
  IF dropped.joined_at IS NOT NULL THEN
    PERFORM record(me.account, 'project_removed', p_person, p_project),
            record(other, 'project_removed', p_person, p_project, p_is_news => true);
  ELSIF dropped.account_id IS NOT NULL THEN
    PERFORM record(me.account, 'project_invitation_withdrawn', p_person, p_project);
  END IF;
END $$;
