-- Adds a notification in the transaction of the change that it is about. internal/delivery/outbox sends those
-- for one target in order. Its worker waits on the id 0.
CREATE FUNCTION parley_private.enqueue(p_kind text, p_target bigint, p_payload jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO outbox (kind, target, payload) VALUES (p_kind, p_target, p_payload);
  PERFORM changed(0);
END $$;

-- For a sender that works out what to say when it runs: sees to it that one runs after this commit,
-- by p_due. However often this is called, one row waits. Its lock keeps the worker from taking it
-- before the change can be seen.
CREATE FUNCTION parley_private.nudge(p_kind text, p_target bigint, p_due timestamptz DEFAULT now()) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE outbox SET due_at = least(due_at, p_due) WHERE kind = p_kind AND target = p_target AND attempts = 0;
  IF NOT FOUND THEN
    INSERT INTO outbox (kind, target, payload, due_at) VALUES (p_kind, p_target, '{}', p_due);
  END IF;
  PERFORM changed(0);
END $$;

-- Whether a browser session or a connection has neither expired nor been revoked.
CREATE FUNCTION parley_private.is_signed_in(p_credential bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM live_credentials WHERE id = p_credential)
$$;

-- Whether it would be let in now.
CREATE FUNCTION parley_private.still_counts(p_credential bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM valid_credentials WHERE own_id = p_credential)
$$;
