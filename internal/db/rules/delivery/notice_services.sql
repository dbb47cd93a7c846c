-- A person's Slack-compatible webhook and ntfy topic. alerts.sql decides what they are told, and when.

-- Replaces the caller's service of one kind, or with null removes it. It will hear only of what is still to come.
CREATE FUNCTION parley_api.set_notice_service(p_kind text, p_sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  IF (p_kind IN ('slack', 'ntfy')) IS NOT TRUE THEN
    PERFORM refuse_not_found('service');
  END IF;
  PERFORM FROM mailboxes WHERE party_id = me.party FOR NO KEY UPDATE;
  DELETE FROM notice_services WHERE account_id = me.account AND kind = p_kind;
  IF p_sealed IS NOT NULL THEN
    INSERT INTO notice_services (account_id, kind, sealed, told)
    VALUES (me.account, p_kind, p_sealed, ARRAY(SELECT mark FROM awaiting(me.account)));
    PERFORM record(me.account, 'notices_started', p_detail => p_kind);
  ELSIF FOUND THEN
    PERFORM record(me.account, 'notices_stopped', p_detail => p_kind);
  END IF;
END $$;

-- However often the button is pressed, tests go out five seconds apart.
CREATE FUNCTION parley_api.test_notice_service(p_kind text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  service notice_services;
BEGIN
  UPDATE notice_services SET testing = true WHERE account_id = me.account AND kind = p_kind RETURNING * INTO service;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('service');
  END IF;
  PERFORM nudge('service_test', service.id, greatest(now(), service.tried_at + interval '5 seconds')), changed(me.account);
END $$;
