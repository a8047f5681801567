-- db/queries/orders.sql says why these queries look as they do.

-- name: UpdateTicket :many
UPDATE tickets SET version = version + 1, (tag, modified_by, modified_via, modified_at, title, status) = (
    SELECT tag, modified_by, modified_via, modified_at, title, status FROM jsonb_populate_record(tickets.*, edited.changes))
FROM (SELECT sqlc.arg(changes)::text::jsonb AS changes) AS edited
WHERE tickets.id = @id AND tickets.version = @version AND tickets.tag = @tag
  AND (@leases_checked::boolean OR tickets.leased_until <= clock_timestamp())
RETURNING tickets.id;

-- name: InsertTickets :many
INSERT INTO tickets (tag, created_by, created_at, modified_by, modified_via, modified_at, title, status)
SELECT tag, modified_by, modified_at, modified_by, modified_via, modified_at, title, status
FROM json_to_recordset(sqlc.arg(objects)::text::json)
    AS new(tag text, modified_by text, modified_via text, modified_at timestamptz, title text, status text)
RETURNING id;

-- name: DeleteTickets :many
DELETE FROM tickets WHERE id = ANY (@ids::bigint[]) RETURNING id;

-- name: LoadTickets :many
SELECT record_send(ROW(
    id, version, tag, live_leases('ticket', id), created_by, created_at, modified_by, modified_via, modified_at, title, status,
    ARRAY(SELECT ROW(c.position, c.id, c.body) FROM comments c WHERE c.ticket_id = tickets.id)))::bytea
FROM tickets WHERE id = ANY (@ids::bigint[]);

-- name: ListTickets :many
SELECT ARRAY[id, version]::bigint[] FROM tickets WHERE id > @above AND id <= @through
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id LIMIT @row_limit::bigint;

-- name: LockTickets :exec
SELECT FROM tickets WHERE id = ANY (@ids::bigint[]) ORDER BY id FOR NO KEY UPDATE;

-- name: MarkTicketsLeased :exec
UPDATE tickets SET leased_until = last_lease_ends('ticket', id) WHERE id = ANY (@ids::bigint[]);

-- name: InsertComments :exec
INSERT INTO comments (ticket_id, id, body)
SELECT parent, id, body FROM json_to_recordset(sqlc.arg(objects)::text::json) AS new(parent bigint, id uuid, body text);

-- name: UpdateComments :exec
UPDATE comments SET (position, body) = (SELECT position, body FROM jsonb_populate_record(comments.*, edited.changes))
FROM json_to_recordset(sqlc.arg(objects)::text::json) AS edited(parent bigint, id uuid, changes jsonb)
WHERE comments.ticket_id = edited.parent AND comments.id = edited.id;

-- name: DeleteComments :exec
DELETE FROM comments USING json_to_recordset(sqlc.arg(objects)::text::json) AS old(parent bigint, id uuid)
WHERE comments.ticket_id = old.parent AND comments.id = old.id;
