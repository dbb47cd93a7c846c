-- +goose Up
-- The connection that a session was last seen through. For those that exist, it is a guess.
ALTER TABLE sessions ADD credential_id bigint;
UPDATE sessions s SET credential_id = (
  SELECT id FROM credentials WHERE party_id = s.agent_id AND connection_id IS NULL ORDER BY last_used_at DESC NULLS LAST LIMIT 1)
WHERE last_seen_at > now() - interval '10 minutes';
