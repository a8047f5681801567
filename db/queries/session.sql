-- name: ConfigureSession :exec
-- Replaces the defaults that the database or the role may have been given: for the session, or
-- behind a pooler for one transaction. Queries by key are planned once, and only as index
-- lookups: a plan that suited an empty table would otherwise outlive its emptiness.
SELECT set_config(name, setting, @is_local::boolean) FROM (VALUES
    ('search_path', @search_path::text),
    ('orderlock.writer', 'api'),
    ('default_transaction_isolation', 'read committed'),
    ('bytea_output', 'hex'),
    ('idle_session_timeout', '0'),
    -- A server that vanishes in mid-transaction must not keep its locks.
    ('idle_in_transaction_session_timeout', '15s'),
    ('synchronous_commit', CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN 'on' END),
    -- transaction_timeout would end the session, perhaps with COMMIT on its way, and so
    -- hide the outcome. Its limit goes on each statement, where it only rolls back.
    ('statement_timeout', CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN (1000 * extract(epoch FROM least(
        current_setting('transaction_timeout', true)::interval,
        nullif(current_setting('statement_timeout'), '0')::interval)))::bigint::text END),
    ('transaction_timeout', CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN '0' END),
    ('plan_cache_mode', 'force_generic_plan'),
    ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'),
    ('enable_hashjoin', 'off'),
    ('enable_mergejoin', 'off'),
    ('jit', 'off')
) AS wanted(name, setting)
WHERE setting IS NOT NULL;

-- name: ConfigureSearch :exec
-- A query with optional filters is planned for its arguments.
SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('enable_hashjoin', 'on', true), set_config('enable_mergejoin', 'on', true);

-- name: ConfigureTransaction :exec
SELECT set_config('lock_timeout', @lock_timeout::text, true),
    -- An acknowledged write must outlive a crash, and a failover to a synchronous standby.
    -- The server's configuration may have been reloaded since the session began.
    CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN set_config('synchronous_commit', 'on', true) END;

-- name: LimitStatements :exec
SELECT set_config('statement_timeout', @milliseconds::text, true);

-- name: ConfigureSnapshot :exec
-- A snapshot waits for its reader between queries, but must not outlive a server that has vanished.
SELECT set_config('idle_in_transaction_session_timeout', '1min', true), set_config('transaction_read_only', 'on', true),
    set_config('plan_cache_mode', 'force_custom_plan', true);

-- name: FlushesToDisk :one
SELECT current_setting('fsync')::boolean;

-- name: LockRange :exec
-- The advisory lock that stands for a range of rows, also those not yet inserted. It ends with the transaction.
SELECT pg_advisory_xact_lock(hashtextextended('orderlock/' || @name::text, 0));

-- name: InspectSchema :one
SELECT schema_version()::bigint AS version, schema_fingerprint()::bigint AS fingerprint,
    has_owners_triggers()::boolean AS has_owners_triggers, has_disabled_triggers()::boolean AS has_disabled_triggers,
    has_owners_constraints()::boolean AS has_owners_constraints;

-- name: KeepTriggersAlwaysOn :exec
SELECT keep_triggers_always_on();

-- name: CheckAssumptions :exec
SELECT check_assumptions(@known_version::bigint, @known_fingerprint::bigint, @expects_triggers::boolean);

-- name: AnnounceHeld :exec
-- The migration that defines the triggers explains these settings.
SELECT set_config('orderlock.held', @held::text, true), set_config('orderlock.reads_back', @reads_back::text, true);

-- name: FireDeferredTriggers :exec
SET CONSTRAINTS ALL IMMEDIATE;
