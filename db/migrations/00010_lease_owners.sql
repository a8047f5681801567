-- A lease belongs to its holder and to the delegate key, if any, that acted for them.
-- A receipt belongs to the name of an API key, and so outlasts the key's rotation.

-- +goose Up

-- NULL stands for a delegate key that was not recorded.
ALTER TABLE leases ADD via text DEFAULT '';
UPDATE leases SET via = NULL WHERE holder NOT IN (SELECT name FROM api_keys);

CREATE INDEX api_keys_name ON api_keys (name, id);

-- The keys that exist now may have receipts under their own ids.
ALTER TABLE api_keys ADD of_schema_4 boolean NOT NULL DEFAULT true;
ALTER TABLE api_keys ALTER of_schema_4 SET DEFAULT false;

-- +goose Down
ALTER TABLE api_keys DROP of_schema_4;
DROP INDEX api_keys_name;
ALTER TABLE leases DROP via;
