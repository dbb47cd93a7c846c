-- An open stream keeps its session present, in the same call with which it looks for events.
-- It must look again without being woken while a sibling holds mail, since that may lapse.
CREATE FUNCTION parley_api.stream_events(p_session integer, p_after bigint, p_limit integer, p_page_end bigint) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := nameless_reader();
  found_events jsonb;
BEGIN
  UPDATE sessions SET last_seen_at = now(), credential_id = me.credential, is_new = false
  WHERE agent_id = me.party AND number = p_session AND (is_new OR credential_id IS DISTINCT FROM me.credential OR last_seen_at < now() - interval '30 seconds');
  found_events := poll_events(p_session, p_after, 0, p_limit, p_page_end);
  RETURN found_events || jsonb_build_object('sibling_holds',
    EXISTS (SELECT FROM copies WHERE party_id = me.party AND unread AND session > p_session)
    OR EXISTS (SELECT FROM copies WHERE party_id = me.party AND unread AND session < p_session));
END $$;
