-- Drift is a difference between an aggregate's tables and its last revision. Only
-- a write with the triggers disabled makes one.

-- +goose Up

SELECT set_config('search_path', format('%I, pg_temp', current_schema()), true);

-- The revisions with their bodies in one piece. Servers of schema 4 stored the
-- children apart, and only when they changed.
CREATE VIEW revision_bodies AS
SELECT r.id, r.kind, r.version, r.tag, r.modified_by, r.modified_via, r.modified_at, r.format,
    (r.root || CASE WHEN r.children_at IN (0, r.version) THEN r.children ELSE (
        SELECT c.children FROM revisions c WHERE c.id = r.id AND c.kind = r.kind AND c.version = r.children_at
    ) END)::text AS body
FROM revisions r;

-- What the history says that an aggregate holds now, or NULL if it is deleted or
-- unknown. It applies changes as internal/history does.
-- +goose StatementBegin
CREATE FUNCTION recorded_document(root_kind aggregate_kind, root_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    revision record;
    list record;
    document jsonb;
BEGIN
    FOR revision IN
        SELECT version, tag, format, nullif(body, '')::jsonb AS body FROM revision_bodies
        WHERE id = root_id AND kind = root_kind AND version >= (
            SELECT version FROM revisions WHERE id = root_id AND kind = root_kind AND format = 1 ORDER BY version DESC LIMIT 1)
        ORDER BY version
    LOOP
        IF revision.format = 1 THEN
            document := revision.body;
            CONTINUE;
        END IF;
        document := document || (revision.body -> 'set');
        FOR list IN SELECT * FROM jsonb_each(revision.body -> 'rows') LOOP
            document := document || jsonb_build_object(list.key, ARRAY(
                SELECT coalesce(put.item, old.item)
                FROM jsonb_array_elements(document -> list.key) WITH ORDINALITY AS old(item, place)
                FULL JOIN jsonb_array_elements(list.value -> 'put') WITH ORDINALITY AS put(item, place) ON put.item -> 'id' = old.item -> 'id'
                WHERE old.item IS NULL OR NOT list.value -> 'remove' @> (old.item -> 'id')
                ORDER BY old.place, put.place));
        END LOOP;
    END LOOP;
    IF document IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN document || jsonb_build_object('version', revision.version, 'tag', revision.tag);
END
$$;
-- +goose StatementEnd

-- Says whether a row, or a root with its rows, is as it was recorded. Members that
-- the revision lacks were added later. The server spells out an address's empty
-- members and writes Z for UTC, where the tables may not.
-- +goose StatementBegin
CREATE FUNCTION agrees(stored jsonb, recorded jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF stored IS NULL OR recorded IS NULL THEN
        RETURN stored IS NULL AND recorded IS NULL;
    END IF;
    RETURN NOT EXISTS (
        SELECT FROM jsonb_each(stored) AS member, LATERAL (SELECT recorded -> member.key) AS was(value)
        WHERE member.value <> was.value AND NOT CASE
            WHEN jsonb_typeof(member.value) <> jsonb_typeof(was.value) THEN false
            WHEN jsonb_typeof(member.value) = 'array' THEN NOT EXISTS (
                SELECT FROM ROWS FROM (jsonb_array_elements(member.value), jsonb_array_elements(was.value)) AS rows(now, before)
                WHERE NOT agrees(rows.now, rows.before))
            WHEN jsonb_typeof(member.value) = 'object' THEN member.key <> 'metadata' AND NOT EXISTS (
                SELECT FROM jsonb_object_keys(member.value || was.value) AS key
                WHERE coalesce(member.value ->> key, '') <> coalesce(was.value ->> key, ''))
            ELSE replace(member.value::text, '+00:00"', 'Z"') = was.value::text
        END);
END
$$;
-- +goose StatementEnd

-- The aggregates of one kind, within a range of ids, that have drifted. One that is
-- missing may only be hidden, if row-level security applies.
-- +goose StatementBegin
CREATE FUNCTION drifted(root_kind aggregate_kind, root regclass, above bigint, up_to bigint) RETURNS TABLE (id bigint, version bigint)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY EXECUTE format($sql$
        SELECT id, r.version
        FROM (SELECT id, version FROM %s WHERE id > $2 AND id <= $3) AS r
        FULL JOIN (SELECT DISTINCT id FROM revisions WHERE kind = $1 AND id > $2 AND id <= $3) AS known USING (id)
        WHERE (r.version IS NOT NULL OR NOT $4)
            AND NOT agrees(%I(id) - '{created_by,created_at,modified_by,modified_via,modified_at}'::text[], recorded_document($1, id))
    $sql$, root, root_kind || '_document') USING root_kind, above, up_to, row_security_active(root);
END
$$;
-- +goose StatementEnd

-- sqlc cannot read this view, so it is made in a block.
-- +goose StatementBegin
DO $$
BEGIN
    CREATE OR REPLACE VIEW orderlock_drift AS
    SELECT k.kind, d.id, d.version FROM versioned_roots() AS k, drifted(k.kind, k.root, 0, 9223372036854775807) AS d;
END
$$;
-- +goose StatementEnd

DROP VIEW roots, documents;
DROP FUNCTION comparable, aggregate_document;

-- Records each drifted aggregate as a new version, whether or not it is leased, and
-- returns how many there were. It reports its progress, and locks rows only at the end.
-- +goose StatementBegin
CREATE FUNCTION reconcile() RETURNS bigint
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    k record;
    above bigint;
    up_to bigint;
    step bigint;
    checked bigint;
    found_kinds aggregate_kind[] := '{}';
    found_ids bigint[] := '{}';
    recorded bigint := 0;
BEGIN
    FOR k IN SELECT * FROM versioned_roots() LOOP
        SELECT 0, 0 INTO above, checked;
        WHILE above < 9223372036854775807 LOOP
            EXECUTE format('SELECT max(id), count(*) FROM (SELECT id FROM %s WHERE id > $1 ORDER BY id LIMIT 20000) AS next', k.root)
            INTO up_to, step USING above;
            IF step < 20000 THEN
                up_to := 9223372036854775807;
            END IF;
            SELECT found_kinds || array_agg(k.kind), found_ids || array_agg(id) INTO found_kinds, found_ids
            FROM drifted(k.kind, k.root, above, up_to);
            SELECT up_to, checked + step INTO above, checked;
            IF step > 0 THEN
                RAISE INFO 'compared % rows of % with their history', checked, k.root;
            END IF;
        END LOOP;
    END LOOP;

    PERFORM set_config('orderlock.writer', 'api', true);
    FOR k IN SELECT * FROM unnest(found_kinds, found_ids) AS d(kind, id) JOIN versioned_roots() USING (kind) ORDER BY kind DESC, id LOOP
        BEGIN
            EXECUTE format('SELECT FROM %s WHERE id = $1 FOR NO KEY UPDATE', k.root) USING k.id;
            INSERT INTO pending_revisions (id, kind, deleted) VALUES (k.id, k.kind, NOT row_security_active(k.root)) ON CONFLICT DO NOTHING;
            PERFORM set_config('orderlock.held', format(',%s:%s,', k.kind, k.id), true);
            EXECUTE format($sql$
                UPDATE %s SET version = greatest(version, last_version($1, id) + 1), tag = new_tag(),
                    modified_by = script_actor(), modified_via = '', modified_at = clock_timestamp()
                WHERE id = $2
            $sql$, k.root) USING k.kind, k.id;
            recorded := recorded + 1;
        EXCEPTION WHEN integrity_constraint_violation OR plpgsql_error OR insufficient_privilege THEN
            RAISE INFO '% % stays in orderlock_drift, since the database refuses to update it: %', k.kind, k.id, SQLERRM;
        END;
    END LOOP;
    RETURN recorded;
END
$$;
-- +goose StatementEnd

-- Servers of schema 4 served each aggregate from its last revision, and hid whatever
-- else the tables held. That is served from now on, so it gets a version.
SELECT reconcile();

-- Later migrations share this transaction, and cannot alter a table whose triggers are still to run.
SET CONSTRAINTS ALL IMMEDIATE;

-- +goose Down
DROP VIEW orderlock_drift, revision_bodies;
DROP FUNCTION reconcile, drifted, agrees, recorded_document;
-- The second migration drops these names.
CREATE VIEW orderlock_drift AS SELECT;
CREATE VIEW roots AS SELECT;
CREATE VIEW documents AS SELECT;
CREATE FUNCTION comparable() RETURNS integer RETURN NULL::integer;
CREATE FUNCTION aggregate_document() RETURNS integer RETURN NULL::integer;
