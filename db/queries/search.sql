-- Searching orders; internal/orders/search.go says how these fit together. Each query is written
-- for one index, and one plan serves all its arguments, since planning would take longer than running it.

-- name: CheckOrders :many
-- Checks orders against every filter, until row_limit have passed. An empty filter passes all. The orders are
-- the candidates, or else the first walk_length of a list. The last of those comes back even if it does not pass.
WITH by_id AS NOT MATERIALIZED (
    SELECT * FROM orders WHERE NOT @by_time::boolean AND orders.id > @above::bigint AND orders.id <= @through::bigint
), by_time AS NOT MATERIALIZED (
    -- No list has the ids below 1. Adding 0 keeps the planner off the primary key.
    SELECT * FROM orders WHERE @by_time::boolean AND orders.id + 0 > 0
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
    SELECT customers_with_prefix AS id FROM customers_with_prefix(@prefix::text) LIMIT 1024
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
            OR (SELECT count(*) = 1024 FROM named_customers) AND (
                SELECT starts_with(fold_case(c.name), (SELECT fold_case(@prefix::text))) OR starts_with(fold_case(c.email), (SELECT fold_case(@prefix::text)))
                FROM customers c WHERE c.id = o.customer_id)) IS TRUE
        AND (@sku::text = '' OR (
            SELECT true FROM order_lines l WHERE l.order_id = o.id AND length(l.sku) <= 200 AND tidy(l.sku) COLLATE "C" = @sku::text LIMIT 1))
        AND (coalesce(cardinality(@payment_statuses::text[]), 0) = 0
            OR (SELECT t.payment_status FROM order_totals t WHERE t.order_id = o.id) = ANY (@payment_statuses::text[])
            OR EXISTS (SELECT FROM stale_totals) AND (SELECT true FROM stale_totals s WHERE s.order_id = o.id LIMIT 1)) IS TRUE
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
    (SELECT o.id FROM orders o
    WHERE (o.status, o.id) > (wanted.status, @above::bigint) AND (o.status, o.id) <= (wanted.status, @through::bigint)
        AND NOT @descending::boolean ORDER BY o.status, o.id LIMIT @row_limit::bigint)
    UNION ALL
    (SELECT o.id FROM orders o
    WHERE (o.status, o.id) > (wanted.status, @above::bigint) AND (o.status, o.id) <= (wanted.status, @through::bigint)
        AND @descending::boolean ORDER BY o.status DESC, o.id DESC LIMIT @row_limit::bigint)
) AS found;

-- name: ListOrdersByPaymentStatus :many
-- An order whose totals are stale may have any status.
SELECT found.order_id FROM (SELECT unnest(@wanted::text[]) AS status) AS wanted, LATERAL (
    (SELECT t.order_id FROM order_totals t
    WHERE (t.payment_status, t.order_id) > (wanted.status, @above::bigint) AND (t.payment_status, t.order_id) <= (wanted.status, @through::bigint)
        AND NOT @descending::boolean ORDER BY t.payment_status, t.order_id LIMIT @row_limit::bigint)
    UNION ALL
    (SELECT t.order_id FROM order_totals t
    WHERE (t.payment_status, t.order_id) > (wanted.status, @above::bigint) AND (t.payment_status, t.order_id) <= (wanted.status, @through::bigint)
        AND @descending::boolean ORDER BY t.payment_status DESC, t.order_id DESC LIMIT @row_limit::bigint)
) AS found
UNION ALL (SELECT s.order_id FROM stale_totals s WHERE s.order_id > @above::bigint AND NOT @descending::boolean ORDER BY s.order_id LIMIT @row_limit::bigint)
UNION ALL (SELECT s.order_id FROM stale_totals s WHERE s.order_id <= @through::bigint AND @descending::boolean ORDER BY s.order_id DESC LIMIT @row_limit::bigint);

-- name: ListOrdersByCustomer :many
WITH keys AS NOT MATERIALIZED (
    SELECT customer_id, id FROM orders
    WHERE customer_id IS NOT NULL AND (customer_id, id) > (@wanted::bigint, @above::bigint) AND (customer_id, id) <= (@wanted::bigint, @through::bigint)
)
(SELECT keys.id FROM keys WHERE NOT @descending::boolean ORDER BY keys.customer_id, keys.id LIMIT @row_limit::bigint)
UNION ALL (SELECT keys.id FROM keys WHERE @descending::boolean ORDER BY keys.customer_id DESC, keys.id DESC LIMIT @row_limit::bigint);

-- name: ListOrdersBySKU :many
-- An order comes once for each such line.
WITH lines AS (
    SELECT tidy(sku) COLLATE "C" AS sku, order_id AS id FROM order_lines WHERE length(sku) <= 200
), keys AS NOT MATERIALIZED (
    SELECT * FROM lines WHERE (sku, id) > (@wanted::text, @above::bigint) AND (sku, id) <= (@wanted::text, @through::bigint)
)
(SELECT keys.id FROM keys WHERE NOT @descending::boolean ORDER BY keys.sku, keys.id LIMIT @row_limit::bigint)
UNION ALL (SELECT keys.id FROM keys WHERE @descending::boolean ORDER BY keys.sku DESC, keys.id DESC LIMIT @row_limit::bigint);

-- name: ListOrdersByReference :many
-- So few orders can share a reference that it gives them all.
SELECT id FROM orders WHERE reference <> '' AND tidy(reference) = @wanted::text;

-- name: ListOrdersByBlock :many
-- It asks one block of 8,192 ids after another for the orders that were placed or modified in the range, or have the prefix.
-- It steps through the groups of 16 blocks that hold orders. After 1,024 of them it gives up, and ends with a 0.
-- The direction is 1 or -1. Sorting one column, the id times the direction, is the quickest.
-- An order comes once, however many revisions it has. A plain DISTINCT would hash them first, which is slower.
WITH RECURSIVE groups(number, step) AS (
    SELECT CASE WHEN @direction::bigint < 0 THEN @through::bigint ELSE @above::bigint END >> 17, 1
    UNION ALL
    SELECT CASE WHEN @direction::bigint < 0 THEN (SELECT max(o.id) FROM orders o WHERE o.id < (g.number << 17))
        ELSE (SELECT min(o.id) FROM orders o WHERE o.id > ((g.number << 17) | 131071)) END >> 17, g.step + 1
    FROM groups g WHERE g.number IS NOT NULL AND g.step < 1024
), blocks AS (
    SELECT (g.number << 4) + CASE WHEN @direction::bigint < 0 THEN 15 - n ELSE n END AS number
    FROM (SELECT number, generate_series(0, 15) AS n FROM groups) AS g WHERE g.number IS NOT NULL
)
SELECT abs(found.rank)::bigint AS id FROM blocks, LATERAL (
    SELECT DISTINCT ON (inside.rank) inside.rank FROM (
        SELECT o.id * @direction::bigint AS rank FROM orders o
        WHERE @part::text = 'placed' AND o.id >> 13 = blocks.number AND o.placed_at >= @earliest::timestamptz AND o.placed_at < @before::timestamptz
        UNION ALL
        SELECT r.id * @direction::bigint FROM revisions r
        WHERE @part::text = 'modified' AND r.kind = 'order' AND r.id >> 13 = blocks.number AND r.modified_at >= @earliest::timestamptz
        UNION ALL
        SELECT o.id * @direction::bigint FROM orders o
        WHERE @part::text = 'prefix' AND o.id >> 13 = blocks.number AND o.reference <> '' AND has_prefix(o.reference, @prefix::text)
        UNION ALL
        SELECT o.id * @direction::bigint FROM orders o
        WHERE @part::text = 'prefix' AND o.id >> 13 = blocks.number AND o.email <> '' AND has_prefix(o.email, @prefix::text)
    ) AS inside
    WHERE inside.rank > (SELECT CASE WHEN @direction::bigint < 0 THEN -1 - @through::bigint ELSE @above::bigint END)
    ORDER BY inside.rank
) AS found
WHERE blocks.number BETWEEN @above::bigint >> 13 AND @through::bigint >> 13
UNION ALL
SELECT 0 FROM groups g WHERE g.step = 1024
LIMIT @row_limit::bigint;

-- Those that are called Sift keep the ids that one filter may match, without fetching their orders.

-- name: SiftOrdersBySKU :many
SELECT id::bigint FROM (SELECT unnest(@ids::bigint[]) AS id) AS candidate
WHERE (SELECT true FROM order_lines l WHERE l.order_id = candidate.id AND length(l.sku) <= 200 AND tidy(l.sku) COLLATE "C" = @wanted::text LIMIT 1);

-- name: SiftOrdersByPaymentStatus :many
SELECT id::bigint FROM (SELECT unnest(@ids::bigint[]) AS id) AS candidate
WHERE (SELECT true FROM order_totals t WHERE t.order_id = candidate.id AND t.payment_status = ANY (@wanted::text[]) LIMIT 1)
    OR EXISTS (SELECT FROM stale_totals) AND (SELECT true FROM stale_totals s WHERE s.order_id = candidate.id LIMIT 1);

-- Those that are called Gather have an index that is not by id. They give any ids, up to the limit.

-- name: GatherOrdersByMetadata :many
SELECT orders_with_metadata(sqlc.arg(wanted)::text::jsonb, @row_limit::bigint)::bigint;

-- name: GatherOrdersByCustomerPrefix :many
SELECT theirs.id FROM (SELECT customers_with_prefix AS id FROM customers_with_prefix(@wanted::text)) AS named,
    LATERAL (SELECT o.id FROM orders o WHERE o.customer_id = named.id OFFSET 0) AS theirs
LIMIT @row_limit::bigint;
