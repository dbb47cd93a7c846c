-- +goose Up

-- A task in a project has no worker until one claims it, and can pass from one to another.
ALTER TABLE tasks
  ALTER worker_id DROP NOT NULL,
  ALTER worker DROP NOT NULL,
  ADD project_id       bigint,
  ADD is_for_all       boolean NOT NULL DEFAULT false, -- open to every speaking seat, and not given to one
  ADD former_worker_id bigint,      -- the agent that it was last taken from
  ADD told_at          timestamptz; -- when its requester was told that it had stalled in this state

-- Whom a step that has not taken effect gives the task to.
ALTER TABLE task_steps ADD worker_id bigint;

DROP INDEX tasks_thread_id_is_open_idx;
CREATE INDEX ON tasks (thread_id, is_open, id);
CREATE INDEX ON tasks (project_id, is_open, changed_at) WHERE project_id IS NOT NULL;
-- The tasks that could yet stall.
CREATE INDEX ON tasks (changed_at)
  WHERE is_open AND (state = 'working' OR state = 'submitted' AND told_at IS NULL OR project_id IS NOT NULL AND worker_id IS NOT NULL);
