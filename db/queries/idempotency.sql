-- name: FindReceipts :many
SELECT scope, fingerprint, receipt FROM idempotency_keys WHERE scope = ANY (@scopes::bytea[]);

-- name: InsertReceipts :exec
-- A concurrent repeat fails here on the primary key, and takes its write with it.
INSERT INTO idempotency_keys (scope, fingerprint, receipt)
SELECT unnest(@scopes::bytea[]), unnest(@fingerprints::bytea[]), unnest(@receipts::text[]);

-- name: PruneReceipts :many
DELETE FROM idempotency_keys WHERE scope IN (
    SELECT k.scope FROM idempotency_keys k WHERE k.created_at < now() - interval '24 hours'
    LIMIT @row_limit::bigint FOR UPDATE SKIP LOCKED)
RETURNING true AS pruned;
