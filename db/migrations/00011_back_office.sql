-- What searching, the feed's since, and erasure need. No index here is on a column of
-- orders that every write changes, since that would make each write update them all.

-- +goose Up

SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);

-- Each order's totals, for SQL readers and for searching. Only the server knows the
-- arithmetic. It writes a row together with any change of its own that alters it.
CREATE TABLE order_totals (
    order_id        bigint PRIMARY KEY REFERENCES orders ON DELETE CASCADE,
    -- The version from which the row was worked out.
    version         bigint NOT NULL,
    subtotal        bigint NOT NULL,
    tax             bigint NOT NULL,
    total           bigint NOT NULL,
    credited        bigint NOT NULL,
    paid            bigint NOT NULL,
    balance         bigint NOT NULL,
    payment_status  text NOT NULL,
    shipment_status text NOT NULL
) WITH (fillfactor = 90);

CREATE INDEX order_totals_payment_status ON order_totals (payment_status, order_id);

-- The orders that scripts have changed, until a server has worked out their totals.
CREATE TABLE stale_totals (
    order_id bigint NOT NULL,
    mark     bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (order_id, mark)
);

INSERT INTO stale_totals (order_id) SELECT id FROM orders;

-- +goose StatementBegin
CREATE FUNCTION mark_totals_stale() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO stale_totals (order_id) VALUES (OLD.id);
    RETURN NULL;
END
$$;
-- +goose StatementEnd

CREATE TRIGGER mark_totals_stale AFTER DELETE ON pending_revisions FOR EACH ROW WHEN (OLD.kind = 'order') EXECUTE FUNCTION mark_totals_stale();
ALTER TABLE pending_revisions ENABLE ALWAYS TRIGGER mark_totals_stale;

-- Text without its letter case, whatever the database's locale. It is cut to fit
-- an index. ASCII is spared ICU, which is slow.
CREATE FUNCTION fold_case(value text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN octet_length(value) = length(value) THEN upper(left(value, 200) COLLATE "C")
    ELSE upper(normalize(left(value, 200)) COLLATE "und-x-icu") COLLATE "C" END COLLATE "default";

-- This is written as a range, so that an index on fold_case serves it before the prefix is known.
CREATE FUNCTION has_prefix(value text, prefix text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN fold_case(value) ~>=~ fold_case(prefix) AND fold_case(value) ~<~ (fold_case(prefix) || chr(1114111));

-- A customer comes twice if both name and email have it.
-- +goose StatementBegin
CREATE FUNCTION customers_with_prefix(prefix text) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT id FROM customers WHERE has_prefix(name, $1) UNION ALL SELECT id FROM customers WHERE has_prefix(email, $1)
$$;
-- +goose StatementEnd

CREATE INDEX customers_name_prefix ON customers (fold_case(name) text_pattern_ops);
CREATE INDEX customers_email_prefix ON customers (fold_case(email) text_pattern_ops);
CREATE INDEX orders_metadata ON orders USING gin (metadata jsonb_path_ops) WITH (gin_pending_list_limit = 256) WHERE metadata <> '{}';
-- With the column itself, a search need not visit the table. A script's longer SKU would not fit.
CREATE INDEX order_lines_sku ON order_lines (tidy(sku) COLLATE "C", order_id) INCLUDE (sku) WHERE length(sku) <= 200;
CREATE INDEX orders_placed ON orders (placed_at, id);

-- These find a range of times, or a prefix, by rising or falling id, one block of 8,192 ids at a time.
CREATE INDEX orders_placed_in_block ON orders ((id >> 13), placed_at) INCLUDE (id);
CREATE INDEX revisions_modified_in_block ON revisions ((id >> 13), modified_at) INCLUDE (id) WHERE kind = 'order';
CREATE INDEX orders_reference_in_block ON orders ((id >> 13), fold_case(reference) text_pattern_ops) WHERE reference <> '';
CREATE INDEX orders_email_in_block ON orders ((id >> 13), fold_case(email) text_pattern_ops) WHERE email <> '';

-- The index on metadata needs a bitmap scan, which the server otherwise turns off.
-- +goose StatementBegin
CREATE FUNCTION orders_with_metadata(wanted jsonb, row_limit bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE SET enable_bitmapscan = on AS $$
    SELECT o.id FROM orders o WHERE o.metadata <> '{}' AND o.metadata @> $1 LIMIT $2
$$;
-- +goose StatementEnd

-- The customer that an order's revision names, if it is a whole copy or sets one. In
-- text that is part of a value, the quotes around the name would be escaped.
CREATE FUNCTION customer_named(body text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN substring(body FROM '"customer_id": ?(\d+)');

CREATE INDEX revisions_customer ON revisions (customer_named(root), id) WHERE kind = 'order' AND strpos(root, '"customer_id":') > 0;

-- Says that the revision has lost its personal members.
ALTER TABLE revisions ADD erased boolean NOT NULL DEFAULT false;

CREATE OR REPLACE VIEW revision_bodies AS
SELECT r.id, r.kind, r.version, r.tag, r.modified_by, r.modified_via, r.modified_at, r.format,
    (r.root || CASE WHEN r.children_at IN (0, r.version) THEN r.children ELSE (
        SELECT c.children FROM revisions c WHERE c.id = r.id AND c.kind = r.kind AND c.version = r.children_at
    ) END)::text AS body,
    r.paths, r.erased
FROM revisions r;

-- No change in an entry is later than its reached_at. In the feed that also holds for the
-- entries before it, so the column never falls, though changes commit in another sequence.
ALTER TABLE outbox ADD reached_at timestamptz NOT NULL DEFAULT clock_timestamp();
ALTER TABLE feed ADD reached_at timestamptz NOT NULL DEFAULT '-infinity';

UPDATE feed SET reached_at = running.latest
FROM (
    SELECT position, max(latest) OVER (ORDER BY position) AS latest
    FROM feed JOIN (SELECT entry, max(modified_at) AS latest FROM revisions GROUP BY entry) AS entries USING (entry)
) AS running
WHERE feed.position = running.position;

CREATE INDEX feed_reached ON feed (reached_at, position);

-- +goose Down
-- This only clears the way for the earlier migrations. To go back, restore a backup.
DROP TABLE order_totals, stale_totals;
DROP FUNCTION mark_totals_stale, fold_case, has_prefix, customers_with_prefix, orders_with_metadata, customer_named CASCADE;
DROP INDEX order_lines_sku;
