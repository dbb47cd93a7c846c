-- Limits on acts that are few enough to keep a row for each.

-- Locks a bucket, and returns how many acts it has had within p_window.
CREATE FUNCTION parley_private.attempts_used(p_bucket text, p_window interval) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  hashed bytea := sha256(convert_to(p_bucket, 'UTF8'));
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended(p_bucket, 0));
  DELETE FROM attempts WHERE bucket = hashed AND at <= now() - p_window;
  -- Those that a wrong clock left in the future age from now.
  UPDATE attempts SET at = now() WHERE bucket = hashed AND at > now() + interval '1 minute';
  RETURN (SELECT count(*) FROM attempts WHERE bucket = hashed);
END $$;

CREATE FUNCTION parley_private.add_attempts(p_bucket text, p_times integer) RETURNS void LANGUAGE sql AS $$
  INSERT INTO attempts (bucket) SELECT sha256(convert_to(p_bucket, 'UTF8')) FROM generate_series(1, p_times)
$$;

-- Counts p_times acts in a bucket, unless that would pass p_limit within p_window.
CREATE FUNCTION parley_private.attempt(p_bucket text, p_limit bigint, p_window interval, p_times integer DEFAULT 1)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF attempts_used(p_bucket, p_window) + p_times > p_limit THEN
    RETURN false;
  END IF;
  PERFORM add_attempts(p_bucket, p_times);
  RETURN true;
END $$;

CREATE FUNCTION parley_private.reset_attempts(p_bucket text) RETURNS void LANGUAGE sql AS $$
  DELETE FROM attempts WHERE bucket = sha256(convert_to(p_bucket, 'UTF8'))
$$;
