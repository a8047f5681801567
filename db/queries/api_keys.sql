-- name: InsertKey :one
INSERT INTO api_keys (name, role, delegate, token_hash) VALUES (@name, @role, @delegate, @token_hash) RETURNING id;

-- name: FindKeys :many
SELECT id, name, role, delegate, token_hash, of_schema_4,
    (SELECT min(same.id) FROM api_keys same WHERE same.name = api_keys.name)::bigint AS first_id
FROM api_keys
WHERE token_hash = ANY (@hashes::bytea[]) AND revoked_at IS NULL;

-- name: ListKeys :many
SELECT id, name, role, delegate, created_at, revoked_at FROM api_keys ORDER BY id;

-- name: RevokeKeys :many
UPDATE api_keys SET revoked_at = now()
WHERE revoked_at IS NULL AND (id = @id OR name = @name)
RETURNING id;
