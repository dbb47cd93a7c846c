-- An account's limits: messages an hour, for its agents and for its person, and all that it keeps.

CREATE FUNCTION parley_private.this_minute() RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT floor(date_part('epoch', now()) / 60)::bigint
$$;

CREATE FUNCTION parley_private.text_size(p_subject bytea, p_body bytea) RETURNS integer LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(octet_length(p_subject), 0) + octet_length(p_body)
$$;

-- The limit that an account would pass with this much more, if any.
CREATE FUNCTION parley_private.limit_passed(m meters, p_by_agents bigint, p_by_person bigint, p_text bigint, p_attachments bigint)
RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_by_agents > 0 AND m.this_minute + m.earlier_total + p_by_agents > setting('hourly_sends') THEN 'hourly_sends'
              WHEN p_by_person > 0 AND m.person_this_minute + m.person_earlier_total + p_by_person > setting('hourly_sends') THEN 'hourly_sends'
              WHEN p_attachments > 0 AND m.attachment_bytes + p_attachments > setting('attachment_quota') THEN 'attachment_quota'
              WHEN m.text_bytes + m.attachment_bytes + p_text + p_attachments > setting('storage_quota') THEN 'storage_quota' END
$$;

-- Counts the sends of each account that has room for all of its own, and returns those accounts.
-- It also sets aside p_places positions in the account's sent folder.
CREATE FUNCTION parley_private.count_sends(p_sends send_state[], p_places integer, OUT accounts bigint[]) LANGUAGE plpgsql AS $$
BEGIN
  WITH counted AS (
    UPDATE meters m SET position = last_of_run(position, true, p_places), text_bytes = text_bytes + text, agent_has_sent = agent_has_sent OR by_agents > 0,
                        this_minute = this_minute + by_agents, person_this_minute = person_this_minute + by_person
    FROM (SELECT account, count(session) AS by_agents, count(*) - count(session) AS by_person, sum(text_size(sealed_subject, sealed_body)) AS text
          FROM unnest(p_sends) WHERE stopped_by IS NULL AND strangers IS NULL GROUP BY account) sent
    -- A transaction that began a moment later may have moved the meter on to the next minute.
    WHERE account_id = account AND minute - this_minute() IN (0, 1) AND limit_passed(m, by_agents, by_person, text, 0) IS NULL
    RETURNING account)
  SELECT array_agg(account) INTO accounts FROM counted;
END $$;

-- Counts one send, or returns the limit that it would pass and counts nothing.
CREATE FUNCTION parley_private.count_alone(s send_state, p_places integer) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  strangers integer := count_strangers(s.sender, s.strangers);
BEGIN
  IF strangers > 0 AND NOT may_approach(s.sender, strangers) THEN
    RETURN 'hourly_strangers';
  END IF;
  PERFORM advance_meter(s.account);
  s.strangers := NULL;
  IF count_sends(ARRAY[s], p_places) IS NULL THEN
    RETURN (SELECT limit_passed(m, s.is_agent::integer, (NOT s.is_agent)::integer, text_size(s.sealed_subject, s.sealed_body), 0)
            FROM meters m WHERE account_id = s.account);
  END IF;
  PERFORM add_attempts(strangers_bucket(s.sender), strangers);
  RETURN NULL;
END $$;

-- Locks an account's meter and brings it to the present minute. One that a wrong clock left in the
-- future comes back with its counts, which then age from now.
CREATE FUNCTION parley_private.advance_meter(p_account bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO meters AS m (account_id, minute) VALUES (p_account, this_minute())
  ON CONFLICT (account_id) DO UPDATE SET minute = excluded.minute, this_minute = 0, person_this_minute = 0,
    (earlier_minutes, earlier_total) = (SELECT * FROM aged(m.this_minute || m.earlier_minutes, excluded.minute - m.minute)),
    (person_earlier_minutes, person_earlier_total) = (SELECT * FROM aged(m.person_this_minute || m.person_earlier_minutes, excluded.minute - m.minute))
  WHERE m.minute - excluded.minute NOT IN (0, 1);
END $$;

-- The counts of the 60 minutes before this one, latest first, once p_minutes have gone by.
CREATE FUNCTION parley_private.aged(p_counts integer[], p_minutes bigint) RETURNS TABLE (counts integer[], total bigint) LANGUAGE sql IMMUTABLE AS $$
  SELECT array_agg(sent ORDER BY age), sum(sent)
  FROM unnest((array_fill(0, ARRAY[least(greatest(p_minutes - 1, 0), 60)::integer]) || p_counts)[:60]) WITH ORDINALITY u(sent, age)
$$;

-- A person has one allowance for strangers, and their agents share another.
CREATE FUNCTION parley_private.strangers_bucket(me caller) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT format('strangers %s %s', me.account, me.is_agent)
$$;

CREATE FUNCTION parley_private.count_strangers(me caller, p_accounts bigint[]) RETURNS integer LANGUAGE sql STABLE AS $$
  SELECT count(DISTINCT other) FROM unnest(p_accounts) other WHERE relation(me, other) = 'stranger'
$$;

CREATE FUNCTION parley_private.may_approach(me caller, p_strangers integer) RETURNS boolean LANGUAGE sql AS $$
  SELECT attempts_used(strangers_bucket(me), '1 hour') + p_strangers <= setting('hourly_strangers') AND server_may_approach(me, p_strangers)
$$;

-- Counts a contact request or an invitation against the same allowance.
CREATE FUNCTION parley_private.approach_strangers(me caller, p_accounts bigint[]) RETURNS void LANGUAGE sql AS $$
  SELECT CASE WHEN may_approach(me, strangers) THEN add_attempts(strangers_bucket(me), strangers)
              ELSE raise_refusal(send_refusal('hourly_strangers', me, NULL, me.is_agent)) END
  FROM count_strangers(me, p_accounts) strangers WHERE strangers > 0
$$;
