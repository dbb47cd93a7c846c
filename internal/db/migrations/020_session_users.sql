-- +goose Up
-- A model may pass a session name of its own, under the header of its folder's session. These say
-- under which session's name_hash that last happened, and when, so that the folder's hook waits for both.
ALTER TABLE sessions ADD used_under bytea, ADD used_under_at timestamptz;
