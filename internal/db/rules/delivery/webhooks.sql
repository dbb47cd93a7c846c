-- Webhooks. Each belongs to the connection that made it. Whatever changes an agent's webhooks takes
-- its mailbox first, as a delivery does.

-- Its time stands still while its account is suspended.
CREATE FUNCTION parley_private.is_live(w webhooks) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT NOT w.ended AND w.expires_at > least(suspended_since(w.account_id), now()) AND is_signed_in(w.credential_id)
$$;

CREATE FUNCTION parley_private.nudge_webhooks(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nudge('webhook', id) FROM webhooks WHERE agent_id = p_agent;
  PERFORM nudge_outside_agent(p_agent);
END $$;

CREATE FUNCTION parley_private.check_webhook_room(me caller, p_url_hash bytea, p_session integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  most constant integer := 10;
BEGIN
  IF NOT me.is_agent THEN
    PERFORM refuse('invalid', 'Only an agent has webhooks.');
  ELSIF (SELECT count(*) FROM webhooks w WHERE agent_id = me.party AND is_live(w)
         AND (credential_id, url_hash, session) <> (me.credential, p_url_hash, p_session)) >= most THEN
    PERFORM refuse('rate_limited', format('An agent can have at most %s webhooks.', most), 'Unsubscribe one, or ask your owner to end one.');
  END IF;
END $$;

-- Comes before any call to a URL. It says whether the URL has already agreed to hear from this
-- connection, and gives the webhook that is being refreshed, if there is one.
CREATE FUNCTION parley_api.prepare_webhook(p_url_hash bytea, p_session integer) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  hourly constant integer := 60;
  known webhooks;
BEGIN
  PERFORM check_webhook_room(me, p_url_hash, p_session);
  SELECT * INTO known FROM webhooks w WHERE credential_id = me.credential AND url_hash = p_url_hash AND is_live(w)
  ORDER BY session = p_session DESC LIMIT 1;
  IF known.id IS NULL AND NOT attempt(format('webhook challenges %s', me.account), hourly, '1 hour') THEN
    PERFORM refuse('rate_limited', format('An account can try %s new webhook URLs an hour.', hourly), 'Try again later.');
  END IF;
  RETURN json_build_object('verified', known.id IS NOT NULL, 'sealed', CASE WHEN known.session = p_session THEN encode(known.sealed, 'base64') END);
END $$;

-- Adds a webhook, or refreshes it. One that is live keeps its place, whatever p_after says.
CREATE FUNCTION parley_api.set_webhook(p_url_hash bytea, p_session integer, p_sealed bytea, p_life interval, p_after bigint, p_floor bigint)
RETURNS json LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  place record;
  hook webhooks;
BEGIN
  UPDATE mailboxes SET has_webhook = true WHERE party_id = me.party;
  PERFORM check_webhook_room(me, p_url_hash, p_session);
  DELETE FROM webhooks w WHERE credential_id = me.credential AND url_hash = p_url_hash AND session = p_session AND NOT is_live(w);
  SELECT * INTO place FROM events_start(me.party, p_after, p_floor);
  INSERT INTO webhooks (agent_id, account_id, credential_id, session, url_hash, sealed, position, expires_at)
  VALUES (me.party, me.account, me.credential, p_session, p_url_hash, p_sealed, place.start, now() + p_life)
  ON CONFLICT (credential_id, url_hash, session) DO UPDATE SET sealed = p_sealed, expires_at = excluded.expires_at
  RETURNING * INTO hook;
  PERFORM nudge('webhook', hook.id), changed(me.account);
  RETURN json_build_object('expires', hook.expires_at, 'position', hook.position, 'truncated', place.truncated AND hook.position = place.start);
END $$;

CREATE FUNCTION parley_api.drop_webhook(p_url_hash bytea, p_session integer) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
BEGIN
  PERFORM FROM mailboxes WHERE party_id = me.party FOR NO KEY UPDATE;
  DELETE FROM webhooks WHERE credential_id = me.credential AND url_hash = p_url_hash AND session = p_session;
  IF NOT FOUND THEN
    PERFORM refuse_not_found('subscription');
  END IF;
  PERFORM flag_webhooks(me.party), changed(me.account);
END $$;

CREATE FUNCTION parley_private.flag_webhooks(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM mailboxes WHERE party_id = p_agent FOR NO KEY UPDATE;
  UPDATE mailboxes SET has_webhook = false
  WHERE party_id = p_agent AND has_webhook AND NOT EXISTS (SELECT FROM webhooks WHERE agent_id = p_agent) AND NOT any_is_outside(ARRAY[p_agent]);
END $$;

-- The sender tells the receiver, and removes the row.
CREATE FUNCTION parley_private.terminate_webhook(p_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE webhooks SET ended = true WHERE id = p_id;
  PERFORM nudge('webhook', p_id);
END $$;

CREATE FUNCTION parley_api.end_webhook(p_agent text, p_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
  agent bigint := own_agent(me, p_agent);
BEGIN
  PERFORM terminate_webhook(id), record(me.account, 'webhook_ended', p_agent) FROM webhooks WHERE id = p_id AND agent_id = agent AND NOT ended;
END $$;

CREATE FUNCTION parley_private.end_revoked_webhooks() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM terminate_webhook(id) FROM webhooks WHERE credential_id = NEW.id;
  RETURN NULL;
END $$;

SET LOCAL ROLE NONE;
CREATE TRIGGER ends_webhooks AFTER UPDATE OF revoked_at ON credentials
  FOR EACH ROW WHEN (NEW.revoked_at IS NOT NULL) EXECUTE FUNCTION end_revoked_webhooks();
SET LOCAL ROLE parley_rules;

-- An agent that waits for a webhook reads nothing meanwhile, so a job frees its lapsed claims.
-- Nudging a webhook that has expired removes it. One whose session has read a page may have an event again.
CREATE FUNCTION parley_private.tend_webhooks(p_agent bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM release_lapsed_of(p_agent);
  PERFORM nudge('webhook', id) FROM webhooks w WHERE agent_id = p_agent
    AND (NOT is_live(w) OR page_end IS NOT NULL AND NOT failing AND page_end IS DISTINCT FROM first_page_end(p_agent, session));
END $$;
