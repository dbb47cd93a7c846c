-- +goose Up

-- A file is stored once, in chunks, and never changes. Its name and key are sealed in each message
-- that it is attached to, and before that in its upload.
CREATE TABLE files (
  id             uuid PRIMARY KEY,
  size           bigint NOT NULL DEFAULT 0,  -- what counts towards a quota
  chunks         integer NOT NULL DEFAULT 0, -- counted before each is written, so that none can be forgotten
  in_bucket      boolean NOT NULL,           -- the chunks that file_chunks lacks are in the S3 store
  remove_at      timestamptz,                -- set once nothing refers to it
  sealed_for     uuid,                       -- for a file that is sealed whole, in one chunk: its first message
  sealed_details bytea                       -- its digest, and what was found in it
);
CREATE INDEX ON files (remove_at) WHERE remove_at IS NOT NULL;

-- A file that has not been sent yet.
CREATE TABLE uploads (
  file_id     uuid PRIMARY KEY,
  party_id    bigint NOT NULL,
  account_id  bigint NOT NULL,
  lapses_at   timestamptz NOT NULL,
  sealed_file bytea -- name, type, size and key; null until the last byte is stored
);
CREATE INDEX ON uploads (account_id, lapses_at);

-- The attachments that exist keep their bytes where they are, as files of one chunk.
ALTER TABLE attachments RENAME TO file_chunks;
ALTER TABLE file_chunks RENAME id TO file_id;
ALTER TABLE file_chunks DROP CONSTRAINT attachments_pkey, ADD number integer NOT NULL DEFAULT 0, ADD PRIMARY KEY (file_id, number);
DROP INDEX attachments_message_id_idx;

CREATE TABLE attachments (
  file_id    uuid NOT NULL,
  message_id uuid NOT NULL,
  account_id bigint NOT NULL, -- the message's author's, which pays for the file once however often it sends it
  PRIMARY KEY (file_id, message_id)
);
CREATE INDEX ON attachments (message_id);

INSERT INTO attachments SELECT file_id, message_id, author_account FROM file_chunks JOIN messages ON id = message_id;
INSERT INTO files (id, size, chunks, in_bucket, sealed_for) SELECT file_id, octet_length(sealed), 1, false, message_id FROM file_chunks;
ALTER TABLE file_chunks DROP message_id CASCADE; -- with its row policy, which is made again

-- A restore picks a new folder, so that two databases never remove each other's chunks.
ALTER TABLE installation ADD bucket_folder uuid NOT NULL DEFAULT gen_random_uuid();
