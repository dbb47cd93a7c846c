-- +goose Up

ALTER TABLE parties ADD kind text GENERATED ALWAYS AS (CASE WHEN id = account_id THEN 'person' ELSE 'agent' END) STORED;

-- A person's messages are counted by the minute as their agents' are, and text counts towards a quota.
ALTER TABLE meters
  ADD person_this_minute     integer NOT NULL DEFAULT 0,
  ADD person_earlier_total   integer NOT NULL DEFAULT 0,
  ADD person_earlier_minutes integer[] NOT NULL DEFAULT '{}',
  ADD text_bytes             bigint NOT NULL DEFAULT 0;
UPDATE meters SET text_bytes = sent.bytes
FROM (SELECT author_account, sum(octet_length(sealed_body) + coalesce(octet_length(sealed_subject), 0)) AS bytes
      FROM messages GROUP BY author_account) sent
WHERE account_id = author_account;

-- The voices that a pause has refused, which are woken when it is lifted.
ALTER TABLE threads
  ADD refused_agents   bigint[],
  ADD refused_sessions integer[];

ALTER TABLE copies
  ADD wake        text,    -- why it wakes its agent, or null if it does not
  ADD wake_except integer, -- the session that wrote it, when an agent writes to itself
  ADD returns     integer NOT NULL DEFAULT 0; -- how often it has come back to the inbox with news
UPDATE copies c SET (wake, wake_except, returns) = (
  SELECT CASE WHEN k.last_step > 0 THEN 'task'
              WHEN m.author_id = c.party_id AND (m.approved_at IS NOT NULL OR m.state = 'rejected') THEN 'review'
              WHEN NOT m.no_reply THEN 'message' END,
         CASE WHEN m.author_id = c.party_id AND m.approved_at IS NULL AND m.state = 'sent' AND coalesce(k.last_step, 0) = 0 THEN m.session END,
         coalesce(k.last_step, 0)
  FROM messages m LEFT JOIN tasks k ON k.id = m.id WHERE m.id = c.message_id)
WHERE unread AND EXISTS (SELECT FROM messages WHERE id = c.message_id);
