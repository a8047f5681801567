-- version_aggregate puts the triggers of the migration before this one on a kind's tables.

-- +goose Up

-- The functions keep this search path. Unless pg_temp is named it comes first,
-- and a script's temporary table called orders would stand in for the real one.
SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);

-- The condition under which the triggers fire: for all but the server's own
-- statements. What the owner's triggers write in the server's transactions is
-- nested, and so counts as a script's. It is spelt out in each trigger, since a
-- function would be looked up and inlined for every statement.
CREATE FUNCTION script_condition() RETURNS text
LANGUAGE sql
RETURN $$(current_setting('orderlock.writer', true) IS DISTINCT FROM 'api' OR pg_trigger_depth() > 0
    OR NOT has_table_privilege('revisions'::regclass, 'INSERT'))$$;

-- Defines stored_members for a table: a row's members as JSON. It names them, so
-- that the columns which the database's owner adds are never seen.
-- +goose StatementBegin
CREATE PROCEDURE define_members(of_table text, members text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE FUNCTION stored_members(%I) RETURNS jsonb LANGUAGE sql STABLE AS %L', of_table,
        format('SELECT jsonb_build_object(%s)', (SELECT string_agg(format('%L, $1.%I', m, m), ', ') FROM unnest(members) m)));
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER no_truncate BEFORE TRUNCATE ON %1$I EXECUTE FUNCTION refuse();
        ALTER TABLE %1$I ENABLE ALWAYS TRIGGER no_truncate;
    $sql$, of_table);
END
$$;
-- +goose StatementEnd

-- Each kind and its root's table, as version_aggregate has set them up.
-- +goose StatementBegin
CREATE FUNCTION versioned_roots() RETURNS TABLE (kind aggregate_kind, root regclass)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY SELECT split_part(encode(tgargs, 'escape'), chr(92), 1)::aggregate_kind, tgrelid::regclass
    FROM pg_trigger WHERE tgfoid = 'stamp_root'::regproc AND tgrelid = ANY (versioned_tables());
END
$$;
-- +goose StatementEnd

-- Puts a kind's tables under the implicit lock. A migration that adds a member or a
-- child calls it again, with all of them. children is a list of objects, each with
-- the "member" that lists the rows, their "table", its "parent" column and its "members".
--
-- Triggers fire in the order of their names, so the stamp comes after the owner's
-- triggers and the note before them. They also fire with session_replication_role = replica.
-- +goose StatementBegin
CREATE PROCEDURE version_aggregate(kind text, root text, members text[], children jsonb)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    child record;
    positions text;
    tables text;
    lists text := '';
BEGIN
    CALL define_members(root, members);
    EXECUTE format($sql$
        CREATE OR REPLACE TRIGGER zz_stamp BEFORE INSERT OR UPDATE ON %1$I
        FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION stamp_root(%2$L);
        CREATE OR REPLACE TRIGGER zz_keep BEFORE UPDATE OF leased_until ON %1$I
        FOR EACH ROW WHEN (NOT %3$s) EXECUTE FUNCTION keep_stamp();
        CREATE OR REPLACE TRIGGER _note_row AFTER INSERT OR DELETE ON %1$I
        FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION note_root(%2$L);
        CREATE OR REPLACE TRIGGER _note_update AFTER UPDATE ON %1$I
        FOR EACH ROW WHEN (%3$s OR NEW.leased_until <> OLD.leased_until) EXECUTE FUNCTION note_root(%2$L);
        ALTER TABLE %1$I ENABLE ALWAYS TRIGGER zz_stamp, ENABLE ALWAYS TRIGGER zz_keep,
            ENABLE ALWAYS TRIGGER _note_row, ENABLE ALWAYS TRIGGER _note_update;
        -- Only a row that is inserted with the triggers disabled keeps this tag. The u says that it has no revision.
        ALTER TABLE %1$I ALTER tag SET DEFAULT 'u' || new_tag();
    $sql$, root, kind, script_condition());

    FOR child IN SELECT * FROM jsonb_to_recordset(children) AS c(member text, "table" text, parent text, members text[]) LOOP
        CALL define_members(child.table, 'id'::text || child.members);
        positions := pg_get_serial_sequence(quote_ident(child.table), 'position');
        EXECUTE format($sql$
            CREATE OR REPLACE FUNCTION parent_id(%1$I) RETURNS bigint LANGUAGE sql IMMUTABLE AS 'SELECT $1.%2$I';
            CREATE OR REPLACE TRIGGER _touch_root AFTER INSERT OR UPDATE OR DELETE ON %1$I
            FOR EACH ROW WHEN (%6$s) EXECUTE FUNCTION touch_root(%3$L, %4$L, %5$L);
            ALTER TABLE %1$I ENABLE ALWAYS TRIGGER _touch_root;
            SELECT setval(%5$L, last) FROM (SELECT max(position) AS last FROM %1$I) AS rows
            WHERE last > coalesce(pg_sequence_last_value(%5$L), 0) AND last <= 9007199254740991;
        $sql$, child.table, child.parent, kind, root, positions, script_condition());
        lists := lists || format(', %L, ARRAY(SELECT stored_members(c.*) FROM %I c WHERE c.%I = r.id ORDER BY c.position, c.id)',
            child.member, child.table, child.parent);
    END LOOP;

    -- What the tables hold for one aggregate, or NULL if there is no such aggregate.
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION %I(bigint) RETURNS jsonb
        LANGUAGE plpgsql STABLE SET timezone = 'UTC' SET search_path FROM CURRENT AS $body$
        BEGIN
            RETURN (
                SELECT stored_members(r.*) || jsonb_build_object('version', r.version, 'tag', r.tag,
                    'created_by', r.created_by, 'created_at', r.created_at,
                    'modified_by', r.modified_by, 'modified_via', r.modified_via, 'modified_at', r.modified_at %s)
                FROM %I r WHERE r.id = $1);
        END
        $body$
    $sql$, kind || '_document', lists, root);

    SELECT string_agg(DISTINCT format('%L::regclass', tgrelid::regclass), ', ') INTO tables FROM pg_trigger
    WHERE tgfoid IN ('stamp_root'::regproc, 'touch_root'::regproc);
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION versioned_tables() RETURNS regclass[] LANGUAGE sql STABLE AS $body$ SELECT ARRAY[%1$s] $body$;
        CREATE OR REPLACE FUNCTION last_fingerprint() RETURNS bigint LANGUAGE plpgsql STABLE AS $body$ BEGIN RETURN planned_fingerprint(%1$s); END $body$;
    $sql$, tables);
END
$$;
-- +goose StatementEnd

REVOKE ALL ON FUNCTION stamp_root, note_root, touch_root, record_revision FROM PUBLIC;

CREATE CONSTRAINT TRIGGER record_revision AFTER INSERT ON pending_revisions INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION record_revision();
ALTER TABLE pending_revisions ENABLE ALWAYS TRIGGER record_revision;

-- +goose StatementBegin
DO $$
BEGIN
    EXECUTE format('CREATE TRIGGER no_rewrite BEFORE UPDATE ON revisions FOR EACH ROW WHEN (%s) EXECUTE FUNCTION refuse()', script_condition());
END
$$;
-- +goose StatementEnd
ALTER TABLE revisions ENABLE ALWAYS TRIGGER no_rewrite, ENABLE ALWAYS TRIGGER no_removal;

CALL version_aggregate('customer', 'customers', '{name,email,tax_rate_ppm,metadata}', '[
    {"member": "addresses", "table": "customer_addresses", "parent": "customer_id",
     "members": ["name", "company", "line1", "line2", "city", "region", "postal_code", "country", "phone"]}]');

CALL version_aggregate('order', 'orders', '{
    reference, customer_id, email, status, placed_at, currency, note, metadata, shipping_address, billing_address,
    discount, shipping, tax_rate_ppm, shipping_tax_rate_ppm, prices_include_tax, tax_rounding, rounding}', '[
    {"member": "lines", "table": "order_lines", "parent": "order_id",
     "members": ["sku", "name", "quantity", "unit", "unit_price", "price_per", "discount", "tax_rate_ppm", "metadata"]},
    {"member": "payments", "table": "payments", "parent": "order_id",
     "members": ["kind", "amount", "method", "reference", "paid_at", "created_by", "created_at"]},
    {"member": "shipments", "table": "shipments", "parent": "order_id", "members": ["carrier", "tracking", "shipped_at", "items"]}]');

-- +goose Down
DROP PROCEDURE version_aggregate, define_members;
DROP FUNCTION last_fingerprint, versioned_tables, versioned_roots, script_condition, order_document, customer_document,
    stored_members(orders), stored_members(order_lines), stored_members(payments), stored_members(customers),
    stored_members(customer_addresses), parent_id(order_lines), parent_id(payments),
    stored_members(shipments), parent_id(shipments), parent_id(customer_addresses) CASCADE;
