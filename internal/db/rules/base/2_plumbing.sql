-- Ends the transaction with an error that is meant for the caller.
CREATE FUNCTION parley_private.refuse(p_code text, p_message text, p_next text DEFAULT 'Correct it and try again.')
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  RAISE USING ERRCODE = 'PA000', MESSAGE = p_message, DETAIL = p_code, HINT = p_next;
END $$;

-- Something hidden and something that does not exist give this one answer.
CREATE FUNCTION parley_private.refuse_not_found(p_what text) RETURNS void LANGUAGE sql AS $$
  SELECT refuse('not_found', format('There is no such %s.', p_what), 'Check the name or id.')
$$;

-- Notes the parties, accounts or projects whose waiters the server wakes after the commit.
-- NOTIFY would do the same, but it makes commits queue behind one lock. Busy callers assign its
-- result, since PERFORM starts a whole query.
CREATE FUNCTION parley_private.changed(VARIADIC p_ids bigint[]) RETURNS text LANGUAGE sql AS $$
  SELECT set_config('parley.changed',
    concat(current_setting('parley.changed', true), ' ', array_to_string(p_ids, ' ')), true)
$$;

CREATE FUNCTION parley_private.setting(p_name text) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT current_setting('parley.' || p_name)::bigint
$$;

CREATE FUNCTION parley_private.random_id() RETURNS bigint LANGUAGE sql AS $$
  SELECT ('x' || encode(substr(sha256(uuid_send(gen_random_uuid())), 1, 8), 'hex'))::bit(64)::bigint
         & 9223372036854775807
$$;

-- Positions follow the clock where they can, so a cursor tells nothing about volume and a range
-- of positions is a range of time. They rise even if the clock steps back.
CREATE FUNCTION parley_private.position_after(p_last bigint) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT greatest(p_last + 1, (date_part('epoch', now()) * 1e6)::bigint)
$$;

-- The last of the next p_places positions. Those of sent mail are odd and those of received mail
-- even, so none tie in a folder that holds both.
CREATE FUNCTION parley_private.last_of_run(p_last bigint, p_outgoing boolean, p_places integer) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN p_outgoing THEN position_after(p_last) | 1 ELSE (position_after(p_last) + 1) & -2 END + 2 * (p_places - 1)
$$;

CREATE FUNCTION parley_private.including(p_set bigint[], p_item bigint) RETURNS bigint[] LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_item = ANY (p_set) THEN p_set ELSE p_set || p_item END
$$;

-- The set with each new item added at its end, in their order.
CREATE FUNCTION parley_private.including_all(p_set anyarray, p_items anyarray) RETURNS anyarray LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN NOT p_items <@ p_set THEN with_new_items(p_set, p_items) ELSE p_set END
$$;

CREATE FUNCTION parley_private.with_new_items(p_set anyarray, p_items anyarray) RETURNS anyarray LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN p_set || ARRAY(SELECT item FROM unnest(p_items) item WHERE item <> ALL (p_set));
END $$;

-- How long mail is kept: 180 days, in hours so that no time zone is looked up for each row.
CREATE FUNCTION parley_api.retention() RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT interval '4320 hours'
$$;
