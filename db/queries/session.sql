-- name: ConfigureQuery :exec
-- As below, for one query outside a transaction.
SELECT set_config('plan_cache_mode', @plan_cache_mode::text, true),
    CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN set_config('synchronous_commit', 'on', true) END,
    set_config('enable_seqscan', 'off', true),
    set_config('enable_bitmapscan', 'off', true),
    set_config('jit', 'off', true);

-- name: ConfigureTransaction :exec
-- Settings last for the transaction alone, so that a pooler may share the
-- connection. Queries by key are planned once, and only as index lookups:
-- a plan that suited an empty table would otherwise outlive its emptiness.
SELECT set_config('orderlock.writer', 'api', true),
    set_config('lock_timeout', @lock_timeout::text, true),
    -- A server that vanishes in mid-transaction must not keep its locks.
    set_config('idle_in_transaction_session_timeout', '15s', true),
    -- An acknowledged write must outlive a crash, and a failover to a synchronous standby.
    CASE WHEN current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN set_config('synchronous_commit', 'on', true) END,
    -- transaction_timeout would end the session, perhaps with COMMIT on its way, and so
    -- hide the outcome. Its limit goes on each statement, where it only rolls back.
    CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN
        set_config('statement_timeout', (1000 * extract(epoch FROM least(
            current_setting('transaction_timeout', true)::interval,
            nullif(current_setting('statement_timeout'), '0')::interval)))::bigint::text, true)
        || set_config('transaction_timeout', '0', true)
    END,
    set_config('plan_cache_mode', 'force_generic_plan', true),
    set_config('enable_seqscan', 'off', true),
    set_config('enable_bitmapscan', 'off', true),
    set_config('enable_hashjoin', 'off', true),
    set_config('enable_mergejoin', 'off', true),
    set_config('jit', 'off', true);

-- name: ConfigureSnapshot :exec
-- A snapshot waits for its reader between queries, but must not outlive a server that has vanished.
SELECT set_config('idle_in_transaction_session_timeout', '1min', true), set_config('transaction_read_only', 'on', true),
    CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN set_config('transaction_timeout', '0', true) END;

-- name: OverrideDefaults :exec
-- Replaces defaults that the database or the role may have been given: for the
-- session, or behind a pooler for one transaction.
SELECT set_config('search_path', @search_path::text, @is_local::boolean),
    set_config('default_transaction_isolation', 'read committed', @is_local::boolean),
    set_config('idle_session_timeout', '0', @is_local::boolean),
    set_config('bytea_output', 'hex', @is_local::boolean);

-- name: FlushesToDisk :one
SELECT current_setting('fsync')::boolean;

-- name: LockRange :exec
-- The advisory lock that stands for a range of rows, also those not yet inserted. It ends with the transaction.
SELECT pg_advisory_xact_lock(hashtextextended('orderlock/' || @name::text, 0));

-- name: InspectSchema :one
SELECT schema_version()::bigint AS version, schema_fingerprint()::bigint AS fingerprint,
    has_owners_triggers()::boolean AS has_owners_triggers, has_disabled_triggers()::boolean AS has_disabled_triggers;

-- name: KeepTriggersAlwaysOn :exec
SELECT keep_triggers_always_on();

-- name: CheckAssumptions :exec
SELECT check_assumptions(@known_version::bigint, @known_fingerprint::bigint, @expects_triggers::boolean);

-- name: AnnounceHeld :exec
-- The migration that defines the triggers explains these settings.
SELECT set_config('orderlock.held', @held::text, true), set_config('orderlock.reads_back', @reads_back::text, true);

-- name: FireDeferredTriggers :exec
SET CONSTRAINTS ALL IMMEDIATE;
