-- The implicit lock for SQL from elsewhere. Whatever a script changes, its
-- transaction gives each aggregate one new version, a new tag, a modifier and
-- a revision, and it respects leases. It need not know any of this.
--
-- The server keeps the same books in its own queries, for many aggregates at a
-- time, and says so with a transaction-local setting.
--
-- A script may name itself, and present a lease:
--   SET LOCAL orderlock.actor = 'nightly-import';
--   SET LOCAL orderlock.lease_token = '...';

-- +goose Up

-- The functions keep this search path. Unless pg_temp is named it comes first,
-- and a script's temporary table called orders would stand in for the real one.
SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);
ALTER FUNCTION aggregate_document SET search_path FROM CURRENT;

CREATE FUNCTION script_actor() RETURNS text
LANGUAGE sql STABLE
RETURN coalesce(
    nullif(current_setting('orderlock.actor', true), ''),
    'sql:' || coalesce(nullif(current_setting('role'), 'none'), session_user));

ALTER TABLE payments ALTER created_by SET DEFAULT script_actor();

-- The caller holds the root's row lock, so no lease can come or go meanwhile.
-- +goose StatementBegin
CREATE FUNCTION respect_leases(root_kind aggregate_kind, root_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    presented text := coalesce(current_setting('orderlock.lease_token', true), '');
    lease leases;
BEGIN
    IF presented <> '' AND NOT EXISTS (
        SELECT FROM leases WHERE token = presented AND expires_at > clock_timestamp()
    ) THEN
        RAISE 'the lease in orderlock.lease_token has expired, or was released or broken'
            USING ERRCODE = 'object_not_in_prerequisite_state';
    END IF;

    SELECT * INTO lease FROM leases
    WHERE kind = root_kind AND resource_id = root_id AND expires_at > clock_timestamp()
      AND (mode = 'shared' OR token <> presented);
    IF FOUND THEN
        RAISE '% % is leased to % (%) until %', root_kind, root_id, lease.holder, lease.mode, lease.expires_at
            USING ERRCODE = 'lock_not_available',
                  HINT = 'The holder of a write lease can SET LOCAL orderlock.lease_token.';
    END IF;
END
$$;
-- +goose StatementEnd

-- Runs before a root is inserted or updated, and overrules whatever the script
-- wrote into the bookkeeping columns.
-- +goose StatementBegin
CREATE FUNCTION stamp_root() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    root_kind aggregate_kind := TG_ARGV[0];
BEGIN
    IF TG_OP = 'INSERT' THEN
        NEW.created_by := script_actor();
        NEW.created_at := statement_timestamp();
        NEW.leased_until := '-infinity';
    ELSIF NEW IS NOT DISTINCT FROM OLD THEN
        RETURN NEW;
    ELSE
        IF NEW.id <> OLD.id THEN
            RAISE 'the id of % % cannot change', root_kind, OLD.id USING ERRCODE = 'restrict_violation';
        END IF;
        PERFORM respect_leases(root_kind, OLD.id);
        NEW.created_by := OLD.created_by;
        NEW.created_at := OLD.created_at;
        NEW.leased_until := OLD.leased_until;
    END IF;

    -- The revision is written at commit, so "one past the last revision" is
    -- the same number however often this transaction comes here.
    NEW.version := 1 + coalesce((SELECT max(version) FROM revisions WHERE id = NEW.id AND kind = root_kind), 0);
    NEW.tag := new_tag();
    NEW.modified_by := script_actor();
    NEW.modified_via := '';
    NEW.modified_at := statement_timestamp();
    RETURN NEW;
END
$$;
-- +goose StatementEnd

-- A change to a child is a change to its root. The arguments are the root's
-- table and the child's column that refers to it.
-- +goose StatementBegin
CREATE FUNCTION touch_root() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    IF NEW IS DISTINCT FROM OLD THEN
        EXECUTE format('UPDATE %I SET version = version + 1 WHERE id IN ($1, $2)', TG_ARGV[0])
        USING (to_jsonb(OLD) ->> TG_ARGV[1])::bigint, (to_jsonb(NEW) ->> TG_ARGV[1])::bigint;
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION add_revision(revision revisions) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    revision.children_at := 0;
    revision.children := '';
    INSERT INTO outbox (kinds, ids, versions)
    VALUES (ARRAY[revision.kind], ARRAY[revision.id], ARRAY[revision.version])
    RETURNING entry, 1 INTO revision.entry, revision.slot;
    INSERT INTO revisions SELECT revision.*;
END
$$;
-- +goose StatementEnd

-- Runs at commit, once for each time that a root was stamped. Only the last
-- stamp's tag is still on the row, so one revision holds the final state.
-- +goose StatementBegin
CREATE FUNCTION record_revision() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    r revisions;
BEGIN
    r.kind := TG_ARGV[0];
    IF NEW.tag = OLD.tag OR NOT EXISTS (SELECT FROM roots WHERE kind = r.kind AND id = NEW.id AND tag = NEW.tag) THEN
        RETURN NULL;
    END IF;
    SELECT NEW.id, NEW.version, NEW.tag, NEW.modified_by, '', NEW.modified_at
    INTO r.id, r.version, r.tag, r.modified_by, r.modified_via, r.modified_at;
    r.root := aggregate_document(r.kind, r.id);
    IF EXISTS (
        SELECT FROM revisions
        WHERE id = r.id AND kind = r.kind AND version = r.version - 1 AND action <> 'deleted'
    ) THEN
        r.action := 'updated';
    ELSE
        r.action := 'created';
        r.paths := '[]';
    END IF;
    PERFORM add_revision(r);
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION record_deletion() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    r revisions;
BEGIN
    PERFORM respect_leases(TG_ARGV[0]::aggregate_kind, OLD.id);
    SELECT * INTO r FROM revisions
    WHERE id = OLD.id AND kind = TG_ARGV[0]::aggregate_kind ORDER BY version DESC LIMIT 1;
    -- A root that this transaction inserted was never seen by anyone.
    IF FOUND AND r.action <> 'deleted' THEN
        SELECT r.version + 1, new_tag(), 'deleted', script_actor(), '', statement_timestamp(), '[]', ''
        INTO r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths, r.root;
        PERFORM add_revision(r);
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION refuse() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    RAISE '% on % is refused: it would lose history', TG_OP, TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
DO $$
DECLARE
    -- Spelt out in each trigger: a function would be looked up and inlined for every statement.
    is_script text := $sql$current_setting('orderlock.writer', true) IS DISTINCT FROM 'server'$sql$;
    t record;
BEGIN
    FOR t IN VALUES ('orders', 'order'), ('customers', 'customer') LOOP
        EXECUTE format($sql$
            CREATE TRIGGER stamp_insert BEFORE INSERT ON %1$I
            FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION stamp_root(%2$L);
            CREATE TRIGGER stamp_update BEFORE UPDATE ON %1$I
            FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION stamp_root(%2$L);
            CREATE CONSTRAINT TRIGGER record_insert AFTER INSERT ON %1$I INITIALLY DEFERRED
            FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION record_revision(%2$L);
            CREATE CONSTRAINT TRIGGER record_update AFTER UPDATE ON %1$I INITIALLY DEFERRED
            FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION record_revision(%2$L);
            CREATE TRIGGER record_delete AFTER DELETE ON %1$I
            FOR EACH ROW WHEN (%3$s) EXECUTE FUNCTION record_deletion(%2$L);
            CREATE TRIGGER no_truncate BEFORE TRUNCATE ON %1$I EXECUTE FUNCTION refuse();
        $sql$, t.column1, t.column2, is_script);
    END LOOP;

    FOR t IN VALUES
        ('order_lines', 'orders', 'order_id'),
        ('payments', 'orders', 'order_id'),
        ('customer_addresses', 'customers', 'customer_id')
    LOOP
        EXECUTE format($sql$
            CREATE TRIGGER touch_root AFTER INSERT OR UPDATE OR DELETE ON %1$I
            FOR EACH ROW WHEN (%4$s) EXECUTE FUNCTION touch_root(%2$L, %3$L);
            CREATE TRIGGER no_truncate BEFORE TRUNCATE ON %1$I EXECUTE FUNCTION refuse();
        $sql$, t.column1, t.column2, t.column3, is_script);
    END LOOP;

    CREATE TRIGGER no_removal BEFORE DELETE OR TRUNCATE ON revisions EXECUTE FUNCTION refuse();
    EXECUTE format('CREATE TRIGGER no_rewrite BEFORE UPDATE ON revisions FOR EACH ROW WHEN (%s) EXECUTE FUNCTION refuse()', is_script);
END
$$;
-- +goose StatementEnd

-- +goose Down
ALTER TABLE payments ALTER created_by DROP DEFAULT;
DROP FUNCTION refuse, record_deletion, record_revision, add_revision, touch_root, stamp_root,
    respect_leases, script_actor CASCADE;
