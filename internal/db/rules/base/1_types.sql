-- This folder applies first, and every file as parley_rules. parley_api is what the serving role may call;
-- parley_private is reachable only from there and from jobs.

CREATE TYPE parley_private.caller AS (
  party bigint, account bigint, address text, is_agent boolean, work_domain text, credential bigint, is_outside boolean);

-- What the server asks send for. message.sendRequest has the same fields, in the same order.
CREATE TYPE parley_api.send_request AS (
  proof text,               -- of the sender's credential
  id uuid, new_thread uuid, -- for the message, and for its thread if it starts one
  addresses text[], session_hashes bytea[], project text, thread uuid, reply_to uuid, mentions text[],
  session integer, no_reply boolean, request_access boolean, key_hash bytea, request_hash bytea,
  task uuid, task_state text, task_worker text, -- the state 'submitted' opens a task
  sealed_key bytea,                             -- a task keeps its messages' retry keys, for their authors
  question_hash bytea, sealed_choices bytea,    -- set for a question to the owner
  sealed_subject bytea, sealed_body bytea, sealed_files bytea, file_ids uuid[],
  fingerprint bigint, safety_score integer, safety_flags text[], has_credential boolean,
  -- The message's key and search signature, under each vault that the server expects to need.
  vaults bigint[], wrapped_keys bytea[], signatures bytea[]);

-- What becomes of a message for one recipient: delivered, pending, refused, no_grant or unknown.
CREATE TYPE parley_private.recipient AS (party bigint, account bigint, address text, outcome text, for_session integer);

-- What resolve finds: who is writing, and where to.
CREATE TYPE parley_private.destination AS (
  stopped_by text,  -- why nothing is stored; refusals.sql explains each reason, and any later step may give one
  act text,         -- send; approve, when the author has a copy already; or accept, when only some get it, late
  sender caller, is_new boolean, thread_id uuid,
  existing threads, -- locked; null if the thread is new
  own participants, -- the sender's side of it
  project_id bigint, recipients text[], task_id uuid);

-- What authorize decides.
CREATE TYPE parley_private.decision AS (
  audience recipient[],
  addressed bigint[], outcomes text[],        -- with recipients, what the sender is told, which may also be queued or held
  joining bigint[], joining_addresses text[], -- whom replies will go to
  inboxes bigint[],   -- the parties that it is delivered to
  reached bigint[],   -- the accounts, or the project, that may read it
  readers bigint[],   -- those of them that have a vault here
  strangers bigint[], -- the accounts that it is a first message to
  review boolean, hold_reason text); -- review, access or credential

-- All of that in one row, with the send's place in its batch. Only the view's row type is used.
CREATE VIEW parley_private.send_state AS
  SELECT (NULL::send_request).*, (NULL::destination).*, 0::bigint AS place, (NULL::caller).*, (NULL::decision).*;

-- What the server is told. message.sendResult has the same fields, in the same order.
CREATE TYPE parley_api.send_result AS (
  id uuid, thread uuid, hold_reason text, recipients text[], outcomes text[], turns_left integer,
  open_task uuid,  -- which a plain reply by its worker has left open
  inboxes integer, -- for the server alone, which keeps a wide post out of batches
  refusal json,    -- code, message, next and about
  needs json);     -- the vaults that the key must be wrapped under, if one was missing
