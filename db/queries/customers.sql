-- The second aggregate. See orders.sql for why these queries look as they do.

-- name: UpdateCustomers :many
UPDATE customers SET
    version = customers.version + 1,
    tag = new_tag(),
    modified_by = new.actor,
    modified_via = new.via,
    modified_at = statement_timestamp(),
    name = new.name,
    email = new.email,
    tax_rate_ppm = new.tax_rate_ppm,
    metadata = new.metadata::jsonb
FROM (
    SELECT unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag,
        unnest(@actors::text[]) AS actor, unnest(@vias::text[]) AS via,
        unnest(@names::text[]) AS name, unnest(@emails::text[]) AS email,
        unnest(@tax_rates::bigint[]) AS tax_rate_ppm, unnest(@metadata::text[]) AS metadata
) AS new
WHERE customers.version = new.version AND customers.tag = new.tag
  AND (@leases_checked::boolean OR customers.leased_until <= clock_timestamp())
  AND customers.id = (SELECT c.id FROM customers c WHERE c.id = new.id FOR NO KEY UPDATE SKIP LOCKED)
RETURNING customers.id, customers.version, customers.tag, customers.modified_at;

-- name: DeleteCustomers :many
DELETE FROM customers
USING (SELECT unnest(@ids::bigint[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@tags::text[]) AS tag) AS old
WHERE customers.id = old.id AND customers.version = old.version AND customers.tag = old.tag
RETURNING customers.id, (customers.version + 1)::bigint AS version, new_tag()::text AS tag, statement_timestamp()::timestamptz AS modified_at;

-- name: InsertCustomers :many
INSERT INTO customers (created_by, modified_by, modified_via, name, email, tax_rate_ppm, metadata)
SELECT unnest(@actors::text[]), unnest(@actors::text[]), unnest(@vias::text[]), unnest(@names::text[]),
    unnest(@emails::text[]), unnest(@tax_rates::bigint[]), unnest(@metadata::text[])::jsonb
RETURNING id, version, tag, modified_at;

-- name: LockCustomers :exec
SELECT FROM customers WHERE id = ANY (@ids::bigint[]) ORDER BY id FOR NO KEY UPDATE;

-- name: MarkCustomersLeased :exec
UPDATE customers SET leased_until = coalesce(
    (SELECT max(expires_at) FROM leases WHERE kind = 'customer' AND resource_id = customers.id), '-infinity')
WHERE id = ANY (@ids::bigint[]);

-- name: ListCustomers :many
SELECT id, version FROM customers
WHERE id > @above AND id < @below
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;

-- name: FindCustomers :many
SELECT id FROM customers WHERE id = ANY (@ids::bigint[]);

-- name: DeleteAddresses :exec
DELETE FROM customer_addresses a
USING (SELECT unnest(@customer_ids::bigint[]) AS customer_id, unnest(@ids::uuid[]) AS id) AS old
WHERE a.customer_id = old.customer_id AND a.id = old.id;

-- name: UpsertAddresses :exec
INSERT INTO customer_addresses (customer_id, id, name, line1, line2, city, region, postal_code, country)
SELECT unnest(@customer_ids::bigint[]), unnest(@ids::uuid[]), unnest(@names::text[]),
    unnest(@first_lines::text[]), unnest(@second_lines::text[]), unnest(@cities::text[]),
    unnest(@regions::text[]), unnest(@postal_codes::text[]), unnest(@countries::text[])
ON CONFLICT (customer_id, id) DO UPDATE
SET name = excluded.name, line1 = excluded.line1, line2 = excluded.line2, city = excluded.city,
    region = excluded.region, postal_code = excluded.postal_code, country = excluded.country;
