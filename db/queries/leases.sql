-- Whoever changes a lease holds the row lock of its aggregate's root.

-- name: GrantLease :one
INSERT INTO leases (kind, resource_id, mode, holder, via, token, "group", ttl_seconds, expires_at)
VALUES (sqlc.arg(kind)::text::aggregate_kind, @resource_id, @mode, @holder, @via::text, @token, @lease_group, @ttl_seconds::integer,
    clock_timestamp() + make_interval(secs => @ttl_seconds::integer))
RETURNING *;

-- name: RenewLease :one
UPDATE leases SET ttl_seconds = @ttl_seconds::integer, expires_at = clock_timestamp() + make_interval(secs => @ttl_seconds::integer)
WHERE id = @id
RETURNING *;

-- name: RecordLeaseEvent :exec
INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor)
SELECT kind, resource_id, l.id, @action::text, mode, holder, holder FROM leases l WHERE l.id = @id;

-- name: EndLeases :exec
WITH ended AS (DELETE FROM leases WHERE id = ANY (@ids::bigint[]) RETURNING *)
INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor)
SELECT kind, resource_id, id, CASE WHEN holder = @actor::text AND coalesce(via, @via::text) = @via::text THEN 'released' ELSE 'broken' END,
    mode, holder, @actor::text
FROM ended ORDER BY id;

-- name: ExpireLeases :exec
WITH ended AS (
    DELETE FROM leases
    WHERE kind = sqlc.arg(kind)::text::aggregate_kind AND resource_id = ANY (@ids::bigint[]) AND expires_at <= clock_timestamp()
    RETURNING *
)
INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor, at)
SELECT kind, resource_id, id, 'expired', mode, holder, holder, expires_at FROM ended ORDER BY id;

-- name: FindLease :one
-- From the audit trail, which also knows the leases that have ended.
SELECT kind::text, resource_id, holder FROM lease_events WHERE lease_id = @id AND action = 'acquired';

-- name: ListExpiredLeases :many
SELECT DISTINCT kind::text, resource_id FROM leases
WHERE expires_at <= statement_timestamp() AND (@resource_id::bigint = 0 OR resource_id = @resource_id)
LIMIT @row_limit::bigint;

-- name: ListLeases :many
SELECT * FROM leases
WHERE id > @above AND id <= @through AND expires_at > statement_timestamp()
  AND (@resource_id::bigint = 0 OR (resource_id = @resource_id AND kind::text = @kind::text))
  AND (@holder::text = '' OR holder = @holder)
  AND (@lease_group::text = '' OR "group" = @lease_group)
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;

-- name: ListLeaseEvents :many
SELECT id, lease_id, action, mode, holder, actor, at FROM lease_events
WHERE resource_id = @resource_id AND kind = sqlc.arg(kind)::text::aggregate_kind AND id > @above AND id <= @through
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;
