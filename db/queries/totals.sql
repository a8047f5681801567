-- name: PutTotals :exec
-- A row never goes back to an earlier version's totals.
INSERT INTO order_totals (order_id, version, subtotal, tax, total, credited, paid, balance, payment_status, shipment_status)
SELECT unnest(@ids::bigint[]), unnest(@versions::bigint[]), unnest(@subtotals::bigint[]), unnest(@taxes::bigint[]), unnest(@totals::bigint[]),
    unnest(@credited::bigint[]), unnest(@paid::bigint[]), unnest(@balances::bigint[]),
    unnest(@payment_statuses::text[]), unnest(@shipment_statuses::text[])
ON CONFLICT (order_id) DO UPDATE
SET version = excluded.version, subtotal = excluded.subtotal, tax = excluded.tax, total = excluded.total, credited = excluded.credited,
    paid = excluded.paid, balance = excluded.balance, payment_status = excluded.payment_status, shipment_status = excluded.shipment_status
WHERE order_totals.version <= excluded.version;

-- name: TakeStaleTotals :many
-- Other servers pass over these, and they come back if the transaction fails.
DELETE FROM stale_totals
WHERE ctid = ANY (ARRAY(SELECT s.ctid FROM stale_totals s ORDER BY s.order_id LIMIT @row_limit::bigint FOR UPDATE SKIP LOCKED))
RETURNING order_id;

-- name: DeleteTotalsOfDeleted :exec
-- A script in replica mode deletes an order without its foreign keys acting.
DELETE FROM order_totals WHERE order_id = ANY (@ids::bigint[]) AND NOT EXISTS (SELECT FROM orders WHERE id = order_totals.order_id);
