-- Who is calling, what they have asked before, and what they hold.

-- +goose Up

CREATE TABLE api_keys (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL,
    role       text NOT NULL CHECK (role IN ('reader', 'writer', 'admin')),
    delegate   boolean NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE idempotency_keys (
    -- A hash of the API key, the actor and the Idempotency-Key.
    scope       bytea PRIMARY KEY,
    -- A hash of the method, path and body.
    fingerprint bytea NOT NULL,
    -- JSON that names the revisions from which the answer is rendered again.
    receipt     text NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX idempotency_keys_age ON idempotency_keys (created_at);

-- A row lasts until its lease is released, broken, or found to have expired.
-- Rows change only under the root's row lock, so ids rise for each aggregate.
CREATE TABLE leases (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind        aggregate_kind NOT NULL,
    resource_id bigint NOT NULL,
    mode        text NOT NULL CHECK (mode IN ('write', 'exclusive', 'shared')),
    holder      text NOT NULL,
    token       text NOT NULL UNIQUE,
    "group"     text NOT NULL,
    ttl_seconds integer NOT NULL,
    acquired_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    expires_at  timestamptz NOT NULL
);

CREATE INDEX leases_resource ON leases (resource_id, kind);
CREATE INDEX leases_holder ON leases (holder, "group");
CREATE INDEX leases_expiry ON leases (expires_at);

CREATE TABLE lease_events (
    id          bigint GENERATED ALWAYS AS IDENTITY,
    kind        aggregate_kind NOT NULL,
    resource_id bigint NOT NULL,
    lease_id    bigint NOT NULL,
    action      text NOT NULL CHECK (action IN ('acquired', 'renewed', 'released', 'expired', 'broken')),
    mode        text NOT NULL,
    holder      text NOT NULL,
    actor       text NOT NULL,
    at          timestamptz NOT NULL DEFAULT statement_timestamp(),
    PRIMARY KEY (resource_id, kind, id)
);

CREATE UNIQUE INDEX lease_events_acquired ON lease_events (lease_id) WHERE action = 'acquired';

CREATE TABLE statements (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id  bigint NOT NULL,
    requested_by text NOT NULL,
    requested_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    completed_at timestamptz,
    order_count  bigint NOT NULL DEFAULT 0,
    totals       json NOT NULL DEFAULT '[]'
);

CREATE INDEX statements_pending ON statements (customer_id, id) WHERE completed_at IS NULL;

-- +goose Down
DROP TABLE statements, lease_events, leases, idempotency_keys, api_keys;
