-- +goose Up

-- A person's copy is now unread until they read it, in whatever folder. Before, filing a thread
-- cleared copies.unread, and what was then read in it showed only in thread_views.
UPDATE copies c SET read_at = now()
FROM thread_views v, messages m
WHERE c.party_id = c.account_id AND NOT c.outgoing AND c.read_at IS NULL AND c.folder IN ('inbox', 'archive', 'trash')
  AND v.account_id = c.account_id AND v.thread_id = c.thread_id AND m.id = c.message_id AND m.seq <= v.seen_seq
  AND m.author_id <> c.party_id; -- their own comes back as news of a task, and no row counted it

UPDATE copies SET unread = read_at IS NULL
WHERE party_id = account_id AND NOT outgoing AND folder IN ('inbox', 'archive', 'trash') AND unread <> (read_at IS NULL);
