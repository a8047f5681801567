-- A webhook is a consumer of the feed whose cursor the database keeps.

-- +goose Up

CREATE TABLE webhooks (
    id                bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    url               text NOT NULL,
    -- Signing needs the secret itself, so it cannot be stored as a hash.
    secret            text NOT NULL,
    created_by        text NOT NULL,
    created_at        timestamptz NOT NULL DEFAULT statement_timestamp(),
    -- The receiver has accepted every change up to here.
    cursor            text NOT NULL,
    -- How many changes the page after the cursor had when it was sent, or 0. A repeat has no more.
    pending           integer NOT NULL DEFAULT 0,
    last_delivered_at timestamptz,
    -- The attempts that have failed since the last delivery.
    failures          integer NOT NULL DEFAULT 0,
    last_error        text,
    last_error_at     timestamptz,
    -- The one server that may deliver, for as long as it keeps renewing this.
    claimed_by        text NOT NULL DEFAULT '',
    claimed_until     timestamptz NOT NULL DEFAULT 'epoch'
) WITH (fillfactor = 50);

-- +goose Down
DROP TABLE webhooks;
