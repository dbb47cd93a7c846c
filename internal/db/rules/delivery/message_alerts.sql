-- Telling a person of a message that was meant for them.

CREATE FUNCTION parley_private.has_muted(p_account bigint, p_thread uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (SELECT muted FROM thread_views WHERE account_id = p_account AND thread_id = p_thread) IS TRUE
$$;

CREATE FUNCTION parley_private.takes_notices(p_account bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM push_devices WHERE account_id = p_account OFFSET 0)
      OR EXISTS (SELECT FROM notice_services WHERE account_id = p_account OFFSET 0)
      OR (SELECT wants_reminders AND sealed_email IS NOT NULL FROM accounts WHERE id = p_account)
$$;

-- A post is meant for those whom it mentions or answers, and for the requester of its task. It may
-- also reach others, because they have posted in its thread.
CREATE FUNCTION parley_private.is_meant_for(person recipient, p_project bigint, p_mentions text[], p_reply_to uuid, p_task uuid)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN p_project IS NULL OR person.address = ANY (p_mentions) OR mentions_everyone(p_project, p_mentions)
      OR person.party = (SELECT author_id FROM messages WHERE id = p_reply_to)
      OR person.party = (SELECT requester_id FROM tasks WHERE id = p_task);
END $$;

-- Alerts the people whom these messages were meant for, and the owners in whose requests they wait.
-- A question has a card instead, and a person has just read what they accept or approve.
CREATE FUNCTION parley_private.alert_recipients(p_sends send_state[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  alerted record;
BEGIN
  FOR alerted IN
    SELECT r.account, s.id, r.outcome FROM unnest(p_sends) s, unnest(s.audience) r
    WHERE s.hold_reason IS NULL AND s.act <> 'accept' AND CASE
      WHEN r.outcome = 'pending' THEN true
      WHEN r.outcome <> 'delivered' OR r.party <> r.account OR r.party = s.party OR s.question_hash IS NOT NULL
           OR s.act = 'approve' AND r.account = s.account THEN false
      ELSE is_meant_for(r, s.project_id, s.mentions, s.reply_to, s.task_id) END
    ORDER BY r.account
  LOOP
    IF alerted.outcome = 'delivered' THEN
      INSERT INTO message_alerts (account_id, message_id) SELECT alerted.account, id FROM messages
      WHERE id = alerted.id AND takes_notices(alerted.account) AND NOT has_muted(alerted.account, thread_id);
      CONTINUE WHEN NOT FOUND;
    END IF;
    PERFORM alert_owner(alerted.account);
  END LOOP;
END $$;

-- Forgets the messages that a person has since read, filed or muted.
CREATE FUNCTION parley_private.settle_message_alerts(p_account bigint) RETURNS void LANGUAGE sql AS $$
  DELETE FROM message_alerts WHERE account_id = p_account AND message_id = ANY (ARRAY(
    SELECT message_id FROM message_alerts a WHERE account_id = p_account AND NOT EXISTS (
      SELECT FROM copies WHERE message_id = a.message_id AND party_id = p_account AND NOT outgoing
      AND (unread AND folder = 'inbox' AND is_kept(delivered_at) AND NOT has_muted(p_account, thread_id)) IS TRUE OFFSET 0)
    ORDER BY message_id FOR UPDATE))
$$;

CREATE FUNCTION parley_api.set_muted(p_thread uuid, p_muted boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  PERFORM lock_thread(p_thread), changed(me.account);
  INSERT INTO thread_views (account_id, thread_id, seen_seq, muted) VALUES (me.account, p_thread, 0, p_muted IS TRUE)
  ON CONFLICT (account_id, thread_id) DO UPDATE SET muted = excluded.muted;
END $$;
