-- name: ListUnleasedVersions :many
-- The least that confirms what a server has in memory.
SELECT id, version, tag FROM roots
WHERE kind = sqlc.arg(kind)::text::aggregate_kind AND id = ANY (@ids::bigint[]) AND leased_until <= statement_timestamp();

-- name: LoadAggregates :many
-- An aggregate and its live leases, from one snapshot. Every committed version
-- has a revision, so that one row stands for the root and all its children.
-- The document is left out when the caller has this very version in memory.
SELECT wanted.n::bigint AS n, a.version, a.tag,
    coalesce(d.children_at, 0)::bigint AS children_at, coalesce(d.children, '')::text AS children,
    coalesce(d.root, CASE WHEN a.tag <> wanted.tag THEN
        aggregate_document(a.kind, a.id)::text -- a row that was loaded with the triggers off
    END, '')::text AS root,
    coalesce(CASE WHEN a.leased_until > clock_timestamp() THEN (
        SELECT json_agg(l ORDER BY l.expires_at DESC)::text FROM leases l
        WHERE l.resource_id = a.id AND l.kind = a.kind AND l.expires_at > clock_timestamp()
    ) END, '')::text AS leases
FROM (
    SELECT generate_subscripts(@ids::bigint[], 1) AS n, unnest(@ids::bigint[]) AS id,
        unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag
) AS wanted
CROSS JOIN LATERAL (SELECT * FROM roots WHERE roots.kind = sqlc.arg(kind)::text::aggregate_kind AND roots.id = wanted.id LIMIT 1) AS a
LEFT JOIN LATERAL (
    SELECT * FROM documents r
    WHERE (a.version, a.tag) <> (wanted.version, wanted.tag) AND r.id = a.id AND r.kind = a.kind AND r.version = a.version
    LIMIT 1
) AS d ON true;

-- name: MeasureAggregates :one
SELECT coalesce(sum((
    SELECT octet_length(r.root) + octet_length(r.children) FROM documents r
    WHERE r.id = wanted.id AND r.kind = sqlc.arg(kind)::text::aggregate_kind ORDER BY r.version DESC LIMIT 1
)), 0)::bigint
FROM (SELECT unnest(@ids::bigint[]) AS id) AS wanted;

-- name: InsertRevisions :exec
WITH announced AS (
    INSERT INTO outbox (kinds, ids, versions)
    VALUES (sqlc.arg(kinds)::text[]::aggregate_kind[], @ids::bigint[], @versions::bigint[])
    RETURNING entry
)
INSERT INTO revisions (
    entry, slot, kind, id, version, tag, action, modified_by, modified_via, modified_at, paths, root, children, children_at)
SELECT (SELECT entry FROM announced), generate_subscripts(@ids::bigint[], 1),
    unnest(sqlc.arg(kinds)::text[]::aggregate_kind[]), unnest(@ids::bigint[]), unnest(@versions::bigint[]), unnest(@tags::text[]),
    unnest(@actions::text[]), unnest(@actors::text[]), unnest(@vias::text[]), unnest(@times::timestamptz[]),
    unnest(@paths::text[]), unnest(@roots::text[]), unnest(@children::text[]), unnest(@children_at::bigint[]);

-- name: GetDocuments :many
SELECT wanted.n::bigint AS n, r.tag, r.children_at, r.root, r.children::text AS children
FROM (
    SELECT generate_subscripts(@ids::bigint[], 1) AS n, unnest(@kinds::text[]) AS kind,
        unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version
) AS wanted,
LATERAL (
    SELECT tag, children_at, root,
        CASE WHEN @with_children::boolean AND children_at <> @known_children_at::bigint THEN children ELSE '' END AS children
    FROM documents
    WHERE id = wanted.id AND kind = wanted.kind::aggregate_kind AND version = wanted.version LIMIT 1
) AS r;

-- name: ListRevisions :many
-- It stops after the row whose paths reach byte_limit. Measuring them does not read them.
SELECT kind::text, id, version, tag, action, modified_by, modified_via, modified_at, paths
FROM (
    SELECT *, sum(octet_length(paths)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM (
        SELECT r.kind, r.id, r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths FROM revisions r
        WHERE r.id = @id AND r.kind = sqlc.arg(kind)::text::aggregate_kind AND r.version > @above AND r.version < @below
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

-- name: Flush :one
-- Sends the statements that a transaction has queued, by asking for a row.
SELECT true AS flushed;
