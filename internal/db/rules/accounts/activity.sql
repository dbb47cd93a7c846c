-- Adds a line to an owner's log and refreshes their open pages.
CREATE FUNCTION parley_private.record(
  p_account bigint, p_kind text, p_subject text DEFAULT NULL, p_object text DEFAULT NULL, p_detail text DEFAULT NULL,
  p_thread uuid DEFAULT NULL, p_is_news boolean DEFAULT false)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO activity (account_id, kind, subject, object, detail, thread_id, is_news)
  VALUES (p_account, p_kind, p_subject, p_object, p_detail, p_thread, p_is_news);
  PERFORM changed(p_account);
END $$;

CREATE FUNCTION parley_api.dismiss_news(p_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  UPDATE activity SET is_news = false WHERE account_id = me.account AND id = p_id;
  PERFORM changed(me.account);
END $$;
