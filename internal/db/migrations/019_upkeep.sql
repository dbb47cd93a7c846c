-- +goose Up

-- Counts the ledgers that have been written, so that no clock has to say which is newer.
ALTER TABLE installation ADD ledger_generation bigint NOT NULL DEFAULT 1;

-- The parts of the ledger's tables that have changed since it was last written. Rows are only
-- added here, so no change waits for another.
CREATE TABLE ledger_changes (
  table_name text NOT NULL,
  part       bigint NOT NULL
);

-- A part gets a new, random version with each ledger in which it has changed.
CREATE TABLE ledger_parts (
  table_name text NOT NULL,
  part       bigint NOT NULL,
  version    bigint NOT NULL,
  PRIMARY KEY (table_name, part)
);

-- Conversations that went from an account's trash, so that a restore removes them again. The
-- thread's id is hashed, since nothing else may be left of it.
CREATE TABLE cleared_threads (
  account_id  bigint NOT NULL,
  thread_hash bytea NOT NULL,
  cleared_at  timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (account_id, thread_hash)
);
INSERT INTO cleared_threads
SELECT account_id, sha256(uuid_send(thread_id)), max(active_at) FROM participants GROUP BY account_id, thread_id HAVING bool_and(shelf = 'gone');

-- One row: what the database's clock said when a node last looked.
CREATE TABLE clock (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  seen_at  timestamptz NOT NULL DEFAULT now()
);
INSERT INTO clock DEFAULT VALUES;

-- What is wrong with the server now.
CREATE TABLE troubles (
  kind  text PRIMARY KEY,
  cause text NOT NULL, -- for the operator; never users' text
  since timestamptz NOT NULL DEFAULT now()
);
