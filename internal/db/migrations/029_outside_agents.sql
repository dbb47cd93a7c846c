-- +goose Up

-- Set when an agent is made, and never changed.
ALTER TABLE parties ADD is_outside boolean NOT NULL DEFAULT false;
ALTER TABLE messages ADD by_outside boolean NOT NULL DEFAULT false;

-- The A2A service behind an outside agent, and how the last call to it went.
CREATE TABLE outside_agents (
  agent_id      bigint PRIMARY KEY REFERENCES parties ON DELETE CASCADE,
  account_id    bigint NOT NULL,
  credential_id bigint NOT NULL, -- the connection under which Parley reads and writes for it
  sealed        bytea NOT NULL,  -- its URL and credential
  position      bigint NOT NULL DEFAULT 0, -- in the inbox: all mail up to here has a row in outside_threads
  called_at     timestamptz,
  reached_at    timestamptz,
  problem       text -- in Parley's own words
);

-- An outside agent's side of a thread. It is a target in the outbox, so its calls go in order.
CREATE TABLE outside_threads (
  id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  agent_id  bigint NOT NULL REFERENCES parties ON DELETE CASCADE,
  thread_id uuid NOT NULL REFERENCES threads ON DELETE CASCADE,
  is_parked boolean NOT NULL DEFAULT false, -- until its agent's connection counts again
  retry_at  timestamptz,                    -- after a call that failed
  sealed    bytea,                          -- the service's ids, and answers that are still to be sent
  UNIQUE (thread_id, agent_id)
);
CREATE INDEX ON outside_threads (agent_id, is_parked);
