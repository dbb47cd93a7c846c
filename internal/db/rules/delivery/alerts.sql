-- Telling an owner, by Web Push, Slack, ntfy and email, that something needs them. A new card or message only
-- nudges the senders. They look at what waits when they run, so a burst is one notice, and what is decided or read is none.

-- The newest 100 cards of each kind in an owner's queue, by their ids on the page. A mark tells a
-- card from an earlier one with the same id.
CREATE FUNCTION parley_private.cards_of(p_account bigint) RETURNS TABLE (card text, at timestamptz, mark bigint) LANGUAGE sql STABLE AS $$
  SELECT card, at, hashtextextended(card, (date_part('epoch', at) * 1e6)::bigint) FROM (
    (SELECT 'review-' || message_id, (SELECT sent_at FROM messages WHERE id = message_id) FROM review_queue
     WHERE account_id = p_account ORDER BY message_id DESC LIMIT 100)
    UNION ALL (SELECT 'request-' || c.message_id, to_timestamp(min(c.position) / 1e6) FROM parties p, LATERAL (
                 SELECT message_id, position FROM copies WHERE party_id = p.id AND folder = 'requests' AND NOT unread ORDER BY position DESC LIMIT 100) c
               WHERE p.account_id = p_account GROUP BY c.message_id ORDER BY 2 DESC LIMIT 100)
    UNION ALL (SELECT CASE WHEN project_id IS NULL THEN 'contact-request-' ELSE 'newcomer-' END || (SELECT handle FROM accounts WHERE id = from_id), created_at
               FROM contact_requests WHERE to_id = p_account
               AND NOT EXISTS (SELECT FROM blocks WHERE account_id = p_account AND other_id = from_id) ORDER BY 2 DESC LIMIT 100)
    UNION ALL (SELECT 'invitation-' || (SELECT replace(name, '/', '_') COLLATE "default" FROM projects WHERE id = project_id), invited_at
               FROM project_members WHERE account_id = p_account AND joined_at IS NULL
               AND NOT EXISTS (SELECT FROM blocks WHERE account_id = p_account AND other_id = invited_by) ORDER BY 2 DESC LIMIT 100)
    UNION ALL (SELECT 'question-' || message_id, (SELECT sent_at FROM messages WHERE id = message_id) FROM questions q
               WHERE account_id = p_account AND is_unanswered(q) ORDER BY message_id DESC LIMIT 100)
    UNION ALL (SELECT 'pause-' || thread_id, at FROM pauses WHERE account_id = p_account ORDER BY 2 DESC LIMIT 100)
    UNION ALL (SELECT 'news-' || id, at FROM activity WHERE account_id = p_account AND is_news ORDER BY 2 DESC LIMIT 100)) cards(card, at)
$$;

-- All that a notice counts: the cards, and the newest 100 messages that were meant for the person.
CREATE FUNCTION parley_private.awaiting(p_account bigint) RETURNS TABLE (path text, is_card boolean, at timestamptz, mark bigint) LANGUAGE sql STABLE AS $$
  SELECT '/#' || card, true, at, mark FROM cards_of(p_account)
  UNION ALL (SELECT '/messages/' || message_id, false, at, hashtextextended(message_id::text, 0) FROM message_alerts
             WHERE account_id = p_account ORDER BY message_id DESC LIMIT 100)
$$;

-- The earliest that a card made at p_made may be told of, by a channel last used at p_alerted.
CREATE FUNCTION parley_private.alert_due(p_kind text, p_made timestamptz, p_alerted timestamptz) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT CASE p_kind WHEN 'reminder' THEN greatest(p_made + interval '15 minutes', p_alerted + interval '1 hour')
                     ELSE greatest(p_made, p_alerted + interval '1 minute') END
$$;

-- Call it with now() when email is turned on, for the cards that wait already.
CREATE FUNCTION parley_private.remind_owner(p_account bigint, p_due timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nudge('reminder', id, p_due) FROM accounts WHERE id = p_account AND wants_reminders AND sealed_email IS NOT NULL;
END $$;

-- The pause before a push lets a burst finish, and lets an owner who is watching decide first.
CREATE FUNCTION parley_private.alert_owner(p_account bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nudge(kind, target, alert_due(kind, now() + interval '5 seconds', alerted_at))
  FROM (SELECT 'push', credential_id, alerted_at FROM push_devices WHERE account_id = p_account
        UNION ALL SELECT 'service', id, alerted_at FROM notice_services WHERE account_id = p_account ORDER BY 1, 2) channels(kind, target, alerted_at);
  PERFORM remind_owner(p_account, alert_due('reminder', now(), NULL));
END $$;

-- What a channel has to say now: how many cards and messages wait, and the path of the oldest that it has not told of.
-- It is null if there is none such, or if it is too soon, in which case the sender will run again.
CREATE FUNCTION parley_private.due_alert(p_kind text, p_target bigint, p_account bigint, p_told bigint[], p_alerted timestamptz)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  queue record;
BEGIN
  PERFORM settle_message_alerts(p_account);
  SELECT count(*) FILTER (WHERE is_card) AS cards, count(*) FILTER (WHERE NOT is_card) AS messages, array_agg(mark) AS marks,
         min(at) FILTER (WHERE is_new) AS since, (array_agg(path ORDER BY at) FILTER (WHERE is_new))[1] AS path
  INTO queue FROM (SELECT *, (mark = ANY (p_told)) IS NOT TRUE AS is_new FROM awaiting(p_account)) waiting;
  IF queue.path IS NULL THEN
    RETURN NULL;
  ELSIF alert_due(p_kind, queue.since, p_alerted) > clock_timestamp() THEN
    PERFORM nudge(p_kind, p_target, alert_due(p_kind, queue.since, p_alerted));
    RETURN NULL;
  END IF;
  RETURN to_json(queue);
END $$;

CREATE FUNCTION parley_private.alert_of_card() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM alert_owner((to_jsonb(NEW) ->> TG_ARGV[0])::bigint);
  RETURN NULL;
END $$;

-- Requests have no trigger, which every send would pay for. deliver() calls alert_recipients for them.
SET LOCAL ROLE NONE;
CREATE TRIGGER alerts AFTER INSERT ON review_queue FOR EACH ROW EXECUTE FUNCTION alert_of_card('account_id');
CREATE TRIGGER alerts AFTER INSERT ON questions FOR EACH ROW EXECUTE FUNCTION alert_of_card('account_id');
CREATE TRIGGER alerts AFTER INSERT ON pauses FOR EACH ROW EXECUTE FUNCTION alert_of_card('account_id');
CREATE TRIGGER alerts AFTER INSERT ON contact_requests FOR EACH ROW EXECUTE FUNCTION alert_of_card('to_id');
CREATE TRIGGER alerts AFTER INSERT ON project_members FOR EACH ROW WHEN (NEW.joined_at IS NULL) EXECUTE FUNCTION alert_of_card('account_id');
CREATE TRIGGER alerts AFTER INSERT ON activity FOR EACH ROW WHEN (NEW.is_news) EXECUTE FUNCTION alert_of_card('account_id');
SET LOCAL ROLE parley_rules;

-- Turns push on for the calling browser, or with null off. It will hear only of what is still to come.
CREATE FUNCTION parley_api.set_push_device(p_sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  most constant integer := 20;
BEGIN
  PERFORM FROM mailboxes WHERE party_id = me.party FOR NO KEY UPDATE;
  DELETE FROM push_devices WHERE account_id = me.account AND (credential_id = me.credential OR NOT still_counts(credential_id));
  PERFORM changed(me.account);
  IF p_sealed IS NULL THEN
    RETURN;
  ELSIF (SELECT count(*) FROM push_devices WHERE account_id = me.account) >= most THEN
    PERFORM refuse('rate_limited', format('Push can be on for at most %s devices.', most), 'Turn it off on one, or end that browser''s session.');
  END IF;
  INSERT INTO push_devices (credential_id, account_id, sealed, told)
  VALUES (me.credential, me.account, p_sealed, ARRAY(SELECT mark FROM awaiting(me.account)));
END $$;

CREATE FUNCTION parley_api.set_reminders(p_wanted boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  UPDATE accounts SET wants_reminders = p_wanted IS TRUE WHERE id = me.account;
  PERFORM remind_owner(me.account, now()), changed(me.account);
END $$;
