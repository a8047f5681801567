-- Queries that write take one array per column, so that one statement serves
-- a lone request, many concurrent ones, or a whole batch.

-- name: UpdateOrders :many
-- The optimistic offline lock. A row changes only if it is still the version
-- that the caller edited. Losing that race is no error: the row is just
-- missing from the result.
UPDATE orders SET
    version = orders.version + 1,
    tag = new_tag(),
    modified_by = new.actor,
    modified_via = new.via,
    modified_at = statement_timestamp(),
    reference = new.reference,
    customer_id = nullif(new.customer_id, 0),
    status = new.status,
    currency = new.currency,
    note = new.note,
    metadata = coalesce(nullif(new.metadata, '')::jsonb::string_map, orders.metadata),
    shipping_address = CASE new.shipping_address WHEN '' THEN orders.shipping_address
        ELSE nullif(new.shipping_address, 'null')::jsonb::address END,
    billing_address = CASE new.billing_address WHEN '' THEN orders.billing_address
        ELSE nullif(new.billing_address, 'null')::jsonb::address END,
    discount = new.discount,
    shipping = new.shipping,
    tax_rate_ppm = new.tax_rate_ppm
FROM (
    SELECT unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag,
        unnest(@actors::text[]) AS actor, unnest(@vias::text[]) AS via,
        unnest(@refs::text[]) AS reference, unnest(@customer_ids::bigint[]) AS customer_id,
        unnest(@statuses::text[]) AS status, unnest(@currencies::text[]) AS currency, unnest(@notes::text[]) AS note,
        -- JSON, or '' for "as it is", which spares parsing and checking it.
        unnest(@metadata::text[]) AS metadata,
        unnest(@shipping_addresses::text[]) AS shipping_address, unnest(@billing_addresses::text[]) AS billing_address,
        unnest(@discounts::bigint[]) AS discount, unnest(@shippings::bigint[]) AS shipping,
        unnest(@tax_rates::bigint[]) AS tax_rate_ppm
) AS new
WHERE orders.version = new.version AND orders.tag = new.tag
  AND (@leases_checked::boolean OR orders.leased_until <= clock_timestamp())
  -- orders.id = new.id, unless someone else has the row locked: that write
  -- waits alone later, and does not hold up the others in this statement.
  AND orders.id = (SELECT o.id FROM orders o WHERE o.id = new.id FOR NO KEY UPDATE SKIP LOCKED)
RETURNING orders.id, orders.version, orders.tag, orders.modified_at;

-- name: DeleteOrders :many
DELETE FROM orders
USING (SELECT unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag) AS old
WHERE orders.id = old.id AND orders.version = old.version AND orders.tag = old.tag
RETURNING orders.id, (orders.version + 1)::bigint AS version, new_tag()::text AS tag, statement_timestamp()::timestamptz AS modified_at;

-- name: InsertOrders :many
-- Rows come back in the order in which they were given.
INSERT INTO orders (
    created_by, modified_by, modified_via, reference, customer_id, status, currency, note,
    metadata, shipping_address, billing_address, discount, shipping, tax_rate_ppm)
SELECT unnest(@actors::text[]), unnest(@actors::text[]), unnest(@vias::text[]),
    unnest(@refs::text[]), nullif(unnest(@customer_ids::bigint[]), 0),
    unnest(@statuses::text[]), unnest(@currencies::text[]), unnest(@notes::text[]),
    unnest(@metadata::text[])::jsonb,
    nullif(unnest(@shipping_addresses::text[]), 'null')::jsonb, nullif(unnest(@billing_addresses::text[]), 'null')::jsonb,
    unnest(@discounts::bigint[]), unnest(@shippings::bigint[]), unnest(@tax_rates::bigint[])
RETURNING id, version, tag, modified_at;

-- name: LockOrders :exec
-- Always in id order, and after customers, so that two units cannot deadlock.
SELECT FROM orders WHERE id = ANY (@ids::bigint[]) ORDER BY id FOR NO KEY UPDATE;

-- name: MarkOrdersLeased :exec
UPDATE orders SET leased_until = coalesce(
    (SELECT max(expires_at) FROM leases WHERE kind = 'order' AND resource_id = orders.id), '-infinity')
WHERE id = ANY (@ids::bigint[]);

-- name: ListOrders :many
-- Planned afresh each time, so that the unused filters and direction drop out.
SELECT id, version FROM orders
WHERE id > @above AND id < @below
  AND (@status::text = '' OR status = @status)
  AND (@customer_id::bigint = 0 OR customer_id = @customer_id)
  AND (@reference::text = '' OR reference = @reference)
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;

-- name: FindOrdersByReference :many
SELECT id, reference FROM orders WHERE reference = ANY (@refs::text[]) AND reference <> '';

-- name: ClearReferences :exec
UPDATE orders SET reference = '' WHERE id = ANY (@ids::bigint[]);

-- name: FindCustomersWithOrders :many
SELECT c.id::bigint FROM (SELECT unnest(@customer_ids::bigint[]) AS id) c
WHERE EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND o.id <> ALL (@leaving::bigint[]));

-- name: ListBillableOrders :many
SELECT id, version FROM orders
WHERE customer_id = @customer_id::bigint AND status IN ('confirmed', 'shipped', 'completed');

-- name: DeleteLines :exec
DELETE FROM order_lines l
USING (SELECT unnest(@order_ids::bigint[]) AS order_id, unnest(@ids::uuid[]) AS id) AS old
WHERE l.order_id = old.order_id AND l.id = old.id;

-- name: UpsertLines :exec
INSERT INTO order_lines (order_id, id, sku, name, quantity, unit_price)
SELECT unnest(@order_ids::bigint[]), unnest(@ids::uuid[]), unnest(@skus::text[]), unnest(@names::text[]),
    unnest(@quantities::bigint[]), unnest(@unit_prices::bigint[])
ON CONFLICT (order_id, id) DO UPDATE
SET sku = excluded.sku, name = excluded.name, quantity = excluded.quantity, unit_price = excluded.unit_price;

-- name: InsertPayments :exec
INSERT INTO payments (order_id, id, kind, amount, method, reference, created_by, created_at)
SELECT unnest(@order_ids::bigint[]), unnest(@ids::uuid[]), unnest(@kinds::text[]), unnest(@amounts::bigint[]),
    unnest(@methods::text[]), unnest(@refs::text[]), unnest(@actors::text[]), unnest(@times::timestamptz[]);
