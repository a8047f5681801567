-- How a running server follows changes to the schema: later migrations, and what
-- the database's owner does to the versioned tables.

-- +goose Up

CREATE FUNCTION own_triggers() RETURNS name[]
LANGUAGE sql IMMUTABLE
RETURN '{zz_stamp,zz_keep,zz_defaults,_note_row,_note_update,_touch_root,no_truncate}'::name[];

-- Says whether a write may store something other than what it wrote: through a trigger,
-- a rule, row-level security, or a foreign key that acts when a child row goes.
-- +goose StatementBegin
CREATE FUNCTION has_owners_triggers() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid = ANY (versioned_tables()) AND NOT tgisinternal AND tgenabled <> 'D'
            AND tgname <> ALL (own_triggers())
    ) OR EXISTS (
        SELECT FROM pg_class WHERE oid = ANY (versioned_tables()) AND relrowsecurity
    ) OR EXISTS (
        SELECT FROM pg_rewrite WHERE ev_class = ANY (versioned_tables())
    ) OR EXISTS (
        SELECT FROM pg_constraint WHERE confrelid = ANY (versioned_tables()) AND confrelid NOT IN (SELECT root FROM versioned_roots())
            AND (confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r')));
END
$$;
-- +goose StatementEnd

-- Says whether the tables have a check, an index or a foreign key that could refuse a row by a rule that the server
-- does not know. Each version must then be written to them, where otherwise the last of several will do.
-- +goose StatementBegin
CREATE FUNCTION has_owners_constraints() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM pg_constraint WHERE conrelid = ANY (versioned_tables()) AND conname <> 'order_lines_total'
            AND (contype IN ('c', 'x') OR contype = 'f' AND confrelid <> ALL (versioned_tables()))
    ) OR EXISTS (
        SELECT FROM pg_constraint WHERE confrelid = ANY (versioned_tables()) AND confrelid NOT IN (SELECT root FROM versioned_roots())
    ) OR EXISTS (
        SELECT FROM pg_index JOIN pg_class c ON c.oid = indexrelid
        WHERE indrelid = ANY (versioned_tables()) AND (indisunique AND NOT indisprimary OR indexprs IS NOT NULL) AND c.relname <> ALL ('{
            orders_reference, orders_tidy_reference, orders_placed_in_block, orders_reference_in_block, orders_email_in_block,
            order_lines_sku, payments_reference, customers_name_prefix, customers_email_prefix}')
    ) OR EXISTS (
        SELECT FROM pg_constraint JOIN pg_type t ON t.oid = contypid
        WHERE contype = 'c' AND conname <> t.typname || '_check' AND t.oid IN (SELECT atttypid FROM pg_attribute WHERE attrelid = ANY (versioned_tables()))
    ) OR EXISTS (
        SELECT FROM pg_class WHERE oid = to_regclass('order_totals') AND relchecks > 0
    ) OR EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid = to_regclass('order_totals') AND NOT tgisinternal);
END
$$;
-- +goose StatementEnd

-- Says whether the tables can just now be written without a new version.
-- +goose StatementBegin
CREATE FUNCTION has_disabled_triggers() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (versioned_tables()) AND tgenabled = 'D' AND tgname = ANY (own_triggers()));
END
$$;
-- +goose StatementEnd

-- A number that changes whenever the versioned tables or their triggers are altered,
-- even if they are altered back, as a load with the triggers disabled does.
-- +goose StatementBegin
CREATE FUNCTION schema_fingerprint() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT sum(hashtext(xmin::text)) FROM pg_trigger WHERE tgrelid = ANY (versioned_tables()))
        + (SELECT sum(hashtext(xmin::text)) FROM pg_class WHERE oid = ANY (versioned_tables()))
        + (SELECT sum(hashtext(xmin::text)) FROM pg_index WHERE indrelid = ANY (versioned_tables()) AND (indisunique OR indisexclusion OR indexprs IS NOT NULL));
END
$$;
-- +goose StatementEnd

-- ALTER TABLE ... ENABLE TRIGGER, which ends a bulk load, leaves a trigger that no
-- longer fires with session_replication_role = replica. This puts that right.
-- +goose StatementBegin
CREATE FUNCTION keep_triggers_always_on() RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
    t record;
BEGIN
    FOR t IN
        SELECT tgrelid::regclass AS on_table, tgname FROM pg_trigger
        WHERE tgrelid = ANY (versioned_tables()) AND tgenabled = 'O' AND tgname = ANY (own_triggers())
    LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', t.on_table, t.tgname);
    END LOOP;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION schema_version() RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT max(version_id) FROM goose_db_version);
END
$$;
-- +goose StatementEnd

-- What a rule writes passes for the server's own statement, and would get no version.
-- So no rule may name a versioned table in its action, or use a view or a function that could.
-- +goose StatementBegin
CREATE FUNCTION refuse_writing_rules() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    culprit text;
BEGIN
    SELECT format('%I on %s', rulename, ev_class::regclass) INTO culprit FROM pg_rewrite r
    WHERE ev_class = ANY (versioned_tables()) AND ev_enabled <> 'D' AND (
        EXISTS (SELECT FROM pg_class c WHERE c.oid = ANY (versioned_tables())
            AND pg_get_ruledef(r.oid) ~ ('\m(INSERT INTO|UPDATE|DELETE FROM) (ONLY )?(\S+\.)?' || c.relname || '\M'))
        OR EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid) AND (
            d.refclassid = 'pg_proc'::regclass OR d.refobjid <> r.ev_class AND d.refobjid IN (SELECT ev_class FROM pg_rewrite))));
    IF FOUND THEN
        RAISE 'the rule % could change an aggregate without giving it a version; use a trigger in its place', culprit;
    END IF;
END
$$;
-- +goose StatementEnd

-- The fingerprint as it was when the calling statement was planned. It is declared
-- IMMUTABLE so that it is worked out only then. PostgreSQL plans a statement again
-- whenever a table that it names is altered, which is just when the fingerprint changes.
-- +goose StatementBegin
CREATE FUNCTION planned_fingerprint(VARIADIC tables regclass[]) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN schema_fingerprint();
END
$$;
-- +goose StatementEnd

-- Ends a server's transaction if what it assumed about the schema is no longer so.
-- It runs after the writes, whose locks keep the schema as it is until the commit.
-- +goose StatementBegin
CREATE FUNCTION check_assumptions(known_version bigint, known_fingerprint bigint, reads_back boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM goose_db_version WHERE version_id > known_version) THEN
        RAISE 'the schema is at version %, and this server knows only %', schema_version(), known_version USING ERRCODE = 'OL001';
    ELSIF last_fingerprint() <> known_fingerprint AND schema_fingerprint() <> known_fingerprint THEN
        RAISE 'the tables have been altered since this server last looked' USING ERRCODE = 'OL002';
    ELSIF reads_back THEN
        PERFORM refuse_writing_rules();
    END IF;
END
$$;
-- +goose StatementEnd

-- Ends a transaction that has sent its commit along with a conditional write, if that write missed a row.
-- +goose StatementBegin
CREATE FUNCTION too_few_rows() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'another write came first; the server will look again' USING ERRCODE = 'OL003';
END
$$;
-- +goose StatementEnd

-- +goose Down
DROP FUNCTION too_few_rows, has_owners_constraints, check_assumptions, refuse_writing_rules, schema_version, keep_triggers_always_on, planned_fingerprint, schema_fingerprint,
    has_disabled_triggers, has_owners_triggers, own_triggers;
