-- Storing a file. Each chunk is a transaction of its own, so a slow client holds no connection.

-- An upload that stops for this long, as when its server is killed, is given up.
CREATE FUNCTION parley_private.upload_patience() RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT interval '10 minutes'
$$;

-- p_size is what the client says that it will send. It sets nothing aside: bytes count as they arrive.
CREATE FUNCTION parley_api.begin_upload(p_size bigint, p_in_bucket boolean) RETURNS uuid
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  most constant integer := 1000;
  me caller := caller();
  file uuid := gen_random_uuid();
BEGIN
  PERFORM drop_uploads(ARRAY(SELECT file_id FROM uploads WHERE account_id = me.account AND lapses_at <= now()), true);
  IF (SELECT count(*) FROM uploads WHERE account_id = me.account) >= most THEN
    PERFORM refuse('too_large', format('This account has %s uploads that it has not sent, which is the limit.', most),
      'Send or delete some. The others go after a day.');
  END IF;
  PERFORM require_file_room(me, p_size);
  INSERT INTO files (id, in_bucket) VALUES (file, p_in_bucket);
  INSERT INTO uploads (file_id, party_id, account_id, lapses_at) VALUES (file, me.party, me.account, now() + upload_patience());
  RETURN file;
END $$;

-- Gives an unfinished upload of the caller's more time, and locks it.
CREATE FUNCTION parley_private.continue_upload(me caller, p_file uuid, p_time interval) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM files WHERE id = (SELECT file_id FROM uploads WHERE file_id = p_file AND party_id = me.party) FOR NO KEY UPDATE;
  UPDATE uploads SET lapses_at = now() + p_time WHERE file_id = p_file AND party_id = me.party AND sealed_file IS NULL AND lapses_at > now();
  IF NOT FOUND THEN
    PERFORM refuse('not_found', 'This upload stopped for too long, or was deleted.', 'Upload the file again.');
  END IF;
END $$;

-- Adds the next chunk, which holds p_size bytes of the file. For a file in the bucket p_sealed is
-- null, and the server writes the chunk there afterwards.
CREATE FUNCTION parley_api.add_chunk(p_file uuid, p_size integer, p_sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
  next integer;
BEGIN
  PERFORM continue_upload(me, p_file, upload_patience());
  UPDATE files SET chunks = chunks + 1, size = size + p_size WHERE id = p_file RETURNING chunks - 1 INTO next;
  IF p_sealed IS NOT NULL THEN
    INSERT INTO file_chunks (file_id, number, sealed) VALUES (p_file, next, p_sealed);
    -- Nothing is acknowledged before finish_upload, whose commit puts this one on disk too.
    PERFORM set_config('synchronous_commit', 'off', true);
  END IF;
  PERFORM charge_for_files(me, p_size); -- last, because the account's sends wait for its meter
END $$;

CREATE FUNCTION parley_api.finish_upload(p_file uuid, p_chunks integer, p_sealed_file bytea, p_sealed_details bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM continue_upload(caller(), p_file, interval '24 hours');
  UPDATE files SET sealed_details = p_sealed_details WHERE id = p_file AND chunks = p_chunks;
  IF NOT FOUND THEN -- the database crashed meanwhile
    PERFORM refuse('unavailable', 'Part of this upload was lost.', 'Upload the file again.');
  END IF;
  UPDATE uploads SET sealed_file = p_sealed_file WHERE file_id = p_file;
END $$;

-- Deletes those of these files that are the caller's unsent uploads, and returns how many those were.
CREATE FUNCTION parley_api.discard_uploads(p_files uuid[], p_settled boolean) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := caller();
BEGIN
  RETURN drop_uploads(ARRAY(SELECT file_id FROM uploads WHERE file_id = ANY (p_files) AND (party_id = me.party) IS TRUE), p_settled);
END $$;
