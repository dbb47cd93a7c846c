-- +goose Up
-- The version of the rules that are installed. A binary with older ones refuses the database.
ALTER TABLE installation ADD rules_version integer NOT NULL DEFAULT 0;
