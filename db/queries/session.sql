-- name: ConfigureQuery :exec
-- As below, for one query outside a transaction.
SELECT set_config('plan_cache_mode', @plan_cache_mode::text, true),
    set_config('enable_seqscan', 'off', true),
    set_config('enable_bitmapscan', 'off', true),
    set_config('jit', 'off', true);

-- name: ConfigureTransaction :exec
-- Settings last for the transaction alone, so that a pooler may share the
-- connection. Queries by key are planned once, and only as index lookups:
-- a plan that suited an empty table would otherwise outlive its emptiness.
SELECT set_config('orderlock.writer', 'server', true),
    set_config('lock_timeout', @lock_timeout::text, true),
    -- A server that vanishes in mid-transaction must not keep its locks.
    set_config('idle_in_transaction_session_timeout', '15s', true),
    set_config('plan_cache_mode', 'force_generic_plan', true),
    set_config('enable_seqscan', 'off', true),
    set_config('enable_bitmapscan', 'off', true),
    set_config('enable_hashjoin', 'off', true),
    set_config('enable_mergejoin', 'off', true),
    set_config('jit', 'off', true);
