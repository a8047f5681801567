-- The customer's tables. orders.sql says why these queries look as they do.

-- name: UpdateCustomer :many
UPDATE customers
SET version = version + 1,
    (tag, modified_by, modified_via, modified_at, name, email, tax_rate_ppm, metadata) = (
        SELECT tag, modified_by, modified_via, modified_at, name, email, tax_rate_ppm, metadata
        FROM jsonb_populate_record(customers.*, edited.changes))
FROM (SELECT sqlc.arg(changes)::text::jsonb AS changes) AS edited
WHERE customers.id = @id AND customers.version = @version AND customers.tag = @tag
  AND (@leases_checked::boolean OR customers.leased_until <= clock_timestamp())
RETURNING customers.id;

-- name: UpdateCustomers :many
UPDATE customers
SET version = customers.version + edited.steps,
    (tag, modified_by, modified_via, modified_at, name, email, tax_rate_ppm, metadata) = (
        SELECT tag, modified_by, modified_via, modified_at, name, email, tax_rate_ppm, metadata
        FROM jsonb_populate_record(customers.*, edited.changes::jsonb))
FROM (
    SELECT unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag,
        unnest(@steps::bigint[]) AS steps, unnest(@changes::text[]) AS changes
) AS edited
WHERE customers.version = edited.version AND customers.tag = edited.tag
  AND (@leases_checked::boolean OR customers.leased_until <= clock_timestamp())
  AND customers.id = (SELECT c.id FROM customers c WHERE c.id = edited.id FOR NO KEY UPDATE SKIP LOCKED)
RETURNING customers.id;

-- name: InsertCustomers :many
INSERT INTO customers (tag, created_by, created_at, modified_by, modified_via, modified_at, name, email, tax_rate_ppm, metadata)
SELECT tag, modified_by, modified_at, modified_by, modified_via, modified_at, name, email, tax_rate_ppm, metadata
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS new(tag text, modified_by text, modified_via text, modified_at timestamptz,
    name text, email text, tax_rate_ppm bigint, metadata jsonb)
RETURNING id;

-- name: DeleteCustomers :many
DELETE FROM customers WHERE id = ANY (@ids::bigint[]) RETURNING id;

-- name: LoadCustomers :many
SELECT record_send(ROW(
    id, version, tag, CASE WHEN leased_until > clock_timestamp() THEN live_leases('customer', id) END,
    created_by, created_at, modified_by, modified_via, modified_at,
    name, email, tax_rate_ppm, metadata,
    ARRAY(SELECT ROW(a.position, a.id, a.name, a.company, a.line1, a.line2, a.city, a.region, a.postal_code, a.country, a.phone)
        FROM customer_addresses a WHERE a.customer_id = customers.id)
))::bytea
FROM customers WHERE id = ANY (@ids::bigint[]);

-- name: ConfirmCustomers :many
SELECT record_send(ROW(id, version, tag, CASE WHEN leased_until > clock_timestamp() THEN live_leases('customer', id) END))::bytea
FROM customers WHERE id = ANY (@ids::bigint[]);

-- name: LockCustomers :exec
SELECT FROM customers WHERE id = ANY (@ids::bigint[]) ORDER BY id FOR NO KEY UPDATE;

-- name: TryLockCustomers :many
SELECT id FROM customers WHERE id = ANY (@ids::bigint[]) FOR NO KEY UPDATE SKIP LOCKED;

-- name: MarkCustomersLeased :exec
UPDATE customers SET leased_until = last_lease_ends('customer', id) WHERE id = ANY (@ids::bigint[]);

-- name: ListCustomers :many
-- Planned afresh each time, so that the unused filters and direction drop out.
SELECT ARRAY[id, version]::bigint[] FROM customers
WHERE customers.id > @above AND customers.id <= @through
  AND (@email::text = '' OR fold_case(customers.email) = fold_case(@email::text))
  AND (@prefix::text = '' OR customers.id IN (SELECT customers_with_prefix FROM customers_with_prefix(@prefix::text)))
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;

-- name: InsertAddresses :exec
INSERT INTO customer_addresses (customer_id, id, name, company, line1, line2, city, region, postal_code, country, phone)
SELECT parent, id, name, company, line1, line2, city, region, postal_code, country, phone
FROM json_to_recordset(sqlc.arg(objects)::text::json)
    AS new(parent bigint, id uuid, name text, company text,
        line1 text, line2 text, city text, region text, postal_code text, country text, phone text);

-- name: UpdateAddresses :exec
UPDATE customer_addresses
SET (position, name, company, line1, line2, city, region, postal_code, country, phone) = (
    SELECT position, name, company, line1, line2, city, region, postal_code, country, phone
    FROM jsonb_populate_record(customer_addresses.*, edited.changes))
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS edited(parent bigint, id uuid, changes jsonb)
WHERE customer_addresses.customer_id = edited.parent AND customer_addresses.id = edited.id;

-- name: DeleteAddresses :exec
DELETE FROM customer_addresses USING json_to_recordset(sqlc.arg(objects)::text::json) AS old(parent bigint, id uuid)
WHERE customer_addresses.customer_id = old.parent AND customer_addresses.id = old.id;
