-- +goose Up
-- Whether the node was started with --files.
ALTER TABLE nodes ADD has_bucket boolean NOT NULL DEFAULT false;
