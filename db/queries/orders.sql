-- The order's tables. Changed members arrive as a JSON object, which
-- jsonb_populate_record lays over the stored row, so that the others keep whatever
-- the table holds. Every query names its columns, and leaves the owner's alone.

-- name: UpdateOrder :many
-- The optimistic offline lock. The row changes only if it is still the version
-- that the caller edited. Losing that race is no error: no row comes back.
UPDATE orders
SET version = version + 1,
    (tag, modified_by, modified_via, modified_at,
        reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
        discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding) = (
    SELECT tag, modified_by, modified_via, modified_at,
        reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
        discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding
    FROM jsonb_populate_record(orders.*, edited.changes))
FROM (SELECT sqlc.arg(changes)::text::jsonb AS changes) AS edited
WHERE orders.id = @id AND orders.version = @version AND orders.tag = @tag
  AND (@leases_checked::boolean OR orders.leased_until <= clock_timestamp())
RETURNING orders.id;

-- name: UpdateOrders :many
-- The same for the writes that share a transaction, with one array for each argument.
-- A chain of writes to one order is one change, of as many steps as it has versions.
UPDATE orders
SET version = orders.version + edited.steps,
    (tag, modified_by, modified_via, modified_at,
        reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
        discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding) = (
    SELECT tag, modified_by, modified_via, modified_at,
        reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
        discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding
    FROM jsonb_populate_record(orders.*, edited.changes::jsonb))
FROM (
    SELECT unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag,
        unnest(@steps::bigint[]) AS steps, unnest(@changes::text[]) AS changes
) AS edited
WHERE orders.version = edited.version AND orders.tag = edited.tag
  AND (@leases_checked::boolean OR orders.leased_until <= clock_timestamp())
  -- orders.id = edited.id, unless someone else has the row locked: that write
  -- waits alone later, and does not hold up the others in this statement.
  AND orders.id = (SELECT o.id FROM orders o WHERE o.id = edited.id FOR NO KEY UPDATE SKIP LOCKED)
RETURNING orders.id;

-- name: InsertOrders :many
-- The ids come back in the sequence in which the rows were given.
INSERT INTO orders (tag, created_by, created_at, modified_by, modified_via, modified_at,
    reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
    discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding)
SELECT tag, modified_by, modified_at, modified_by, modified_via, modified_at,
    reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
    discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS new(tag text, modified_by text, modified_via text, modified_at timestamptz,
    reference text, customer_id bigint, email text, status text, placed_at timestamptz, currency text, note text,
    metadata jsonb, shipping_address jsonb, billing_address jsonb, discount bigint, shipping bigint, tax_rate_ppm bigint,
    shipping_tax_rate_ppm bigint, prices_include_tax boolean, tax_rounding text, rounding bigint)
RETURNING id;

-- name: DeleteOrders :many
DELETE FROM orders WHERE id = ANY (@ids::bigint[]) RETURNING id;

-- name: LoadOrders :many
-- One statement, so that root, children and leases are of one moment. After the
-- first two lines, the columns follow the members that internal/orders declares.
SELECT record_send(ROW(
    id, version, tag, CASE WHEN leased_until > clock_timestamp() THEN live_leases('order', id) END,
    created_by, created_at, modified_by, modified_via, modified_at,
    reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
    discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding,
    ARRAY(SELECT ROW(l.position, l.id, l.sku, l.name, l.quantity::text, l.unit, l.unit_price, l.price_per, l.discount, l.tax_rate_ppm, l.metadata)
        FROM order_lines l WHERE l.order_id = orders.id),
    ARRAY(SELECT ROW(p.position, p.id, p.kind, p.amount, p.method, p.reference, p.paid_at, p.created_by, p.created_at)
        FROM payments p WHERE p.order_id = orders.id),
    ARRAY(SELECT ROW(s.position, s.id, s.carrier, s.tracking, s.shipped_at, s.items)
        FROM shipments s WHERE s.order_id = orders.id)
))::bytea
FROM orders WHERE id = ANY (@ids::bigint[]);

-- name: ConfirmOrders :many
-- The least that confirms what a server has in memory.
SELECT record_send(ROW(id, version, tag, CASE WHEN leased_until > clock_timestamp() THEN live_leases('order', id) END))::bytea
FROM orders WHERE id = ANY (@ids::bigint[]);

-- name: LockOrders :exec
-- Always by rising id, so that two transactions cannot deadlock.
SELECT FROM orders WHERE id = ANY (@ids::bigint[]) ORDER BY id FOR NO KEY UPDATE;

-- name: TryLockOrders :many
SELECT id FROM orders WHERE id = ANY (@ids::bigint[]) FOR NO KEY UPDATE SKIP LOCKED;

-- name: MarkOrdersLeased :exec
UPDATE orders SET leased_until = last_lease_ends('order', id) WHERE id = ANY (@ids::bigint[]);

-- name: InsertLines :exec
INSERT INTO order_lines (order_id, id, sku, name, quantity, unit, unit_price, price_per, discount, tax_rate_ppm, metadata)
SELECT parent, id, sku, name, quantity, unit, unit_price, price_per, discount, tax_rate_ppm, metadata
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS new(parent bigint, id uuid,
    sku text, name text, quantity numeric, unit text, unit_price bigint, price_per bigint, discount bigint, tax_rate_ppm bigint, metadata jsonb);

-- name: UpdateLines :exec
UPDATE order_lines
SET (position, sku, name, quantity, unit, unit_price, price_per, discount, tax_rate_ppm, metadata) = (
    SELECT position, sku, name, quantity, unit, unit_price, price_per, discount, tax_rate_ppm, metadata
    FROM jsonb_populate_record(order_lines.*, edited.changes))
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS edited(parent bigint, id uuid, changes jsonb)
WHERE order_lines.order_id = edited.parent AND order_lines.id = edited.id;

-- name: DeleteLines :exec
DELETE FROM order_lines USING json_to_recordset(sqlc.arg(objects)::text::json) AS old(parent bigint, id uuid)
WHERE order_lines.order_id = old.parent AND order_lines.id = old.id;

-- name: InsertPayments :exec
INSERT INTO payments (order_id, id, kind, amount, method, reference, paid_at, created_by, created_at)
SELECT parent, id, kind, amount, method, reference, paid_at, created_by, created_at
FROM json_to_recordset(sqlc.arg(objects)::text::json)
    AS new(parent bigint, id uuid, kind text, amount bigint, method text, reference text, paid_at timestamptz, created_by text, created_at timestamptz);

-- name: InsertShipments :exec
INSERT INTO shipments (order_id, id, carrier, tracking, shipped_at, items)
SELECT parent, id, carrier, tracking, shipped_at, items
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS new(parent bigint, id uuid, carrier text, tracking text, shipped_at timestamptz, items jsonb);

-- name: UpdateShipments :exec
-- Only an erasure or a revert changes a shipment.
UPDATE shipments
SET (position, carrier, tracking, shipped_at, items) = (
    SELECT position, carrier, tracking, shipped_at, items FROM jsonb_populate_record(shipments.*, edited.changes))
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS edited(parent bigint, id uuid, changes jsonb)
WHERE shipments.order_id = edited.parent AND shipments.id = edited.id;

-- name: DeleteShipments :exec
DELETE FROM shipments USING json_to_recordset(sqlc.arg(objects)::text::json) AS old(parent bigint, id uuid)
WHERE shipments.order_id = old.parent AND shipments.id = old.id;

-- name: ListOrdersEverOfCustomer :many
SELECT o.id FROM orders o WHERE o.customer_id = @customer_id::bigint
UNION
SELECT r.id FROM revisions r WHERE r.kind = 'order' AND strpos(r.root, '"customer_id":') > 0 AND customer_named(r.root) = (@customer_id::bigint)::text
ORDER BY id;

-- name: FindOrdersByReference :many
SELECT id, tidy(reference)::text AS reference FROM orders WHERE tidy(reference) = ANY (@refs::text[]) AND reference <> '';

-- name: ClearReferences :exec
UPDATE orders SET reference = '' WHERE id = ANY (@ids::bigint[]);

-- name: FindCustomers :many
SELECT id FROM customers WHERE id = ANY (@ids::bigint[]);

-- name: FindCustomersWithOrders :many
SELECT c.id::bigint FROM (SELECT unnest(@customer_ids::bigint[]) AS id) c
WHERE EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND o.id <> ALL (@leaving::bigint[]));
