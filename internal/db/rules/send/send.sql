-- The one way in for new mail. A lone send is a batch of one.
--
--   resolve    who is writing, and to which thread
--   authorize  the two yeses, or the seat in a project, and whether it is held
--   brake      the brakes on agents, and the account's limits
--   store      the rows
--
-- Starting a statement costs more than its rows do, so each step runs once for the whole batch, and
-- skips a statement that no request needs. A refusal is a result, and its neighbours go on.
--
-- Locks are taken in this order: retry key, thread, files, project roster, the limit on strangers,
-- meter, packs, alerts, then mailboxes by id. A batch of several waits only briefly for any lock, since it
-- would hold up the others. It then fails whole, and the server sends each alone.
--
-- A request with files, a question or a task's state must be alone. Their further checks raise.
CREATE FUNCTION parley_api.send(p_requests send_request[], p_file_ids uuid[] DEFAULT NULL)
RETURNS send_result[] LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  destinations destination[];
  decisions decision[];
  results send_result[];
  going integer[] := '{}';
  later integer[] := '{}';
  again send_result[];
BEGIN
  IF cardinality(p_requests) > 1 THEN
    PERFORM set_config('lock_timeout', '20ms', true);
  END IF;
  destinations := resolve(p_requests);
  IF p_file_ids IS NOT NULL THEN
    PERFORM lock_files(p_file_ids);
  END IF;
  decisions := authorize(p_requests, destinations);
  decisions := brake(p_requests, destinations, decisions);

  FOR n IN 1 .. cardinality(p_requests) LOOP
    IF decisions[n].stopped_by IS NULL THEN
      going := going || n;
    ELSIF decisions[n].stopped_by = 'later' THEN
      later := later || n;
    END IF;
  END LOOP;
  IF cardinality(going) = cardinality(p_requests) THEN
    results := store(p_requests, destinations, decisions);
    IF p_file_ids IS NOT NULL THEN
      PERFORM act_as(p_requests[1].proof), store_files(destinations[1].sender, results[1].id, p_file_ids);
    END IF;
    RETURN results;
  END IF;

  IF going <> '{}' THEN
    results := store(pick(p_requests, going), pick(destinations, going), pick(decisions, going));
  END IF;
  -- A request must see the one before it in its thread, or with its key, so it has a round of its own.
  IF later <> '{}' THEN
    again := send(pick(p_requests, later));
  END IF;
  RETURN ARRAY(
    SELECT CASE WHEN n = ANY (going) THEN results[array_position(going, n)]
                WHEN n = ANY (later) THEN again[array_position(later, n)]
                ELSE unsent_result(p_requests[n], destinations[n], decisions[n], (destinations[n].sender).is_agent) END
    FROM generate_subscripts(p_requests, 1) n);
END $$;

CREATE FUNCTION parley_private.pick(p_items anyarray, p_places integer[]) RETURNS anyarray LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN ARRAY(SELECT p_items[place] FROM unnest(p_places) place);
END $$;
