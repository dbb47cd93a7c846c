-- The database's clock can be wrong for a while. Nothing may be erased for that, and nothing that it
-- dated may stay stuck once it is corrected.

-- Notes the time, and returns whether it can be trusted to erase by: not for a day after a jump. A
-- server that was off cannot tell that from a jump, so a weekend does not count as one.
CREATE FUNCTION parley_private.look_at_clock() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  before timestamptz;
BEGIN
  SELECT seen_at INTO before FROM clock FOR UPDATE;
  UPDATE clock SET seen_at = now();
  IF now() NOT BETWEEN before - interval '3 days' AND before + interval '3 days' THEN
    PERFORM end_trouble('clock');
    PERFORM raise_trouble('clock', format('it went from %s to %s', date_trunc('second', before), date_trunc('second', now())));
  END IF;
  -- Its card stays until it is dismissed, since the admin should know even afterwards.
  DELETE FROM troubles WHERE kind = 'clock' AND since <= now() - interval '1 day';
  RETURN NOT EXISTS (SELECT FROM troubles WHERE kind = 'clock');
END $$;

-- Brings back the times that were stored while the clock was ahead, however briefly that was.
CREATE FUNCTION parley_private.correct_future_times() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ahead constant timestamptz := now() + interval '5 minutes';
  -- Nothing waits, and no emailed link lasts, for much over an hour.
  far_ahead constant timestamptz := now() + interval '2 hours';
BEGIN
  UPDATE sessions SET last_seen_at = now() WHERE last_seen_at > ahead;
  UPDATE nodes SET expires_at = ahead WHERE expires_at > far_ahead;
  UPDATE trash SET trashed_at = now() WHERE trashed_at > ahead;

  -- What was issued then gets the life that it was meant to have, and a proof from then counts for nothing.
  UPDATE credentials SET expires_at = expires_at - (created_at - now()), created_at = now() WHERE created_at > ahead;
  UPDATE credentials SET proved_at = NULL WHERE proved_at > ahead;
  UPDATE credentials SET last_used_at = now() WHERE last_used_at > ahead;
  UPDATE invites SET expires_at = expires_at - (created_at - now()), created_at = now() WHERE created_at > ahead;
  UPDATE oauth_sign_ins SET rotated_at = now() WHERE rotated_at > ahead;
  DELETE FROM email_links WHERE expires_at > far_ahead;
  DELETE FROM ceremonies WHERE expires_at > far_ahead;

  UPDATE push_devices SET alerted_at = now() WHERE alerted_at > far_ahead;
  UPDATE reminders SET alerted_at = now() WHERE alerted_at > far_ahead;
  UPDATE outbox SET due_at = now() WHERE due_at > far_ahead;
  IF FOUND THEN
    PERFORM changed(0);
  END IF;
END $$;
