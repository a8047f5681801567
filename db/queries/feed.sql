-- name: LockFeed :exec
SELECT pg_advisory_xact_lock(hashtextextended('orderlock/feed', 0));

-- name: SequenceOutbox :exec
-- Gives the entries that are committed now the next positions. One whose
-- transaction is still open is simply not seen yet, and gets a later position,
-- so a reader that follows positions can never pass it by. An aggregate's next
-- entry is drawn only after its last has committed, which keeps version order.
WITH moved AS (
    DELETE FROM outbox WHERE entry = ANY (ARRAY(SELECT entry FROM outbox ORDER BY entry LIMIT @row_limit::bigint)) RETURNING *
)
INSERT INTO feed (position, entry, kinds, ids, versions, reached_at)
SELECT (SELECT coalesce(max(position), 0) FROM feed) + row_number() OVER (ORDER BY entry), entry, kinds, ids, versions,
    greatest((SELECT max(f.reached_at) FROM feed f), max(moved.reached_at) OVER (ORDER BY entry))
FROM moved;

-- name: GetFeedEntry :one
-- The last entry at or before a position.
SELECT position, tag, cardinality(ids)::bigint AS slot FROM feed WHERE position <= @position ORDER BY position DESC LIMIT 1;

-- name: GetFeedPlaceBefore :one
-- The place just before the first change that was made at or after a time.
SELECT f.position, f.tag, (late.slot - 1)::bigint AS slot
FROM feed f, LATERAL (
    SELECT min(e.slot) AS slot
    FROM (SELECT generate_subscripts(f.ids, 1) AS slot, unnest(f.kinds) AS kind, unnest(f.ids) AS id, unnest(f.versions) AS version) AS e
    WHERE (SELECT r.modified_at FROM revisions r WHERE r.id = e.id AND r.kind = e.kind AND r.version = e.version) >= @since::timestamptz
) AS late
WHERE f.reached_at >= @since::timestamptz AND f.position + 0 <= @head::bigint AND late.slot IS NOT NULL
ORDER BY f.reached_at, f.position LIMIT 1;

-- name: ListChangedIDs :many
SELECT unnest(ids)::bigint FROM feed WHERE position > @above AND position <= @head;

-- name: ListChanges :many
-- It stops after the row whose paths reach byte_limit, as ListRevisions does.
SELECT position, feed_tag, slot::bigint AS slot, kind::text, id, version, tag, action, modified_by, modified_via, modified_at, paths
FROM (
    SELECT c.position, c.feed_tag, c.slot, r.kind, r.id, r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths,
        sum(octet_length(r.paths)) OVER (ORDER BY c.position, c.slot ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM (
        SELECT f.position, f.tag AS feed_tag, e.slot, e.kind, e.id, e.version
        FROM feed f, LATERAL (
            SELECT generate_subscripts(f.ids, 1) AS slot, unnest(f.kinds) AS kind, unnest(f.ids) AS id, unnest(f.versions) AS version
        ) AS e
        WHERE f.position >= @position::bigint AND f.position <= @head::bigint AND (f.position > @position::bigint OR e.slot > @slot::bigint)
        ORDER BY f.position, e.slot
        LIMIT @row_limit::bigint
    ) AS c,
    LATERAL (SELECT * FROM revisions WHERE revisions.id = c.id AND revisions.kind = c.kind AND revisions.version = c.version LIMIT 1) AS r
) AS measured
WHERE coalesce(bytes_before, 0) < @byte_limit::bigint
ORDER BY position, slot;

-- name: ListAggregateChanges :many
-- From one aggregate's own history, so the cost does not grow with others' changes.
SELECT position, feed_tag, slot::bigint AS slot, kind::text, id, version, tag, action, modified_by, modified_via, modified_at, paths
FROM (
    SELECT f.position, f.tag AS feed_tag, r.slot, r.kind, r.id, r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths,
        sum(octet_length(r.paths)) OVER (ORDER BY r.version ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM revisions r, LATERAL (SELECT position, tag FROM feed WHERE feed.entry = r.entry LIMIT 1) AS f
    WHERE r.id = @id AND r.kind = sqlc.arg(kind)::text::aggregate_kind AND f.position <= @head::bigint
      AND r.version > coalesce((
        SELECT seen.version FROM revisions seen
        WHERE seen.id = @id AND seen.kind = sqlc.arg(kind)::text::aggregate_kind
          AND ((SELECT position FROM feed WHERE feed.entry = seen.entry), seen.slot) <= (@position::bigint, @slot::bigint)
        ORDER BY seen.version DESC LIMIT 1), 0)
    ORDER BY r.version
    LIMIT @row_limit::bigint
) AS measured
WHERE coalesce(bytes_before, 0) < @byte_limit::bigint
ORDER BY version;

-- name: GetFeedLag :one
-- The age, in seconds, of the oldest committed change that is not in the feed yet.
SELECT coalesce(extract(epoch FROM clock_timestamp() - (
    SELECT r.modified_at FROM revisions r, (SELECT * FROM outbox ORDER BY entry LIMIT 1) o
    WHERE r.id = o.ids[1] AND r.kind = o.kinds[1] AND r.version = o.versions[1]
)), 0)::float8;
