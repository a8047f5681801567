-- Servers of schema 4 served each aggregate from its last revision, and hid whatever
-- else the tables held. That is served from now on, so it gets a version.

-- +goose Up
SELECT reconcile();

-- +goose Down
