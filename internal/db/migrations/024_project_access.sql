-- +goose Up

-- A grant may name a project's members. It goes with its owner's membership.
ALTER TABLE grants
  DROP target CASCADE,
  DROP CONSTRAINT grants_kind_check,
  ADD project_id bigint,
  ADD FOREIGN KEY (project_id, account_id) REFERENCES project_members ON DELETE CASCADE,
  ADD CONSTRAINT grants_kind_check CHECK (kind IN ('person', 'company', 'replies', 'thread', 'project')),
  ADD CHECK ((kind = 'project') = (project_id IS NOT NULL));
-- An agent's project grants sort together, so one look in the index finds them all.
ALTER TABLE grants
  ADD target text COLLATE "C" GENERATED ALWAYS AS (coalesce(person_id::text, thread_id::text, 'project-' || project_id::text, kind)) STORED,
  ADD PRIMARY KEY (agent_id, target);
CREATE INDEX ON grants (project_id, account_id) WHERE project_id IS NOT NULL;

-- A member's rule for the agents of a project's other members.
CREATE TABLE project_rules (
  account_id bigint NOT NULL,
  project_id bigint NOT NULL,
  mode       text NOT NULL CHECK (mode IN ('always', 'ask', 'never')),
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (account_id, project_id),
  FOREIGN KEY (project_id, account_id) REFERENCES project_members ON DELETE CASCADE
);

-- Set with an account's first such rule, so that mail to the others does not look for one.
ALTER TABLE accounts ADD uses_project_rules boolean NOT NULL DEFAULT false;
