-- name: InsertStatement :one
INSERT INTO statements (customer_id, requested_by) VALUES (@customer_id, @requested_by) RETURNING *;

-- name: GetStatement :one
SELECT * FROM statements WHERE id = @id;

-- name: ListCustomersAwaitingStatements :many
SELECT customer_id FROM statements WHERE completed_at IS NULL
GROUP BY customer_id ORDER BY min(id) LIMIT @row_limit::bigint;

-- name: ListPendingStatements :many
SELECT id FROM statements WHERE customer_id = @customer_id AND completed_at IS NULL;

-- name: CompleteStatements :exec
UPDATE statements SET completed_at = statement_timestamp(), order_count = @order_count, totals = sqlc.arg(totals)::text::json
WHERE id = ANY (@ids::bigint[]);

-- name: ListBillableOrders :many
SELECT ARRAY[id, version]::bigint[] FROM orders
WHERE customer_id = @customer_id::bigint AND status IN ('confirmed', 'shipped', 'completed') ORDER BY id;
