-- This folder applies first, and every file as parley_rules. parley_api is what the serving role may call;
-- parley_private is reachable only from there and from jobs.

CREATE TYPE parley_private.caller AS (
  party bigint, account bigint, address text, is_agent boolean, work_domain text, credential bigint);

-- A sender writing to one address, with what the rules need to know of the thread. A new one has no id yet.
CREATE TYPE parley_private.approach AS (
  s caller, address text, thread uuid, members bigint[], approached_by bigint[], heard_from bigint[]);

-- What becomes of a message for one recipient.
CREATE TYPE parley_private.verdict AS (
  party bigint, account bigint, address text,
  outcome text,          -- delivered, pending, refused or no_grant
  review boolean,        -- a grant in Review mode covers it
  is_stranger boolean,
  session integer);      -- the recipient's session, when the sender names one

CREATE TYPE parley_api.draft AS (
  id uuid, new_thread uuid,
  addresses text[], session_hashes bytea[], project text, thread uuid, reply_to uuid,
  session integer, no_reply boolean, request_access boolean, mentions text[],
  key_hash bytea, request_hash bytea,
  task uuid, task_state text, task_worker text, -- 'submitted' opens a task
  sealed_key bytea);                            -- a task keeps its messages' retry keys, for their authors

CREATE TYPE parley_api.content AS (
  subject bytea, body bytea, files bytea, fingerprint bigint,
  safety_score integer, safety_flags text[], has_credential boolean);

-- A message's key and search signature under each vault that the server expects to need.
CREATE TYPE parley_api.key_set AS (vaults bigint[], wrapped bytea[], signatures bytea[]);

-- A send with the proof of its sender's credential.
CREATE TYPE parley_api.parcel AS (proof text, d draft, c content, k key_set);

-- Where a draft is going: its thread, locked, and the sender's row in it. A retry has its first result instead.
CREATE TYPE parley_private.heading AS (me caller, t threads, own participants, approaches approach[], first_result json);

-- The last of a run of positions that has been set aside for each of some parties or accounts.
CREATE TYPE parley_private.reserved AS (holders bigint[], lasts bigint[]);

-- A copy is worked out for one message at a time, and stored for many at once.
CREATE TYPE parley_private.new_copy AS (
  message_id uuid, thread_id uuid, party_id bigint, account_id bigint, folder text,
  late_seq bigint, session integer, wakes boolean,
  author_id bigint, author_account bigint); -- set if it is a delivery

-- A send that has been decided: its answer, and the rows that it has yet to add.
CREATE TYPE parley_private.sending AS (
  answer json, thread_id uuid, new_thread threads, message messages, keys message_keys[], authorship participants, copies new_copy[]);
