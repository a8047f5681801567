-- name: InsertRevisions :exec
WITH announced AS (
    INSERT INTO outbox (kinds, ids, versions, reached_at)
    VALUES (sqlc.arg(kinds)::text[]::aggregate_kind[], @ids::bigint[], @versions::bigint[], @latest::timestamptz)
    RETURNING entry
)
INSERT INTO revisions (entry, slot, kind, id, version, tag, action, modified_by, modified_via, modified_at, paths, format, root)
SELECT (SELECT entry FROM announced), generate_subscripts(@ids::bigint[], 1),
    unnest(sqlc.arg(kinds)::text[]::aggregate_kind[]), unnest(@ids::bigint[]), unnest(@versions::bigint[]), unnest(@tags::text[]),
    unnest(@actions::text[]), unnest(@actors::text[]), unnest(@vias::text[]), unnest(@times::timestamptz[]),
    unnest(@paths::text[]), unnest(@formats::smallint[]), unnest(@bodies::text[]);

-- name: ListRevisionBodies :many
-- The revisions up to last, from the last whole one at or before first, or else from the first whole one.
SELECT version, tag, modified_by, modified_via, modified_at, format, body, erased, (CASE WHEN @with_paths::boolean THEN coalesce(paths, '') ELSE '' END)::text AS paths
FROM revision_bodies b
WHERE b.id = @id AND b.kind = sqlc.arg(kind)::text::aggregate_kind AND b.version <= @last::bigint AND b.version >= coalesce((
    SELECT whole.version FROM revisions whole
    WHERE whole.id = @id AND whole.kind = sqlc.arg(kind)::text::aggregate_kind AND whole.version <= @first::bigint AND whole.format = 1
    ORDER BY whole.version DESC LIMIT 1
), (
    SELECT whole.version FROM revisions whole WHERE whole.id = @id AND whole.kind = sqlc.arg(kind)::text::aggregate_kind AND whole.format = 1
    ORDER BY whole.version LIMIT 1))
ORDER BY b.version;

-- name: RewriteRevisions :exec
UPDATE revisions
SET format = new.format, root = new.body, children = '', children_at = 0, paths = new.paths, erased = new.erased
FROM (
    SELECT unnest(@versions::bigint[]) AS version, unnest(@formats::smallint[]) AS format, unnest(@bodies::text[]) AS body,
        unnest(@paths::text[]) AS paths, unnest(@erased::boolean[]) AS erased
) AS new
WHERE revisions.id = @id AND revisions.kind = sqlc.arg(kind)::text::aggregate_kind AND revisions.version = new.version;

-- name: GetLastVersion :one
SELECT last_version(sqlc.arg(kind)::text::aggregate_kind, @id::bigint)::bigint;

-- name: ListRevisions :many
-- It stops after the row whose paths reach byte_limit. Measuring them does not read them.
SELECT kind::text, id, version, tag, action, modified_by, modified_via, modified_at, paths
FROM (
    SELECT *, sum(octet_length(paths)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM (
        SELECT r.kind, r.id, r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths FROM revisions r
        WHERE r.id = @id AND r.kind = sqlc.arg(kind)::text::aggregate_kind AND r.version > @above AND r.version <= @through
        ORDER BY CASE WHEN @descending::boolean THEN r.version END DESC, r.version
        LIMIT @row_limit::bigint
    ) AS page
) AS measured
WHERE coalesce(bytes_before, 0) < @byte_limit::bigint;

-- name: ListUndescribedRevisions :many
SELECT kind::text, id, version, tag, action, modified_by, modified_via, modified_at, paths
FROM revisions WHERE paths IS NULL ORDER BY id, kind, version LIMIT @row_limit::bigint;

-- name: DescribeRevision :exec
UPDATE revisions SET paths = @paths::text
WHERE id = @id AND kind = sqlc.arg(kind)::text::aggregate_kind AND version = @version AND paths IS NULL;
