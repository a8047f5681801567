-- Searching orders; internal/orders/search.go says how these fit together. Each query
-- is written so that only one index can serve it, and so needs no statistics.
--
-- Those that are called ListOrdersBy give the next ids that one filter may match. They compare
-- and sort by the whole key of their index, which keeps the planner off the primary key.

-- name: ListOrders :many
SELECT id, version, placed_at::timestamptz AS placed_at FROM orders
WHERE id > @above AND id < @below
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;

-- name: ListOrdersAsPlaced :many
SELECT id, version, placed_at::timestamptz AS placed_at FROM orders
WHERE (orders.placed_at, id) > (@above_time::timestamptz, @above::bigint) AND (orders.placed_at, id) < (@below_time::timestamptz, @below::bigint)
ORDER BY CASE WHEN @descending::boolean THEN orders.placed_at END DESC, CASE WHEN @descending::boolean THEN id END DESC, orders.placed_at, id
LIMIT @row_limit::bigint;

-- name: ListOrdersByStatus :many
SELECT found.id FROM (SELECT unnest(@wanted::text[]) AS status) AS wanted, LATERAL (
    SELECT o.id FROM orders o
    WHERE (o.status, o.id) > (wanted.status, @above::bigint) AND (o.status, o.id) < (wanted.status, @below::bigint)
    ORDER BY CASE WHEN @descending::boolean THEN o.status END DESC, CASE WHEN @descending::boolean THEN o.id END DESC, o.status, o.id
    LIMIT @row_limit::bigint
) AS found;

-- name: ListOrdersByPaymentStatus :many
-- An order whose totals are stale may have any status.
SELECT found.order_id FROM (SELECT unnest(@wanted::text[]) AS status) AS wanted, LATERAL (
    SELECT t.order_id FROM order_totals t
    WHERE (t.payment_status, t.order_id) > (wanted.status, @above::bigint) AND (t.payment_status, t.order_id) < (wanted.status, @below::bigint)
    ORDER BY CASE WHEN @descending::boolean THEN t.payment_status END DESC, CASE WHEN @descending::boolean THEN t.order_id END DESC,
        t.payment_status, t.order_id
    LIMIT @row_limit::bigint
) AS found
UNION ALL (
    SELECT s.order_id FROM stale_totals s WHERE s.order_id > @above::bigint AND s.order_id < @below::bigint GROUP BY s.order_id
    ORDER BY CASE WHEN @descending::boolean THEN s.order_id END DESC, s.order_id
    LIMIT @row_limit::bigint
);

-- name: ListOrdersByCustomer :many
SELECT id FROM orders
WHERE customer_id IS NOT NULL AND (customer_id, id) > (@wanted::bigint, @above::bigint) AND (customer_id, id) < (@wanted::bigint, @below::bigint)
ORDER BY CASE WHEN @descending::boolean THEN customer_id END DESC, CASE WHEN @descending::boolean THEN id END DESC, customer_id, id
LIMIT @row_limit::bigint;

-- name: ListOrdersBySKU :many
-- An order comes once for each such line.
SELECT order_id FROM order_lines
WHERE length(sku) <= 200 AND (tidy(sku), order_id) > (@wanted::text, @above::bigint) AND (tidy(sku), order_id) < (@wanted::text, @below::bigint)
ORDER BY CASE WHEN @descending::boolean THEN tidy(sku) END DESC, CASE WHEN @descending::boolean THEN order_id END DESC,
    tidy(sku), order_id
LIMIT @row_limit::bigint;

-- name: ListOrdersByTime :many
-- It steps through the blocks of ids that are in use, and asks each for those placed, or else modified, in the range.
SELECT found.id::bigint
FROM (SELECT order_blocks AS number FROM order_blocks(CASE WHEN @descending::boolean THEN @below::bigint ELSE @above::bigint END, @descending::boolean)) AS blocks,
LATERAL (
    SELECT inside.id FROM (
        SELECT o.id FROM orders o
        WHERE NOT @modified::boolean AND o.id >> 13 = blocks.number AND o.placed_at >= @earliest::timestamptz AND o.placed_at < @before::timestamptz
        UNION ALL
        SELECT r.id FROM revisions r
        WHERE @modified::boolean AND r.kind = 'order' AND r.id >> 13 = blocks.number AND r.modified_at >= @earliest::timestamptz
        OFFSET 0
    ) AS inside
    WHERE inside.id > @above::bigint AND inside.id < @below::bigint
    ORDER BY CASE WHEN @descending::boolean THEN inside.id END DESC, inside.id
    LIMIT @row_limit::bigint
) AS found
LIMIT @row_limit::bigint;

-- name: GetFirstPlacedBeyond :one
-- The first time in a range, in the list's direction, at which any order beyond an id was placed.
SELECT first.placed_at::timestamptz
FROM (SELECT order_blocks AS number FROM order_blocks(@beyond::bigint, @descending::boolean)) AS blocks, LATERAL (
    SELECT o.placed_at FROM orders o
    WHERE (o.id >> 13, o.placed_at) >= (blocks.number, @earliest::timestamptz) AND (o.id >> 13, o.placed_at) < (blocks.number, @before::timestamptz)
      AND CASE WHEN @descending::boolean THEN o.id + 0 < @beyond::bigint ELSE o.id + 0 > @beyond::bigint END
    ORDER BY CASE WHEN @descending::boolean THEN o.id >> 13 END DESC, CASE WHEN @descending::boolean THEN o.placed_at END DESC, o.id >> 13, o.placed_at
    LIMIT 1
) AS first
ORDER BY CASE WHEN @descending::boolean THEN first.placed_at END DESC, first.placed_at
LIMIT 1;

-- Those that are called Gather have an index that is not by id. They give any ids, up to the limit.

-- name: GatherOrdersByReference :many
SELECT id FROM orders WHERE reference <> '' AND tidy(reference) = @wanted::text LIMIT @row_limit::bigint;

-- name: GatherOrdersByMetadata :many
SELECT orders_with_metadata(sqlc.arg(wanted)::text::jsonb, @row_limit::bigint)::bigint;

-- name: GatherOrdersByPrefix :many
SELECT found.id FROM (
    SELECT o.id FROM orders o
    WHERE o.reference <> '' AND fold_case(o.reference) ~>=~ fold_case(@wanted::text) AND fold_case(o.reference) ~<~ (fold_case(@wanted::text) || chr(1114111))
    UNION ALL
    SELECT o.id FROM orders o
    WHERE o.email <> '' AND fold_case(o.email) ~>=~ fold_case(@wanted::text) AND fold_case(o.email) ~<~ (fold_case(@wanted::text) || chr(1114111))
    UNION ALL
    SELECT theirs.id FROM (
        SELECT c.id FROM customers c WHERE fold_case(c.name) ~>=~ fold_case(@wanted::text) AND fold_case(c.name) ~<~ (fold_case(@wanted::text) || chr(1114111))
        UNION ALL
        SELECT c.id FROM customers c WHERE fold_case(c.email) ~>=~ fold_case(@wanted::text) AND fold_case(c.email) ~<~ (fold_case(@wanted::text) || chr(1114111))
    ) AS named, LATERAL (SELECT o.id FROM orders o WHERE o.customer_id = named.id OFFSET 0) AS theirs
) AS found
LIMIT @row_limit::bigint;

-- name: MatchOrders :many
-- Keeps those of the candidates that pass every filter, in their sequence. An empty filter passes all.
SELECT o.id, o.version, o.placed_at::timestamptz AS placed_at
FROM (SELECT unnest(@candidates::bigint[]) AS id) AS candidate,
    LATERAL (SELECT * FROM orders WHERE orders.id = candidate.id LIMIT 1) AS o
WHERE (coalesce(cardinality(@statuses::text[]), 0) = 0 OR o.status = ANY (@statuses::text[]))
  AND (@customer_id::bigint = 0 OR o.customer_id = @customer_id::bigint)
  AND o.placed_at >= @placed_from::timestamptz AND o.placed_at < @placed_before::timestamptz AND o.modified_at >= @modified_from::timestamptz
  AND (sqlc.arg(metadata)::text = '{}' OR o.metadata @> (SELECT sqlc.arg(metadata)::text::jsonb))
  AND (@reference::text = '' OR tidy(o.reference) = @reference::text)
  AND (@sku::text = '' OR (SELECT true FROM order_lines l WHERE l.order_id = o.id AND length(l.sku) <= 200 AND tidy(l.sku) = @sku::text LIMIT 1))
  AND (coalesce(cardinality(@payment_statuses::text[]), 0) = 0
    OR (SELECT t.payment_status FROM order_totals t WHERE t.order_id = o.id) = ANY (@payment_statuses::text[])
    OR (SELECT true FROM stale_totals s WHERE s.order_id = o.id LIMIT 1))
  AND (@prefix::text = ''
    OR o.reference <> '' AND starts_with(fold_case(o.reference), (SELECT fold_case(@prefix::text)))
    OR o.email <> '' AND starts_with(fold_case(o.email), (SELECT fold_case(@prefix::text)))
    OR (SELECT starts_with(fold_case(c.name), (SELECT fold_case(@prefix::text))) OR starts_with(fold_case(c.email), (SELECT fold_case(@prefix::text)))
        FROM customers c WHERE c.id = o.customer_id))
LIMIT @row_limit::bigint;
