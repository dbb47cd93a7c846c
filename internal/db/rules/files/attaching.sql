-- Attaches locked files to a new message. Each must be the sender's own upload, or come with a
-- message that the sender may read: the row policy on files says which.
CREATE FUNCTION parley_private.store_files(sender caller, p_message uuid, p_files uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT count(*) FROM readable_files WHERE id = ANY (p_files)) <> cardinality(p_files) THEN
    PERFORM refuse_not_found('attachment');
  END IF;
  PERFORM charge_for_files(sender, (SELECT coalesce(sum(size), 0)::bigint FROM files WHERE id = ANY (p_files) AND NOT pays_for(sender.account, id)));
  INSERT INTO attachments (file_id, message_id, account_id) SELECT file, p_message, sender.account FROM unnest(p_files) file;
  -- From here the file's key is only in its messages, and goes with them.
  DELETE FROM uploads WHERE file_id = ANY (p_files);
END $$;
