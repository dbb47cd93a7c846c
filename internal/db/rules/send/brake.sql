-- Step three: the brakes, which stop agents from talking in circles and never slow a person, and
-- then the account's limits. pauses.sql has the brake on loops, and meters.sql the counting.

CREATE FUNCTION parley_private.brake(INOUT sends send_state[]) LANGUAGE plpgsql AS $$
DECLARE
  has_replies boolean;
  reasons text[];
  counted bigint[];
BEGIN
  FOR n IN 1 .. cardinality(sends) LOOP
    has_replies := has_replies OR NOT sends[n].is_new;
  END LOOP;
  IF has_replies THEN
    reasons := ARRAY(
      SELECT CASE WHEN stopped_by IS NOT NULL OR is_new OR NOT is_agent THEN NULL
                  WHEN is_stopped(existing, party) THEN note_refused(s)
                  WHEN (existing).has_no_reply AND answers_no_reply(s) THEN 'no_reply_wanted'
                  WHEN EXISTS (SELECT FROM messages WHERE author_id = party AND thread_id = s.thread_id
                               AND fingerprint = s.fingerprint AND in_past_hour(sent_at) OFFSET 1) THEN 'repeated'
                  WHEN coalesce((own).recent_sends, 0) >= setting('thread_budget') AND is_over_budget(s) THEN 'over_budget'
                  WHEN cardinality((existing).turn_agents) >= 30 THEN pause_if_looping(s) END
      FROM unnest(sends) s);
    FOR n IN 1 .. cardinality(sends) LOOP
      CONTINUE WHEN reasons[n] IS NULL;
      sends[n].stopped_by := reasons[n];
    END LOOP;
  END IF;
  -- Most are counted together. The rest are near a limit, or the first of a minute, or for strangers.
  counted := count_sends(sends, cardinality(sends));
  FOR n IN 1 .. cardinality(sends) LOOP
    CONTINUE WHEN sends[n].stopped_by IS NOT NULL OR sends[n].strangers IS NULL AND sends[n].account = ANY (counted);
    sends[n].stopped_by := count_alone(sends[n], cardinality(sends));
  END LOOP;
END $$;

-- A message dated later than now was sent while the clock was wrong, and would count until then.
CREATE FUNCTION parley_private.in_past_hour(p_at timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_at > now() - interval '1 hour' AND p_at < now() + interval '1 minute'
$$;

-- A message answers its reply_to, or else, in a direct thread, the latest from another voice.
CREATE FUNCTION parley_private.answers_no_reply(s send_state) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF s.reply_to IS NOT NULL THEN
    RETURN (SELECT no_reply FROM messages WHERE id = s.reply_to);
  END IF;
  PERFORM act_as(s.proof);
  RETURN s.project_id IS NULL AND (
    SELECT no_reply FROM readable_messages
    WHERE thread_id = s.thread_id AND state = 'sent' AND (author_id <> s.party OR session <> s.session) ORDER BY seq DESC LIMIT 1);
END $$;

-- recent_sends only rises. When it reaches the budget, the sends are really counted, and it starts again from there.
CREATE FUNCTION parley_private.is_over_budget(s send_state) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  sent integer := (SELECT count(*) FROM messages WHERE author_id = s.party AND thread_id = s.thread_id AND in_past_hour(sent_at));
BEGIN
  UPDATE participants SET recent_sends = sent WHERE thread_id = s.thread_id AND party_id = s.party AND recent_sends <> sent;
  RETURN sent >= setting('thread_budget');
END $$;
