-- History: one revision for every version of every aggregate, and the order
-- in which the change feed delivers them.

-- +goose Up

CREATE TYPE aggregate_kind AS ENUM ('order', 'customer');

CREATE TABLE revisions (
    id           bigint NOT NULL,
    version      bigint NOT NULL,
    modified_at  timestamptz NOT NULL,
    -- The version whose row holds this one's children, or 0 if root is the whole.
    children_at  bigint NOT NULL,
    -- The outbox entry that announces this revision, and its place there.
    entry        bigint NOT NULL,
    slot         integer NOT NULL,
    kind         aggregate_kind NOT NULL,
    tag          text NOT NULL,
    action       text NOT NULL,
    modified_by  text NOT NULL,
    modified_via text NOT NULL,
    -- A JSON array of the paths that changed. A script's revision starts with
    -- NULL, and the server fills it in, so that comparing is written once.
    paths        text,
    -- The aggregate's JSON, as text cut in two, so that a version which leaves
    -- the children alone need not store them again. Read it through documents.
    root         text NOT NULL,
    children     text NOT NULL,
    PRIMARY KEY (id, kind, version)
);

-- Each version's JSON is root || children, which is '' for a deletion.
CREATE VIEW documents AS
SELECT r.id, r.kind, r.version, r.tag, r.children_at, r.root,
    (CASE WHEN r.children_at IN (0, r.version) THEN r.children ELSE (
        SELECT c.children FROM revisions c WHERE c.id = r.id AND c.kind = r.kind AND c.version = r.children_at
    ) END)::text AS children
FROM revisions r;

CREATE INDEX revisions_undescribed ON revisions (id, kind, version) WHERE paths IS NULL;

-- +goose StatementBegin
DO $$
BEGIN
    ALTER TABLE revisions ALTER root SET COMPRESSION lz4, ALTER children SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    RAISE NOTICE 'this server lacks lz4, so large revisions use the slower pglz';
END
$$;
-- +goose StatementEnd

-- A writer adds one entry for all the revisions that it commits. Entry numbers
-- are not in commit order, so no reader may follow them...
CREATE TABLE outbox (
    entry    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kinds    aggregate_kind[] NOT NULL,
    ids      bigint[] NOT NULL,
    versions bigint[] NOT NULL
);

-- ...and a sequencer moves committed entries here, one after another. The tag
-- tells this position from the same position in a history that was lost.
CREATE TABLE feed (
    position bigint PRIMARY KEY,
    entry    bigint NOT NULL UNIQUE,
    tag      text NOT NULL DEFAULT new_tag(),
    kinds    aggregate_kind[] NOT NULL,
    ids      bigint[] NOT NULL,
    versions bigint[] NOT NULL
);

-- What the tables hold for one aggregate, in the API's JSON, less what the
-- server derives. NULL if there is no such aggregate.
-- +goose StatementBegin
CREATE FUNCTION aggregate_document(root_kind aggregate_kind, root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SET timezone = 'UTC' SET search_path FROM CURRENT AS $$
BEGIN
    IF root_kind = 'order' THEN
        RETURN (
            SELECT to_jsonb(o) - 'leased_until' || jsonb_build_object(
                'lines', ARRAY(
                    SELECT to_jsonb(l) - 'order_id' - 'position' FROM order_lines l
                    WHERE l.order_id = o.id ORDER BY l.position, l.id),
                'payments', ARRAY(
                    SELECT to_jsonb(p) - 'order_id' - 'position' FROM payments p
                    WHERE p.order_id = o.id ORDER BY p.position, p.id))
            FROM orders o WHERE o.id = root_id);
    END IF;
    RETURN (
        SELECT to_jsonb(c) - 'leased_until' || jsonb_build_object(
            'addresses', ARRAY(
                SELECT to_jsonb(a) - 'customer_id' - 'position' FROM customer_addresses a
                WHERE a.customer_id = c.id ORDER BY a.position, a.id))
        FROM customers c WHERE c.id = root_id);
END
$$;
-- +goose StatementEnd

-- The roots of both kinds, for queries that treat them alike.
CREATE VIEW roots AS
SELECT 'order'::aggregate_kind AS kind, id, version, tag, leased_until FROM orders
UNION ALL
SELECT 'customer'::aggregate_kind, id, version, tag, leased_until FROM customers;

-- A document reduced to what the server and the triggers must agree on.
CREATE FUNCTION comparable(document jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN document - '{tag,etag,totals,payment_status,modified_via,created_at,modified_at,shipping_address,billing_address}'::text[]
    || jsonb_build_object(
        'lines', ARRAY(SELECT l - 'total' FROM jsonb_array_elements(document -> 'lines') l),
        'payments', ARRAY(SELECT p - 'created_at' FROM jsonb_array_elements(document -> 'payments') p),
        'shipping_address', jsonb_path_query_array(document, '$.shipping_address ? (@ != null).keyvalue() ? (@.value != "").value'),
        'billing_address', jsonb_path_query_array(document, '$.billing_address ? (@ != null).keyvalue() ? (@.value != "").value'));

-- Aggregates whose tables differ from their current revision. It stays empty
-- unless someone has written with the triggers switched off.
CREATE VIEW orderlock_drift AS
SELECT a.kind, a.id, a.version
FROM roots a
LEFT JOIN documents r ON (r.id, r.kind, r.version, r.tag) = (a.id, a.kind, a.version, a.tag)
WHERE comparable((r.root || r.children)::jsonb) IS DISTINCT FROM comparable(aggregate_document(a.kind, a.id));

-- +goose Down
DROP VIEW orderlock_drift, roots, documents;
DROP FUNCTION comparable, aggregate_document;
DROP TABLE feed, outbox, revisions;
DROP TYPE aggregate_kind;
