-- +goose Up

ALTER TABLE projects ADD closed_at timestamptz;

-- What a project used to be called. The name leads to it, and no other project can take it.
CREATE TABLE former_names (
  name       text COLLATE "C" PRIMARY KEY,
  project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE
);
CREATE INDEX ON former_names (project_id);

-- An invite outlives its maker. Its label is sealed under their key, and does not.
ALTER TABLE invites
  ADD sealed_label bytea,
  DROP CONSTRAINT invites_made_by_fkey,
  ADD FOREIGN KEY (made_by) REFERENCES accounts ON DELETE SET NULL;
CREATE INDEX ON invites (project_id) WHERE project_id IS NOT NULL;
