-- Counts p_times acts in a bucket, unless that would pass p_limit within p_window.
CREATE FUNCTION parley_private.attempt(p_bucket text, p_limit bigint, p_window interval, p_times integer DEFAULT 1)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  hashed bytea := sha256(convert_to(p_bucket, 'UTF8'));
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(p_bucket, 0));
  DELETE FROM attempts WHERE bucket = hashed AND at <= now() - p_window;
  IF (SELECT count(*) FROM attempts WHERE bucket = hashed) + p_times > p_limit THEN
    RETURN false;
  END IF;
  INSERT INTO attempts (bucket) SELECT hashed FROM generate_series(1, p_times);
  RETURN true;
END $$;

CREATE FUNCTION parley_private.forgive(p_bucket text) RETURNS void LANGUAGE sql AS $$
  DELETE FROM attempts WHERE bucket = sha256(convert_to(p_bucket, 'UTF8'))
$$;

-- A person has one allowance, and their agents share another. People in a project together are not strangers.
CREATE FUNCTION parley_private.approach_strangers(me caller, p_accounts bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  strangers integer := (SELECT count(DISTINCT other) FROM unnest(p_accounts) other WHERE relation(me, other) = 'stranger');
BEGIN
  IF strangers > 0 AND NOT attempt(format('strangers %s %s', me.account, me.is_agent), setting('hourly_strangers'), '1 hour', strangers) THEN
    PERFORM refuse('rate_limited',
      format('The limit is %s first messages and contact requests to strangers an hour.', setting('hourly_strangers')),
      'Try again later. Contacts and ongoing threads are not affected.');
  END IF;
END $$;

-- Counts a message for each entry of p_accounts, of which p_by_agents repeats those that an agent
-- wrote. It sets aside a position for each in its account's sent folder.
CREATE FUNCTION parley_private.meter_sends(p_accounts bigint[], p_by_agents bigint[]) RETURNS reserved LANGUAGE plpgsql AS $$
DECLARE
  now_minute bigint := floor(date_part('epoch', now()) / 60);
  account bigint;
  last bigint;
  over_limit boolean;
  holders bigint[];
  lasts bigint[];
BEGIN
  LOOP
    FOR account, last, over_limit IN
      UPDATE meters SET position = copy_position_after(position, true) + 2 * (times_in(p_accounts, account_id) - 1),
                        this_minute = this_minute + times_in(p_by_agents, account_id),
                        agent_has_sent = agent_has_sent OR account_id = ANY (p_by_agents)
      WHERE account_id = ANY (p_accounts) AND minute >= now_minute
      RETURNING account_id, position, account_id = ANY (p_by_agents) AND this_minute + earlier_total > setting('hourly_sends')
    LOOP
      IF over_limit THEN
        PERFORM refuse('rate_limited', format('This account''s agents have reached their limit of %s messages an hour.', setting('hourly_sends')),
          'Try again later. The operator can raise --hourly-sends.');
      END IF;
      holders := holders || account;
      lasts := lasts || last;
      p_accounts := array_remove(p_accounts, account);
    END LOOP;
    EXIT WHEN p_accounts = '{}';
    INSERT INTO meters AS m (account_id, minute) SELECT DISTINCT unnest(p_accounts), now_minute
    ON CONFLICT (account_id) DO UPDATE SET minute = now_minute, this_minute = 0, (earlier_minutes, earlier_total) = (
      SELECT array_agg(sent ORDER BY age), sum(sent)
      FROM unnest((array_fill(0, ARRAY[least(now_minute - m.minute - 1, 60)::integer]) || m.this_minute || m.earlier_minutes)[:60])
           WITH ORDINALITY u(sent, age))
    WHERE m.minute < now_minute;
  END LOOP;
  RETURN ROW(holders, lasts)::reserved;
END $$;

CREATE FUNCTION parley_private.meter_attachments(p_account bigint, p_bytes bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  stored bigint;
BEGIN
  INSERT INTO meters AS m (account_id, attachment_bytes) VALUES (p_account, p_bytes)
  ON CONFLICT (account_id) DO UPDATE SET attachment_bytes = m.attachment_bytes + p_bytes RETURNING attachment_bytes INTO stored;
  IF stored > setting('attachment_quota') THEN
    PERFORM refuse('too_large', format('This account''s attachments would pass its quota of %s.', pg_size_pretty(setting('attachment_quota'))),
      'Send it without attachments. The operator can raise --attachment-quota.');
  END IF;
END $$;
