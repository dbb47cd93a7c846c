-- Places in an inbox. Each inbox hands them out under its row's lock, so they commit in order.

-- Sets aside a run of positions in each inbox, and returns the parties that have webhooks.
-- The index locks the rows in the order of their ids.
CREATE FUNCTION parley_private.reserve_positions(p_parties bigint[], p_places integer) RETURNS bigint[] LANGUAGE plpgsql STRICT AS $$
DECLARE
  hooked bigint[];
BEGIN
  WITH reserved AS (UPDATE mailboxes SET position = last_of_run(position, false, p_places) WHERE party_id = ANY (p_parties) RETURNING party_id, has_webhook)
  SELECT array_agg(party_id) INTO hooked FROM reserved WHERE has_webhook;
  RETURN hooked;
END $$;

CREATE FUNCTION parley_private.next_position(p_party bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  PERFORM nudge_webhooks(agent) FROM unnest(reserve_positions(ARRAY[p_party], 1)) agent;
  RETURN (SELECT position FROM mailboxes WHERE party_id = p_party);
END $$;
