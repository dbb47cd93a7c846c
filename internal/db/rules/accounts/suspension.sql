-- A suspension stops an account and ends nothing of it. Its sign-ins, devices and webhooks wait.

CREATE FUNCTION parley_private.suspended_since(p_account bigint) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT suspended_at FROM accounts WHERE id = p_account
$$;

-- Sends what was held back. An agent could not refresh its webhooks meanwhile, so they get that time back.
CREATE FUNCTION parley_private.resume_notices() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  agents bigint[] := ARRAY(SELECT id FROM parties WHERE account_id = NEW.id AND id <> NEW.id);
BEGIN
  UPDATE webhooks SET expires_at = expires_at + greatest(now() - OLD.suspended_at, '0')
  WHERE agent_id = ANY (agents) AND expires_at > OLD.suspended_at;
  PERFORM nudge_webhooks(agent) FROM unnest(agents) agent;
  PERFORM push_step(k, p.id) FROM credentials c JOIN task_pushes p ON p.credential_id = c.id JOIN tasks k ON k.id = p.task_id
  WHERE c.party_id = ANY (agents) AND k.last_step > 0 AND k.changed_at >= OLD.suspended_at;
  PERFORM alert_owner(NEW.id);
  RETURN NULL;
END $$;

SET LOCAL ROLE NONE;
CREATE TRIGGER resumes_notices AFTER UPDATE OF suspended_at ON accounts
  FOR EACH ROW WHEN (OLD.suspended_at IS NOT NULL AND NEW.suspended_at IS NULL) EXECUTE FUNCTION resume_notices();
SET LOCAL ROLE parley_rules;
