-- +goose Up

-- A signature that does not fit the index. It stays in its row if that fits a page, where it is quicker to read.
ALTER TABLE message_keys ADD large_signature bytea;
ALTER TABLE message_keys ALTER large_signature SET STORAGE EXTERNAL;
ALTER TABLE message_keys SET (toast_tuple_target = 8160);

-- Set until a job has replaced every signature of the first version.
ALTER TABLE installation ADD has_old_signatures boolean NOT NULL DEFAULT false;
UPDATE installation SET has_old_signatures = EXISTS (SELECT FROM message_keys);

-- Their format has changed. Searches make them again.
DELETE FROM signature_packs;
