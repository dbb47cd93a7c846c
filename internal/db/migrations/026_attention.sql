-- +goose Up

CREATE TABLE pins (
  message_id uuid PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
  project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE
);
CREATE INDEX ON pins (project_id, message_id);

-- The messages that were meant for a person, until they have been read.
CREATE TABLE message_alerts (
  account_id bigint NOT NULL REFERENCES accounts ON DELETE CASCADE,
  message_id uuid NOT NULL REFERENCES messages ON DELETE CASCADE,
  at         timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (account_id, message_id)
);
CREATE INDEX ON message_alerts (message_id);

-- The person wants no notice of this thread's messages.
ALTER TABLE thread_views ADD muted boolean NOT NULL DEFAULT false;

-- An outside service at which a person wants their notices.
CREATE TABLE notice_services (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  account_id bigint NOT NULL REFERENCES accounts ON DELETE CASCADE,
  kind       text NOT NULL CHECK (kind IN ('slack', 'ntfy')),
  sealed     bytea NOT NULL,    -- its URL and token
  told       bigint[] NOT NULL, -- as in push_devices
  alerted_at timestamptz,
  testing    boolean NOT NULL DEFAULT false, -- a test is on its way
  tried_at   timestamptz,       -- the last notice or test
  failure    text,              -- why that did not arrive, in the server's own words
  UNIQUE (account_id, kind)
);
