-- The implicit lock for SQL from elsewhere, for any kind of aggregate. Whatever a
-- script changes, its transaction gives each aggregate one new version, a new tag,
-- a modifier and a revision, and it respects leases. It need not know any of this.
--
-- The server does the same in its own statements, for many aggregates at a time,
-- so the triggers leave those alone. It says what it does in settings of its
-- session or its transaction, which count only for a role that may write history:
--   orderlock.writer      is 'api'
--   orderlock.held        lists the aggregates whose leases it has checked: ',order:42,'
--   orderlock.reads_back  is 'on' if it records what the tables hold after its writes

-- +goose Up

-- The functions keep this search path. Unless pg_temp is named it comes first,
-- and a script's temporary table called orders would stand in for the real one.
SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);

DROP FUNCTION record_deletion, record_revision, add_revision, touch_root, stamp_root CASCADE;
DROP TRIGGER no_rewrite ON revisions;

-- internal/history describes the formats. The column has no default, so a server
-- of schema 4, which does not know it, can commit no change.
ALTER TABLE revisions
    ADD format smallint NOT NULL DEFAULT 1,
    ALTER children SET DEFAULT '',
    ALTER children_at SET DEFAULT 0;
ALTER TABLE revisions ALTER format DROP DEFAULT;

-- The aggregates that open transactions have given a new version, whose revisions
-- are written at commit. No row outlives its transaction.
CREATE UNLOGGED TABLE pending_revisions (
    id      bigint NOT NULL,
    kind    aggregate_kind NOT NULL,
    actor   text NOT NULL DEFAULT script_actor(),
    deleted boolean NOT NULL DEFAULT false,
    PRIMARY KEY (id, kind)
);

-- A logical replica gets its versions and revisions from the primary, and must make none.
CREATE FUNCTION is_replicating() RETURNS boolean
LANGUAGE sql
RETURN current_query() IS NULL AND current_setting('session_replication_role') = 'replica';

-- Says whether a trigger of the given table's should act. Whoever may execute a
-- trigger's function may put it on a table of their own, and a restore without
-- privileges gives that right to everyone.
-- +goose StatementBegin
CREATE FUNCTION should_act(table_schema name) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF table_schema <> current_schema() THEN
        RAISE 'this trigger serves only the tables of the schema %', current_schema() USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN NOT is_replicating();
END
$$;
-- +goose StatementEnd

CREATE FUNCTION in_server_transaction() RETURNS boolean
LANGUAGE sql STABLE
RETURN current_setting('orderlock.writer', true) IS NOT DISTINCT FROM 'api'
    AND has_table_privilege(coalesce(nullif(current_setting('role'), 'none'), session_user), 'revisions'::regclass, 'INSERT');

CREATE FUNCTION server_holds(root_kind aggregate_kind, root_id bigint) RETURNS boolean
LANGUAGE sql STABLE
RETURN in_server_transaction() AND strpos(coalesce(current_setting('orderlock.held', true), ''), format(',%s:%s,', root_kind, root_id)) > 0;

-- +goose StatementBegin
CREATE FUNCTION is_pending(root_kind aggregate_kind, root_id bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pending_revisions WHERE id = root_id AND kind = root_kind);
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION last_version(root_kind aggregate_kind, root_id bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT version FROM revisions WHERE id = root_id AND kind = root_kind ORDER BY version DESC LIMIT 1), 0);
END
$$;
-- +goose StatementEnd

-- Says whether the server is writing this aggregate, and will read it back. What
-- the owner's triggers do to it meanwhile is then part of the server's version.
-- +goose StatementBegin
CREATE FUNCTION server_records(root_kind aggregate_kind, root_id bigint, root_version bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN current_setting('orderlock.reads_back', true) IS NOT DISTINCT FROM 'on' AND in_server_transaction()
        AND NOT is_pending(root_kind, root_id)
        AND (server_holds(root_kind, root_id) OR root_version > last_version(root_kind, root_id));
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION last_lease_ends(root_kind aggregate_kind, root_id bigint) RETURNS timestamptz
LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT max(expires_at) FROM leases WHERE kind = root_kind AND resource_id = root_id), '-infinity');
END
$$;
-- +goose StatementEnd

-- The live leases of an aggregate as a JSON array, the last to expire first.
-- +goose StatementBegin
CREATE FUNCTION live_leases(root_kind aggregate_kind, root_id bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT json_agg(l ORDER BY l.expires_at DESC) FROM leases l
        WHERE l.resource_id = root_id AND l.kind = root_kind AND l.expires_at > clock_timestamp());
END
$$;
-- +goose StatementEnd

-- Gives an aggregate a new version, unless this transaction has done so.
-- +goose StatementBegin
CREATE FUNCTION touch(root_kind aggregate_kind, root_table text, root_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT is_pending(root_kind, root_id) THEN
        EXECUTE format('UPDATE %I SET version = version + 1 WHERE id = $2 AND NOT server_records($1, $2, version)', root_table)
        USING root_kind, root_id;
    END IF;
END
$$;
-- +goose StatementEnd

-- The triggers' functions turn sequential scans off. A plan that was made while a
-- table was small is kept, and would make a long script take quadratic time.

-- Runs before a root is inserted or updated, and overrules whatever the script
-- wrote into the bookkeeping columns. A change to other columns alone is no new version.
-- +goose StatementBegin
CREATE FUNCTION stamp_root() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    root_kind aggregate_kind := TG_ARGV[0];
    least_version bigint := 1;
BEGIN
    IF NOT should_act(TG_TABLE_SCHEMA) THEN
        RETURN NEW;
    ELSIF TG_OP = 'INSERT' THEN
        NEW.created_by := script_actor();
        NEW.created_at := statement_timestamp();
        NEW.leased_until := last_lease_ends(root_kind, NEW.id);
    ELSE
        IF NEW.id <> OLD.id THEN
            RAISE 'the id of % % cannot change', root_kind, OLD.id USING ERRCODE = 'restrict_violation';
        END IF;
        IF (NEW.version, NEW.tag, NEW.created_by, NEW.created_at, NEW.modified_by, NEW.modified_via, NEW.modified_at)
            = (OLD.version, OLD.tag, OLD.created_by, OLD.created_at, OLD.modified_by, OLD.modified_via, OLD.modified_at)
            AND stored_members(NEW) = stored_members(OLD)
            -- A lease that a server of schema 4 grants must still keep others out.
            AND (NEW.leased_until = OLD.leased_until OR current_setting('orderlock.writer', true) = 'server')
        THEN
            IF NEW.leased_until <> OLD.leased_until THEN
                NEW.leased_until := last_lease_ends(root_kind, OLD.id);
            END IF;
            RETURN NEW;
        END IF;
        NEW.created_by := OLD.created_by;
        NEW.created_at := OLD.created_at;
        NEW.leased_until := OLD.leased_until;
        IF server_records(root_kind, OLD.id, OLD.version) THEN
            SELECT OLD.version, OLD.tag, OLD.modified_by, OLD.modified_via, OLD.modified_at
            INTO NEW.version, NEW.tag, NEW.modified_by, NEW.modified_via, NEW.modified_at;
            RETURN NEW;
        END IF;
        IF NOT server_holds(root_kind, OLD.id) THEN
            PERFORM respect_leases(root_kind, OLD.id);
        END IF;
        least_version := OLD.version;
        IF in_server_transaction() AND NOT is_pending(root_kind, OLD.id) THEN
            least_version := OLD.version + 1; -- the server may have yet to write OLD's revision
        END IF;
    END IF;

    -- The revision is written at commit, so "one past the last revision" is
    -- the same number however often this transaction comes here.
    NEW.version := greatest(last_version(root_kind, NEW.id) + 1, least_version);
    NEW.tag := new_tag();
    NEW.modified_by := script_actor();
    NEW.modified_via := '';
    NEW.modified_at := statement_timestamp();
    RETURN NEW;
END
$$;
-- +goose StatementEnd

-- Runs when the server notes a lease on a root. That is no new version, so it undoes
-- what one of the owner's triggers has done to the modifier or the times.
-- +goose StatementBegin
CREATE FUNCTION keep_stamp() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    SELECT OLD.created_by, OLD.created_at, OLD.modified_by, OLD.modified_via, OLD.modified_at
    INTO NEW.created_by, NEW.created_at, NEW.modified_by, NEW.modified_via, NEW.modified_at;
    RETURN NEW;
END
$$;
-- +goose StatementEnd

-- Runs after a root is written, and asks for its revision. It also catches a
-- member that one of the owner's triggers changed after stamp_root had looked.
-- +goose StatementBegin
CREATE FUNCTION note_root() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    root_kind aggregate_kind := TG_ARGV[0];
BEGIN
    IF NOT should_act(TG_TABLE_SCHEMA) THEN
        RETURN NULL;
    ELSIF TG_OP = 'DELETE' THEN
        PERFORM respect_leases(root_kind, OLD.id);
        INSERT INTO pending_revisions (id, kind, deleted) VALUES (OLD.id, root_kind, true) ON CONFLICT (id, kind) DO UPDATE SET deleted = true;
        RETURN NULL;
    ELSIF TG_OP = 'UPDATE' AND NEW.tag = OLD.tag THEN
        IF NEW.version <> OLD.version OR stored_members(NEW) <> stored_members(OLD) THEN
            PERFORM touch(root_kind, TG_TABLE_NAME, NEW.id);
        END IF;
        RETURN NULL;
    END IF;
    INSERT INTO pending_revisions (id, kind) VALUES (NEW.id, root_kind) ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- A change to a child is a change to its root. The arguments are the kind, the
-- root's table, and the sequence that gives the children their positions.
-- +goose StatementBegin
CREATE FUNCTION touch_root() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    root_kind aggregate_kind := TG_ARGV[0];
BEGIN
    IF NOT should_act(TG_TABLE_SCHEMA) THEN
        RETURN NULL;
    END IF;
    IF TG_OP = 'UPDATE' AND (parent_id(NEW), NEW.position) = (parent_id(OLD), OLD.position) AND stored_members(NEW) = stored_members(OLD) THEN
        RETURN NULL;
    END IF;
    IF TG_OP <> 'INSERT' THEN
        PERFORM touch(root_kind, TG_ARGV[1], parent_id(OLD));
    END IF;
    IF TG_OP = 'INSERT' OR TG_OP = 'UPDATE' AND parent_id(NEW) <> parent_id(OLD) THEN
        PERFORM touch(root_kind, TG_ARGV[1], parent_id(NEW));
    END IF;
    -- The next row must go last, whatever position the script chose for this one.
    IF TG_OP <> 'DELETE' AND NEW.position IS DISTINCT FROM OLD.position AND nextval(TG_ARGV[2]) < NEW.position THEN
        IF NEW.position > 9007199254740991 THEN
            RAISE 'a position may be at most 9007199254740991' USING ERRCODE = 'check_violation';
        END IF;
        PERFORM setval(TG_ARGV[2], NEW.position);
    END IF;
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- Runs at commit, once for each aggregate that was changed, and records what its
-- tables then hold. The server works out the paths later, so that comparing is written once.
-- +goose StatementBegin
CREATE FUNCTION record_revision() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET enable_seqscan = off AS $$
DECLARE
    document jsonb;
    last record;
    existed boolean;
    was_deleted boolean;
    r revisions;
BEGIN
    IF NOT should_act(TG_TABLE_SCHEMA) THEN
        RETURN NULL;
    END IF;
    DELETE FROM pending_revisions WHERE id = NEW.id AND kind = NEW.kind RETURNING deleted INTO was_deleted;
    EXECUTE format('SELECT %I($1)', NEW.kind || '_document') INTO document USING NEW.id;
    SELECT version, action INTO last FROM revisions WHERE id = NEW.id AND kind = NEW.kind ORDER BY version DESC LIMIT 1;
    existed := FOUND AND last.action <> 'deleted';

    IF document IS NOT NULL THEN
        SELECT * INTO r.version, r.tag, r.modified_by, r.modified_via, r.modified_at
        FROM jsonb_to_record(document) AS d(version bigint, tag text, modified_by text, modified_via text, modified_at timestamptz);
        r.root := document - '{version,tag,modified_by,modified_via,modified_at}'::text[];
        r.action := CASE WHEN existed THEN 'updated' ELSE 'created' END;
        r.paths := CASE WHEN NOT existed THEN '[]' END;
    ELSIF NOT was_deleted THEN
        RAISE 'row-level security hides % % from the owner of its table, so its new version cannot be recorded', NEW.kind, NEW.id
            USING ERRCODE = 'insufficient_privilege';
    ELSIF existed THEN
        SELECT last.version + 1, new_tag(), 'deleted', NEW.actor, '', statement_timestamp(), '[]', ''
        INTO r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths, r.root;
        WITH ended AS (DELETE FROM leases WHERE kind = NEW.kind AND resource_id = NEW.id AND expires_at > clock_timestamp() RETURNING *)
        INSERT INTO lease_events (kind, resource_id, lease_id, action, mode, holder, actor)
        SELECT kind, resource_id, id, 'released', mode, holder, NEW.actor FROM ended ORDER BY id;
    ELSE
        RETURN NULL; -- nobody else ever saw it
    END IF;

    INSERT INTO outbox (kinds, ids, versions) VALUES (ARRAY[NEW.kind], ARRAY[NEW.id], ARRAY[r.version]) RETURNING entry INTO r.entry;
    INSERT INTO revisions (id, kind, version, tag, action, modified_by, modified_via, modified_at, paths, format, root, entry, slot)
    VALUES (NEW.id, NEW.kind, r.version, r.tag, r.action, r.modified_by, r.modified_via, r.modified_at, r.paths, 1, r.root, r.entry, 1);
    RETURN NULL;
END
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION refuse() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF is_replicating() THEN
        RETURN NEW;
    END IF;
    RAISE '% on % is refused: it would lose history', TG_OP, TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END
$$;
-- +goose StatementEnd

-- +goose Down
-- This only clears the way for the earlier migrations, which drop what it leaves.
-- A database that is to serve on schema 4 again must be restored from a backup.
DROP TABLE pending_revisions;
DROP FUNCTION note_root, keep_stamp, touch, live_leases, last_lease_ends, server_records, last_version, is_pending, server_holds,
    in_server_transaction, should_act, is_replicating CASCADE;
CREATE FUNCTION record_deletion() RETURNS integer RETURN NULL::integer;
CREATE FUNCTION add_revision() RETURNS integer RETURN NULL::integer;
