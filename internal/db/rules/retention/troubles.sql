-- What is wrong with the server, as its admins hear of it. internal/ops/health names the kinds.

-- Each admin gets a card, and another each day for as long as it lasts.
CREATE FUNCTION parley_private.raise_trouble(p_kind text, p_cause text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  began timestamptz;
  admin_id bigint;
BEGIN
  INSERT INTO troubles AS t (kind, cause) VALUES (p_kind, p_cause)
  ON CONFLICT (kind) DO UPDATE SET cause = p_cause, since = least(t.since, now()) RETURNING since INTO began;
  FOR admin_id IN SELECT id FROM accounts a WHERE is_admin AND NOT EXISTS (
    SELECT FROM activity WHERE account_id = a.id AND kind = 'server_trouble' AND detail = p_kind
    AND at BETWEEN greatest(began, now() - interval '1 day') AND clock_timestamp())
  LOOP
    UPDATE activity SET is_news = false WHERE account_id = admin_id AND is_news AND kind = 'server_trouble' AND detail = p_kind;
    PERFORM record(admin_id, 'server_trouble', p_detail => p_kind, p_is_news => true);
  END LOOP;
END $$;

CREATE FUNCTION parley_private.end_trouble(p_kind text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM troubles WHERE kind = p_kind;
  IF FOUND THEN
    UPDATE activity SET is_news = false WHERE is_news AND kind = 'server_trouble' AND detail = p_kind;
    PERFORM changed(id) FROM accounts WHERE is_admin;
  END IF;
END $$;
