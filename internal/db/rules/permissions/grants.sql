-- A grant is an owner's yes: this agent may write to that account.

-- A grant that is in Review mode stays in it, unless p_may_loosen.
CREATE FUNCTION parley_private.put_grant(agent caller, p_kind text, p_person bigint, p_thread uuid, p_review boolean, p_may_loosen boolean DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  thread uuid := CASE p_kind WHEN 'thread' THEN p_thread END;
BEGIN
  IF p_kind NOT IN ('person', 'company', 'replies', 'thread') THEN
    PERFORM refuse('invalid', 'A grant names a person, the company, one thread or replies.');
  END IF;
  INSERT INTO grants AS g (account_id, agent_id, kind, person_id, thread_id, review)
  VALUES (agent.account, agent.party, p_kind, p_person, thread, p_review)
  ON CONFLICT (agent_id, target) DO UPDATE SET review = p_review WHERE g.review <> p_review AND (p_review OR p_may_loosen);
  IF FOUND THEN
    PERFORM record(agent.account, 'grant_set', agent.address, coalesce((SELECT address FROM parties WHERE id = p_person), p_kind),
                   CASE WHEN p_review THEN 'review' END, thread);
  END IF;
END $$;

-- Adds a grant or changes its mode. p_person goes with the kind person, and p_thread with thread.
-- p_exists, unless null, is whether the owner was shown such a grant.
CREATE FUNCTION parley_api.set_grant(p_agent text, p_kind text, p_person text, p_thread uuid, p_review boolean, p_exists boolean DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent caller := as_caller(own_agent(me, p_agent));
  other bigint := CASE p_kind WHEN 'person' THEN other_person(me, p_person) END;
  in_review boolean;
BEGIN
  IF p_kind = 'company' AND me.work_domain IS NULL THEN
    PERFORM refuse('invalid', 'A company grant needs a verified work email address.', 'Grant people one by one.');
  ELSIF p_kind = 'thread' AND NOT EXISTS (SELECT FROM participants WHERE thread_id = p_thread AND party_id = agent.party) THEN
    PERFORM refuse_not_found('thread');
  END IF;
  SELECT review INTO in_review FROM grants
  WHERE agent_id = agent.party AND target = CASE p_kind WHEN 'person' THEN other::text WHEN 'thread' THEN p_thread::text ELSE p_kind END COLLATE "C"
  FOR UPDATE;
  IF p_exists AND NOT FOUND THEN
    PERFORM refuse('not_found', 'This grant has been removed.', 'Add it again if you want it back.');
  ELSIF FOUND AND NOT p_exists AND (in_review OR NOT p_review) THEN
    PERFORM refuse('invalid', format('%s already has this grant%s.', agent.address, CASE WHEN in_review THEN ', in Review mode' END),
      'It was left as it is. Its switch changes the mode.');
  END IF;
  PERFORM put_grant(agent, p_kind, other, p_thread, p_review, p_exists IS NOT FALSE);
END $$;

CREATE FUNCTION parley_private.drop_grant(p_agent bigint, p_target text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  g grants;
BEGIN
  DELETE FROM grants WHERE agent_id = p_agent AND target = p_target COLLATE "C" RETURNING * INTO g;
  IF FOUND THEN
    PERFORM record(g.account_id, 'grant_removed', (SELECT address FROM parties WHERE id = p_agent),
                   coalesce((SELECT address FROM parties WHERE id = g.person_id), g.kind), p_thread => g.thread_id);
  END IF;
END $$;

-- p_target is the grant's target column.
CREATE FUNCTION parley_api.remove_grant(p_agent text, p_target text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM drop_grant(own_agent(person(), p_agent), p_target);
END $$;
