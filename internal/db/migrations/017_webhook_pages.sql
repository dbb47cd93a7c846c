-- +goose Up

-- Where the session's first page of unread mail ended at its last event, if more lay behind it.
ALTER TABLE webhooks ADD page_end bigint;
