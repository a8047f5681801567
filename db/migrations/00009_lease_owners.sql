-- A lease belongs to its holder and to the delegate key, if any, that acted for them.

-- +goose Up

-- NULL stands for a delegate key that was not recorded.
ALTER TABLE leases ADD via text DEFAULT '';
UPDATE leases SET via = NULL WHERE holder NOT IN (SELECT name FROM api_keys);

CREATE INDEX api_keys_name ON api_keys (name, id);

-- +goose Down
DROP INDEX api_keys_name;
ALTER TABLE leases DROP via;
