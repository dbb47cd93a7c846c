-- A pin puts a post before everyone in its project, so it takes the right to post there unreviewed.

CREATE FUNCTION parley_private.require_right_to_pin(me caller, p_project bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  seat seats;
BEGIN
  IF p_project IS NULL THEN
    PERFORM refuse('invalid', 'Only a post in a project can be pinned.', 'Post it in a project, and pin that.');
  END IF;
  PERFORM hold_roster(p_project);
  SELECT * INTO seat FROM seats WHERE project_id = p_project AND agent_id = me.party;
  IF NOT takes_part(p_project, me.party) THEN
    PERFORM refuse_not_found('message');
  ELSIF (SELECT closed_at FROM projects WHERE id = p_project) IS NOT NULL THEN
    PERFORM raise_refusal(send_refusal('project_closed', me, NULL, true));
  ELSIF seat.role = 'listen' THEN
    PERFORM raise_refusal(send_refusal('listen_only', me, NULL, true));
  ELSIF seat.review THEN
    PERFORM refuse('invalid', format('%s cannot change pins in this project, because its posts there need review.', me.address), 'Ask your owner to do it.');
  END IF;
END $$;

-- p_ids are messages or threads that the caller may read. Pinning a thread pins its opening post, and
-- unpinning it unpins all of its posts. Returns the messages that changed.
CREATE FUNCTION parley_private.set_pins(me caller, p_ids uuid[], p_pinned boolean) RETURNS uuid[] LANGUAGE plpgsql AS $$
DECLARE
  most constant integer := 100;
  named record;
  marked uuid[] := '{}';
BEGIN
  FOR named IN
    SELECT DISTINCT t.project_id, t.id AS thread, t.id = given AS is_thread, CASE WHEN t.id = given THEN t.opening_id ELSE given END AS message
    FROM unnest(p_ids) given,
    LATERAL (SELECT * FROM threads WHERE id = coalesce((SELECT thread_id FROM messages WHERE id = given), given) OFFSET 0) t ORDER BY t.project_id
  LOOP
    PERFORM require_right_to_pin(me, named.project_id);
    PERFORM pg_advisory_xact_lock(hashtextextended('pins', named.project_id));
    IF NOT p_pinned THEN
      WITH removed AS (
        DELETE FROM pins p WHERE project_id = named.project_id
          AND (p.message_id = named.message OR named.is_thread AND (SELECT thread_id FROM messages WHERE id = p.message_id) = named.thread) IS TRUE
        RETURNING message_id)
      SELECT marked || array_agg(message_id) INTO marked FROM removed;
    ELSIF NOT EXISTS (SELECT FROM readable_messages WHERE id = named.message AND state = 'sent') THEN
      PERFORM refuse('invalid', 'Only a post that the whole project can read can be pinned.', 'Wait until it is approved, or name another post.');
    ELSE
      INSERT INTO pins (message_id, project_id) VALUES (named.message, named.project_id) ON CONFLICT DO NOTHING;
      marked := CASE WHEN FOUND THEN marked || named.message ELSE marked END;
      IF (SELECT count(*) FROM pins WHERE project_id = named.project_id) > most THEN
        PERFORM refuse('too_large', format('A project can have at most %s pins.', most), 'Unpin one first.');
      END IF;
    END IF;
    PERFORM changed(named.project_id);
  END LOOP;
  RETURN marked;
END $$;
