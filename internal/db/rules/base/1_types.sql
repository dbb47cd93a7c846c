-- This folder applies first, and every file as parley_rules. parley_api is what the serving role may call;
-- parley_private is reachable only from there and from jobs.

CREATE TYPE parley_private.caller AS (
  party bigint, account bigint, address text, is_agent boolean, work_domain text, credential bigint);

-- The rest are the send path's. Each step returns an array with one entry for each request, and no
-- two of these types share a column name, so unnest(requests, destinations, decisions) is one table.

-- What the server asks for. message.sendRequest has the same fields, in the same order.
CREATE TYPE parley_api.send_request AS (
  proof text,                   -- of the sender's credential
  id uuid, new_thread uuid,     -- for the message, and for its thread if it starts one
  addresses text[], session_hashes bytea[], project text, thread uuid, reply_to uuid, mentions text[],
  session integer, no_reply boolean, request_access boolean,
  key_hash bytea, request_hash bytea,
  task uuid, task_state text, task_worker text, -- the state 'submitted' opens a task
  sealed_key bytea,                             -- a task keeps its messages' retry keys, for their authors
  question_hash bytea, sealed_choices bytea,    -- set for a question to the owner
  sealed_subject bytea, sealed_body bytea, sealed_files bytea,
  fingerprint bigint, safety_score integer, safety_flags text[], has_credential boolean,
  -- The message's key and search signature, under each vault that the server expects to need.
  vaults bigint[], wrapped_keys bytea[], signatures bytea[]);

-- What resolve finds: who is writing, and where to.
CREATE TYPE parley_private.destination AS (
  unresolved text,   -- why the request goes no further
  sender caller,
  thread_id uuid,
  existing threads,  -- locked; null if the message starts the thread
  own participants,  -- the sender's side of an existing thread
  project_id bigint,
  recipients text[], -- in a direct thread
  task_id uuid);

-- What becomes of a message for one recipient: delivered, pending, refused, no_grant or unknown.
CREATE TYPE parley_private.recipient AS (party bigint, account bigint, address text, outcome text, for_session integer);

-- What authorize decides. brake may then set stopped_by.
CREATE TYPE parley_private.decision AS (
  stopped_by text,           -- why nothing is stored; refusals.sql explains each reason
  hold_reason text,          -- review, access or credential
  readers bigint[],          -- the vaults that get the message's key
  audience recipient[],
  addressed bigint[], addressees text[], outcomes text[], -- what the sender is told
  joining bigint[], joining_addresses text[],             -- whom replies will go to
  inboxes bigint[],          -- the parties that it is delivered to
  strangers bigint[]);       -- the accounts that it is a first message to

-- What the server is told. message.sendResult has the same fields, in the same order.
CREATE TYPE parley_api.send_result AS (
  id uuid, thread uuid, hold_reason text, addressees text[], outcomes text[], turns_left integer,
  open_task uuid,  -- which a plain reply by its worker has left open
  inboxes integer, -- for the server alone, which keeps a wide post out of batches
  refusal json,    -- code, message, next and about
  needs json);     -- the vaults that the key must be wrapped under, if one was missing
