-- For someone who is here only to talk, and will make no agent.
CREATE FUNCTION parley_api.hide_checklist() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  UPDATE accounts SET hides_checklist = true WHERE id = me.account;
  PERFORM changed(me.account);
END $$;
