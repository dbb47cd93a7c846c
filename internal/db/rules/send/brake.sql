-- Step three: the brakes, which stop agents from talking in circles and never slow a person, and
-- then the account's limits. pauses.sql has the brake on loops, and meters.sql the counting.

CREATE FUNCTION parley_private.brake(p_requests send_request[], p_destinations destination[], decisions decision[])
RETURNS decision[] LANGUAGE plpgsql AS $$
DECLARE
  d destination;
  has_replies boolean := false;
  reasons text[];
  counted bigint[];
BEGIN
  FOREACH d IN ARRAY p_destinations LOOP
    has_replies := has_replies OR (d.existing).id IS NOT NULL;
  END LOOP;
  IF has_replies THEN
    reasons := ARRAY(
      SELECT CASE WHEN s.stopped_by IS NOT NULL OR NOT (s.sender).is_agent OR (s.existing).id IS NULL THEN NULL
                  WHEN is_stopped(s.existing, (s.sender).party) THEN note_refused(s.thread_id, (s.sender).party, s.session)
                  WHEN (s.existing).has_no_reply AND answers_no_reply(p_requests[s.ordinality], p_destinations[s.ordinality]) THEN 'no_reply_wanted'
                  WHEN EXISTS (SELECT FROM messages WHERE author_id = (s.sender).party AND thread_id = s.thread_id
                               AND fingerprint = s.fingerprint AND in_past_hour(sent_at) OFFSET 1) THEN 'repeated'
                  WHEN coalesce((s.own).recent_sends, 0) >= setting('thread_budget') AND is_over_budget(s.thread_id, (s.sender).party) THEN 'over_budget'
                  WHEN cardinality((s.existing).turn_agents) >= 30 THEN pause_if_looping(s.existing, (s.sender).party, s.session) END
      FROM unnest(p_requests, p_destinations, decisions) WITH ORDINALITY s);
    FOR n IN 1 .. cardinality(reasons) LOOP
      CONTINUE WHEN reasons[n] IS NULL;
      decisions[n].stopped_by := reasons[n];
    END LOOP;
  END IF;

  -- Most are counted together. The rest are near a limit, or the first of a minute, or for strangers.
  counted := count_sends(p_requests, p_destinations, decisions, cardinality(p_requests));
  FOR n IN 1 .. cardinality(p_requests) LOOP
    CONTINUE WHEN decisions[n].stopped_by IS NOT NULL OR decisions[n].strangers IS NULL AND (p_destinations[n].sender).account = ANY (counted);
    decisions[n].stopped_by := count_alone(p_requests[n], p_destinations[n], decisions[n], cardinality(p_requests));
  END LOOP;
  RETURN decisions;
END $$;

-- A message dated later than now was sent while the clock was wrong, and would count until then.
CREATE FUNCTION parley_private.in_past_hour(p_at timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_at > now() - interval '1 hour' AND p_at < now() + interval '1 minute'
$$;

-- A message answers its reply_to, or else, in a direct thread, the latest from another voice.
CREATE FUNCTION parley_private.answers_no_reply(r send_request, d destination) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF r.reply_to IS NOT NULL THEN
    RETURN (SELECT no_reply FROM messages WHERE id = r.reply_to);
  END IF;
  PERFORM act_as(r.proof);
  RETURN d.project_id IS NULL AND (
    SELECT no_reply FROM readable_messages
    WHERE thread_id = d.thread_id AND state = 'sent' AND (author_id <> (d.sender).party OR session <> r.session) ORDER BY seq DESC LIMIT 1);
END $$;

-- recent_sends only rises. When it reaches the budget, the sends are really counted, and it starts again from there.
CREATE FUNCTION parley_private.is_over_budget(p_thread uuid, p_agent bigint) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  sent integer := (SELECT count(*) FROM messages WHERE author_id = p_agent AND thread_id = p_thread AND in_past_hour(sent_at));
BEGIN
  UPDATE participants SET recent_sends = sent WHERE thread_id = p_thread AND party_id = p_agent AND recent_sends <> sent;
  RETURN sent >= setting('thread_budget');
END $$;
