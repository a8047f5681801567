-- Whoever changes a lease holds the row lock of its aggregate's root.

-- name: GrantLeases :many
WITH granted AS (
    INSERT INTO leases (kind, resource_id, mode, holder, via, token, "group", ttl_seconds, expires_at)
    SELECT kind, resource_id, mode, holder, via, token, lease_group, ttl, clock_timestamp() + make_interval(secs => ttl)
    FROM (
        SELECT unnest(sqlc.arg(kinds)::text[]::aggregate_kind[]) AS kind, unnest(@ids::bigint[]) AS resource_id,
            unnest(@modes::text[]) AS mode, unnest(@holders::text[]) AS holder, unnest(@vias::text[]) AS via,
            unnest(@tokens::text[]) AS token, unnest(@groups::text[]) AS lease_group, unnest(@ttl_seconds::integer[]) AS ttl
    ) AS wanted
    RETURNING *
), recorded AS (
    INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor)
    SELECT kind, resource_id, id, 'acquired', mode, holder, holder FROM granted
)
SELECT * FROM granted;

-- name: RenewLeases :many
WITH renewed AS (
    UPDATE leases SET ttl_seconds = wanted.ttl, expires_at = clock_timestamp() + make_interval(secs => wanted.ttl)
    FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@ttl_seconds::integer[]) AS ttl) AS wanted
    WHERE leases.id = wanted.id
    RETURNING leases.*
), recorded AS (
    INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor)
    SELECT kind, resource_id, id, 'renewed', mode, holder, holder FROM renewed
)
SELECT * FROM renewed;

-- name: EndLeases :exec
WITH ended AS (
    DELETE FROM leases WHERE id = ANY (@ids::bigint[]) RETURNING *
)
INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor)
SELECT kind, resource_id, id,
    CASE WHEN holder = ender.actor AND coalesce(ended.via, ender.via) = ender.via THEN 'released' ELSE 'broken' END, mode, holder, ender.actor
FROM ended JOIN (SELECT unnest(@ids::bigint[]) AS id, unnest(@actors::text[]) AS actor, unnest(@vias::text[]) AS via) AS ender USING (id)
ORDER BY id;

-- name: ExpireLeases :exec
WITH ended AS (
    DELETE FROM leases
    WHERE kind = sqlc.arg(kind)::text::aggregate_kind AND resource_id = ANY (@ids::bigint[]) AND expires_at <= clock_timestamp()
    RETURNING *
)
INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor, at)
SELECT kind, resource_id, id, 'expired', mode, holder, holder, expires_at FROM ended ORDER BY id;

-- name: FindLeases :many
-- From the audit trail, which also knows the leases that have ended.
SELECT lease_id, kind::text, resource_id, holder FROM lease_events WHERE lease_id = ANY (@ids::bigint[]) AND action = 'acquired';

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
