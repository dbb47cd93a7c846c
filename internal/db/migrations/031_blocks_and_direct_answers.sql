-- +goose Up

-- A block covers every port of its host.
CREATE INDEX ON peers (regexp_replace(host, ':\d+$', '')) WHERE blocked;

-- Set once the service has answered with no task. Its list of tasks then cannot show that it lacks a message.
ALTER TABLE outside_agents ADD answers_directly boolean NOT NULL DEFAULT false;
