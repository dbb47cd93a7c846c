-- +goose Up

-- A person or an agent on another server has a stand-in here: rows like anyone's, with the host in
-- the address, and no vault. Contacts, grants, rules, blocks and threads name it as they name anyone.
ALTER TABLE accounts
  DROP CONSTRAINT accounts_handle_check,
  ADD CONSTRAINT accounts_handle_check CHECK (handle ~ '^[a-z0-9-]{1,32}(@[][a-z0-9.:-]+)?$'),
  ADD server text GENERATED ALWAYS AS (nullif(split_part(handle, '@', 2), '')) STORED,
  ADD CHECK (NOT is_admin OR handle !~ '@');
CREATE INDEX ON accounts (server) WHERE server IS NOT NULL;
ALTER TABLE parties
  DROP CONSTRAINT parties_address_check,
  ADD CONSTRAINT parties_address_check CHECK (address ~ '^@[a-z0-9-]{1,32}(/[a-z0-9-]{1,32})?(@[][a-z0-9.:-]+)?$');

-- One row: this server as others know it. A node writes its settings here as it starts.
CREATE TABLE own_server (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  key_salt uuid NOT NULL DEFAULT gen_random_uuid(), -- with the key-encryption key, it makes the signing key
  host     text NOT NULL DEFAULT '',
  scheme   text NOT NULL DEFAULT 'https',
  is_open  boolean NOT NULL DEFAULT false,
  networks cidr[] NOT NULL DEFAULT '{}'
);
INSERT INTO own_server DEFAULT VALUES;

-- The admin's decisions.
CREATE TABLE peers (
  host    text PRIMARY KEY,
  scheme  text NOT NULL CHECK (scheme IN ('https', 'http')),
  blocked boolean NOT NULL
);

-- How the exchange with each server is going.
CREATE TABLE peer_links (
  host          text PRIMARY KEY,
  due_at        timestamptz NOT NULL DEFAULT now(), -- the next try, or the end of a node's turn
  sent_at       timestamptz,
  failing_since timestamptz,
  failed_at     timestamptz,
  failure       text,                               -- this server's words, never the peer's
  is_full       boolean NOT NULL DEFAULT false,
  received_at   timestamptz,
  received      bigint NOT NULL DEFAULT 0           -- letters, in the hour of received_at
);

-- The secret by which a node's federation endpoint may make stand-ins, and nothing else.
CREATE TABLE peer_doors (
  hash       bytea PRIMARY KEY,
  renewed_at timestamptz NOT NULL DEFAULT now()
);

-- The outbox for other servers. It holds ids, addresses and fixed words, never content.
CREATE TABLE peer_queue (
  host       text NOT NULL,
  number     bigint GENERATED ALWAYS AS IDENTITY,
  id         uuid NOT NULL, -- the letter's; for a message, the message's
  kind       text NOT NULL,
  thread_id  uuid,
  details    jsonb NOT NULL,
  queued_at  timestamptz NOT NULL DEFAULT now(),
  not_before timestamptz,   -- set when the peer does not have the thread yet
  PRIMARY KEY (host, number)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE INDEX ON peer_queue (host, thread_id) WHERE not_before IS NOT NULL;

-- What became of a message for a recipient on another server. With no row, it is still queued.
CREATE TABLE remote_states (
  message_id uuid NOT NULL REFERENCES messages ON DELETE CASCADE,
  party_id   bigint NOT NULL,
  state      text NOT NULL, -- delivered, waiting, refused or failed
  code       text,
  PRIMARY KEY (message_id, party_id)
);

-- The letters that have come, with the answer that a repeat gets.
CREATE TABLE arrivals (
  host       text NOT NULL,
  id         uuid NOT NULL,
  message_id uuid, -- ids are never taken from a peer
  answer     jsonb NOT NULL,
  at         timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (host, id)
);
CREATE INDEX ON arrivals (message_id) WHERE message_id IS NOT NULL;

-- A thread's name between servers. It outlasts the thread, so that new mail can bring one back.
CREATE TABLE shared_threads (
  thread_id uuid PRIMARY KEY,
  name      text COLLATE "C" NOT NULL UNIQUE, -- the host that started it, a slash, and its id there
  servers   text[] NOT NULL,                  -- those that may add to it
  gone_at   timestamptz
);
