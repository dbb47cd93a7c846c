-- +goose Up

-- The search signatures of all a vault's keys above after_id and up to last_id, as a search.Pack.
-- They are only a copy, so any row may be dropped. One without slices is still being made.
CREATE TABLE signature_packs (
  id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  vault_id bigint NOT NULL,
  after_id uuid NOT NULL,
  last_id  uuid NOT NULL,
  run_ends bytea,
  heights  bytea,
  slices   bytea
);
ALTER TABLE signature_packs ALTER slices SET STORAGE EXTERNAL; -- so that a part can be read alone
CREATE INDEX ON signature_packs (vault_id, last_id, after_id);
