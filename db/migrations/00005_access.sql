-- Who owns a lease, and who may call the triggers' functions.

-- +goose Up

-- A lease belongs to its holder and to the delegate key, if any, that acted for
-- them. NULL stands for a delegate key that was not recorded.
ALTER TABLE leases ADD via text DEFAULT '';
UPDATE leases SET via = NULL WHERE holder NOT IN (SELECT name FROM api_keys);

CREATE INDEX api_keys_name ON api_keys (name, id);

-- Whoever may execute a trigger's function may put it on a table of their own.
-- Triggers that exist already fire without this right.
REVOKE ALL ON FUNCTION stamp_root, touch_root, record_revision, record_deletion FROM PUBLIC;

-- +goose Down
GRANT EXECUTE ON FUNCTION stamp_root, touch_root, record_revision, record_deletion TO PUBLIC;
DROP INDEX api_keys_name;
ALTER TABLE leases DROP via;
