-- Search signatures, which core/search makes and tests. The last byte of each is its version.

-- Only the version of a signature that is too large for the index stays there.
CREATE FUNCTION parley_private.move_large_signature() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.large_signature := NEW.signature;
  NEW.signature := substring(NEW.signature FROM length(NEW.signature));
  RETURN NEW;
END $$;

SET LOCAL ROLE NONE;
CREATE TRIGGER move_large_signature BEFORE INSERT OR UPDATE OF signature ON message_keys
  FOR EACH ROW WHEN (length(NEW.signature) > 2049) EXECUTE FUNCTION move_large_signature();
SET LOCAL ROLE parley_rules;

-- Replaces each signature that is still p_old's. It waits for no lock, so it cannot deadlock with the purge:
-- it skips a key that is locked or has changed, and then returns false.
CREATE FUNCTION parley_private.replace_signatures(p_vault bigint, p_messages uuid[], p_old bytea[], p_new bytea[]) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off AS $$
DECLARE
  replaced integer;
BEGIN
  UPDATE message_keys k SET signature = wanted.signature
  FROM (SELECT u.id, u.signature FROM unnest(p_messages, p_old, p_new) u(id, old, signature),
        LATERAL (SELECT FROM message_keys WHERE vault_id = p_vault AND message_id = u.id AND signature = u.old FOR UPDATE SKIP LOCKED) free) wanted
  WHERE k.vault_id = p_vault AND k.message_id = wanted.id;
  GET DIAGNOSTICS replaced = ROW_COUNT;
  -- A pack never rules out an old signature, so one that stays is only slower. Whoever has locked it is dropping it.
  PERFORM drop_packs(ARRAY(
    SELECT id FROM signature_packs WHERE id = ANY (ARRAY(
      SELECT pack.id FROM unnest(p_messages) message, LATERAL (SELECT id FROM signature_packs p WHERE covers(p, p_vault, message) OFFSET 0) pack))
    FOR UPDATE SKIP LOCKED));
  RETURN replaced = coalesce(cardinality(p_messages), 0);
END $$;
