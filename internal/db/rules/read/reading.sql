-- What a reader is told beside a message. The messages themselves are read under row policies.

-- How another account stands to the reader.
CREATE FUNCTION parley_private.relation(me caller, p_account bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_account = me.account THEN
    RETURN 'owner';
  ELSIF EXISTS (SELECT FROM contacts WHERE account_id = me.account AND other_id = p_account) THEN
    RETURN 'contact';
  ELSIF EXISTS (SELECT FROM accounts WHERE id = p_account AND work_domain = me.work_domain) THEN
    RETURN 'company';
  ELSIF EXISTS (SELECT FROM project_members mine JOIN project_members theirs USING (project_id)
                WHERE mine.account_id = me.account AND mine.joined_at IS NOT NULL
                  AND theirs.account_id = p_account AND theirs.joined_at IS NOT NULL) THEN
    RETURN 'project';
  END IF;
  RETURN 'stranger';
END $$;

CREATE FUNCTION parley_api.relations(p_accounts bigint[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := nameless_reader();
  account bigint;
  result jsonb := '{}';
BEGIN
  FOREACH account IN ARRAY p_accounts LOOP
    IF NOT result ? account::text THEN
      result := result || jsonb_build_object(account, relation(me, account));
    END IF;
  END LOOP;
  RETURN result;
END $$;

-- Reads under the caller's row policies. As a function, it costs nothing on a page with no posts.
CREATE FUNCTION parley_api.project_names(p_projects bigint[]) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg(id, name) FROM projects WHERE id = ANY (p_projects));
END $$;

-- For the caller's own messages, where each stands with each recipient. It does not say which
-- folder a recipient moved it to, or why one refused it.
CREATE FUNCTION parley_api.delivery_states(p_messages uuid[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  mine bigint[] := my_parties();
BEGIN
  RETURN (
    SELECT jsonb_object_agg(m.id, (
      SELECT coalesce(jsonb_agg(jsonb_build_object(
        'to', (SELECT address FROM parties WHERE id = r.party),
        'state', CASE WHEN m.state <> 'sent' THEN m.state
                      WHEN r.outcome = 'no_grant' THEN 'no_grant'
                      -- With its code after a space, if it has one.
                      WHEN r.outcome = 'queued' THEN coalesce((SELECT concat_ws(' ', s.state, s.code) FROM remote_states s
                                                               WHERE s.message_id = m.id AND s.party_id = r.party), 'queued')
                      ELSE coalesce((SELECT CASE WHEN c.folder = 'requests' THEN 'waiting'
                                                 WHEN c.read_at IS NULL THEN 'delivered' ELSE 'read' END
                                     FROM copies c WHERE c.message_id = m.id AND c.party_id = r.party AND NOT c.outgoing),
                                    CASE WHEN m.project_id IS NULL THEN 'refused' ELSE 'delivered' END) END) ORDER BY r.n), '[]')
      FROM unnest(m.addressed, m.outcomes) WITH ORDINALITY r(party, outcome, n)
      -- Someone who has left the project did not refuse the post.
      WHERE m.project_id IS NULL OR m.state <> 'sent' OR takes_part(m.project_id, r.party)))
    FROM messages m WHERE m.id = ANY (p_messages) AND (m.author_id = ANY (mine)) IS TRUE);
END $$;

-- The keys of the caller's projects, wrapped under their account's data key.
CREATE FUNCTION parley_api.project_keys() RETURNS TABLE (project bigint, wrapped bytea)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := reader();
  mine bigint[] := my_projects();
BEGIN
  RETURN QUERY SELECT project_id, wrapped_key FROM project_members WHERE account_id = me.account AND project_id = ANY (mine);
END $$;
