-- A pack tells a search which keys to skip, so it must hold exactly the keys in its range.
--
-- Whoever adds or removes a key then drops the pack over it. A pack is claimed before it is filled,
-- and filled only once every writer that could have missed the claim has ended. No clock is trusted.

CREATE FUNCTION parley_private.covers(p signature_packs, p_vault bigint, p_message uuid) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.vault_id = p_vault AND p.last_id >= p_message AND p.after_id < p_message
$$;

-- The index locks them in the order of their ids.
CREATE FUNCTION parley_private.drop_packs(p_ids bigint[]) RETURNS void LANGUAGE sql AS $$
  DELETE FROM signature_packs WHERE id = ANY (p_ids)
$$;

CREATE FUNCTION parley_private.drop_pack_over_old_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM signature_packs p WHERE covers(p, OLD.vault_id, OLD.message_id);
  RETURN NULL;
END $$;

-- deliver, which alone adds keys, does the same once for all of them.
SET LOCAL ROLE NONE;
CREATE TRIGGER drop_pack AFTER DELETE ON message_keys FOR EACH ROW EXECUTE FUNCTION drop_pack_over_old_key();
SET LOCAL ROLE parley_rules;

-- Claims packs of p_size keys wherever the vault has none. A gap between packs will never grow to
-- that size, so it may have a smaller one. A large signature counts for many.
CREATE FUNCTION parley_private.claim_packs(p_vault bigint, p_size integer) RETURNS SETOF signature_packs
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
  lowest constant uuid := '00000000-0000-0000-0000-000000000000';
  highest constant uuid := 'ffffffff-ffff-ffff-ffff-ffffffffffff';
  after uuid;
  until uuid;
  large_weight constant integer := 32;
  last uuid;
  size bigint;
BEGIN
  DELETE FROM signature_packs WHERE vault_id = p_vault AND slices IS NULL;
  FOR after, until IN
    SELECT lag(last_id, 1, lowest) OVER (ORDER BY last_id), after_id
    FROM (SELECT after_id, last_id FROM signature_packs WHERE vault_id = p_vault UNION ALL SELECT highest, highest) edges
  LOOP
    LOOP
      SELECT message_id, total INTO last, size FROM (
        SELECT message_id, weight, sum(weight) OVER (ORDER BY message_id ROWS UNBOUNDED PRECEDING) AS total
        FROM (SELECT message_id, CASE length(signature) WHEN 1 THEN large_weight ELSE 1 END AS weight FROM message_keys
              WHERE vault_id = p_vault AND message_id > after AND message_id <= until ORDER BY message_id LIMIT p_size) unpacked) summed
      WHERE total - weight < p_size ORDER BY message_id DESC LIMIT 1;
      EXIT WHEN NOT FOUND OR size < CASE until WHEN highest THEN p_size ELSE 1 + p_size / 64 END;
      RETURN QUERY INSERT INTO signature_packs (vault_id, after_id, last_id) VALUES (p_vault, after, last) RETURNING *;
      after := last;
    END LOOP;
  END LOOP;
END $$;
