-- Searching orders; internal/orders/search.go says how these fit together. Each query
-- is written so that only one index can serve it, and so needs no statistics.

-- name: CheckOrders :many
-- Checks orders against every filter, until row_limit have passed. An empty filter passes all. The orders are
-- the candidates, or else the first walk_length of a list. The last of those comes back even if it does not pass.
-- One plan serves all arguments, since planning would take longer than running it.
WITH by_id AS NOT MATERIALIZED (
    SELECT * FROM orders WHERE NOT @by_time::boolean AND orders.id > @above::bigint AND orders.id <= @through::bigint
), by_time AS NOT MATERIALIZED (
    SELECT * FROM orders WHERE @by_time::boolean
      AND (orders.placed_at, orders.id) > (@above_time::timestamptz, @above::bigint)
      AND (orders.placed_at, orders.id) <= (@through_time::timestamptz, @through::bigint)
), considered AS (
    SELECT one.* FROM (SELECT unnest(@candidates::bigint[]) AS id) AS candidate,
        LATERAL (SELECT * FROM orders WHERE orders.id = candidate.id OFFSET 0) AS one
    UNION ALL (SELECT * FROM by_id WHERE NOT @descending::boolean ORDER BY by_id.id LIMIT @walk_length::bigint)
    UNION ALL (SELECT * FROM by_id WHERE @descending::boolean ORDER BY by_id.id DESC LIMIT @walk_length::bigint)
    UNION ALL (SELECT * FROM by_time WHERE NOT @descending::boolean ORDER BY by_time.placed_at, by_time.id LIMIT @walk_length::bigint)
    UNION ALL (SELECT * FROM by_time WHERE @descending::boolean ORDER BY by_time.placed_at DESC, by_time.id DESC LIMIT @walk_length::bigint)
), named_customers AS (
    -- As a rule few customers have the prefix. Only if they are many is each order's customer looked up.
    SELECT customers_with_prefix AS id FROM customers_with_prefix(@prefix::text) LIMIT 256
), checked AS (
    SELECT o.id, o.version, o.placed_at,
        (coalesce(cardinality(@statuses::text[]), 0) = 0 OR o.status = ANY (@statuses::text[]))
        AND (@customer_id::bigint = 0 OR o.customer_id = @customer_id::bigint)
        AND o.placed_at >= @placed_from::timestamptz AND o.placed_at < @placed_before::timestamptz AND o.modified_at >= @modified_from::timestamptz
        AND (sqlc.arg(metadata)::text = '' OR o.metadata @> (SELECT nullif(sqlc.arg(metadata)::text, '')::jsonb))
        AND (@reference::text = '' OR tidy(o.reference) = @reference::text)
        AND (@prefix::text = ''
            OR o.reference <> '' AND starts_with(fold_case(o.reference), (SELECT fold_case(@prefix::text)))
            OR o.email <> '' AND starts_with(fold_case(o.email), (SELECT fold_case(@prefix::text)))
            OR o.customer_id IN (SELECT n.id FROM named_customers n)
            OR (SELECT count(*) = 256 FROM named_customers) AND (
                SELECT starts_with(fold_case(c.name), (SELECT fold_case(@prefix::text))) OR starts_with(fold_case(c.email), (SELECT fold_case(@prefix::text)))
                FROM customers c WHERE c.id = o.customer_id)) IS TRUE
        AND (coalesce(cardinality(@payment_statuses::text[]), 0) = 0
            OR (SELECT t.payment_status FROM order_totals t WHERE t.order_id = o.id) = ANY (@payment_statuses::text[])
            OR EXISTS (SELECT FROM stale_totals) AND (SELECT true FROM stale_totals s WHERE s.order_id = o.id LIMIT 1)) IS TRUE
        AND (@sku::text = '' OR (
            SELECT true FROM order_lines l WHERE l.order_id = o.id AND length(l.sku) <= 200 AND tidy(l.sku) COLLATE "C" = @sku::text LIMIT 1))
        AS passes
    FROM considered o
    OFFSET 0
), counted AS (
    SELECT *, row_number() OVER (ROWS CURRENT ROW) = @walk_length::bigint AS ends_walk FROM checked
)
SELECT id, version, placed_at::timestamptz AS placed_at, (passes IS TRUE)::boolean AS passes, ends_walk::boolean
FROM counted WHERE passes OR ends_walk
LIMIT @row_limit::bigint;

-- Those that are called ListOrdersBy give the next ids that one filter may match. They compare
-- and sort by the whole key of their index, which keeps the planner off the primary key.

-- name: ListOrdersByStatus :many
SELECT found.id FROM (SELECT unnest(@wanted::text[]) AS status) AS wanted, LATERAL (
    SELECT o.id FROM orders o
    WHERE (o.status, o.id) > (wanted.status, @above::bigint) AND (o.status, o.id) <= (wanted.status, @through::bigint)
    ORDER BY CASE WHEN @descending::boolean THEN o.status END DESC, CASE WHEN @descending::boolean THEN o.id END DESC, o.status, o.id
    LIMIT @row_limit::bigint
) AS found;

-- name: ListOrdersByPaymentStatus :many
-- An order whose totals are stale may have any status.
SELECT found.order_id FROM (SELECT unnest(@wanted::text[]) AS status) AS wanted, LATERAL (
    SELECT t.order_id FROM order_totals t
    WHERE (t.payment_status, t.order_id) > (wanted.status, @above::bigint) AND (t.payment_status, t.order_id) <= (wanted.status, @through::bigint)
    ORDER BY CASE WHEN @descending::boolean THEN t.payment_status END DESC, CASE WHEN @descending::boolean THEN t.order_id END DESC,
        t.payment_status, t.order_id
    LIMIT @row_limit::bigint
) AS found
UNION ALL (
    SELECT s.order_id FROM stale_totals s WHERE s.order_id > @above::bigint AND s.order_id <= @through::bigint GROUP BY s.order_id
    ORDER BY CASE WHEN @descending::boolean THEN s.order_id END DESC, s.order_id
    LIMIT @row_limit::bigint
);

-- name: ListOrdersByCustomer :many
SELECT id FROM orders
WHERE customer_id IS NOT NULL AND (customer_id, id) > (@wanted::bigint, @above::bigint) AND (customer_id, id) <= (@wanted::bigint, @through::bigint)
ORDER BY CASE WHEN @descending::boolean THEN customer_id END DESC, CASE WHEN @descending::boolean THEN id END DESC, customer_id, id
LIMIT @row_limit::bigint;

-- name: ListOrdersBySKU :many
-- An order comes once for each such line.
WITH lines AS (SELECT tidy(sku) COLLATE "C" AS sku, order_id FROM order_lines WHERE length(sku) <= 200)
SELECT order_id FROM lines
WHERE (sku, order_id) > (@wanted::text, @above::bigint) AND (sku, order_id) <= (@wanted::text, @through::bigint)
ORDER BY CASE WHEN @descending::boolean THEN sku END DESC, CASE WHEN @descending::boolean THEN order_id END DESC, sku, order_id
LIMIT @row_limit::bigint;

-- name: ListOrdersByReference :many
-- So few orders can share a reference that it gives them all.
SELECT id FROM orders WHERE reference <> '' AND tidy(reference) = @wanted::text;

-- name: ListOrdersByTime :many
-- It asks the blocks of ids in the sequence given for the orders that were placed, or else modified, in the range.
SELECT found.id::bigint FROM (SELECT unnest(@blocks::bigint[]) AS number) AS block, LATERAL (
    SELECT inside.id FROM (
        SELECT o.id FROM orders o
        WHERE NOT @modified::boolean AND o.id >> 12 = block.number AND o.placed_at >= @earliest::timestamptz AND o.placed_at < @before::timestamptz
        UNION ALL
        SELECT r.id FROM revisions r
        WHERE @modified::boolean AND r.kind = 'order' AND r.id >> 12 = block.number AND r.modified_at >= @earliest::timestamptz
        OFFSET 0
    ) AS inside
    WHERE inside.id > @above::bigint AND inside.id <= @through::bigint
    ORDER BY CASE WHEN @descending::boolean THEN -inside.id ELSE inside.id END
) AS found
LIMIT @row_limit::bigint;

-- name: ListIDRanges :many
-- Cuts all ids into ranges that differ only in the bits of the mask, and gives the lowest id in use in each.
WITH RECURSIVE ranges(lowest) AS (
    SELECT min(id) FROM orders
    UNION ALL
    SELECT (SELECT min(o.id) FROM orders o WHERE o.id > (r.lowest | @mask::bigint)) FROM ranges r WHERE r.lowest IS NOT NULL
)
SELECT lowest::bigint FROM ranges WHERE lowest IS NOT NULL LIMIT @row_limit::bigint;

-- Those that are called Gather have an index that is not by id. They give any ids, up to the limit.

-- name: GatherOrdersByMetadata :many
SELECT orders_with_metadata(sqlc.arg(wanted)::text::jsonb, @row_limit::bigint)::bigint;

-- name: GatherOrdersByPrefix :many
SELECT found.id FROM (
    SELECT o.id FROM orders o WHERE o.reference <> '' AND has_prefix(o.reference, @wanted::text)
    UNION ALL
    SELECT o.id FROM orders o WHERE o.email <> '' AND has_prefix(o.email, @wanted::text)
    UNION ALL
    SELECT theirs.id FROM (SELECT customers_with_prefix AS id FROM customers_with_prefix(@wanted::text)) AS named,
        LATERAL (SELECT o.id FROM orders o WHERE o.customer_id = named.id OFFSET 0) AS theirs
) AS found
LIMIT @row_limit::bigint;
