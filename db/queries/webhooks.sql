-- name: InsertWebhook :one
-- Inserts nothing if there are as many as there may be.
INSERT INTO webhooks (url, secret, created_by, cursor)
SELECT @url, @secret, @created_by, @cursor WHERE (SELECT count(*) FROM webhooks) < @most::bigint
RETURNING id;

-- name: GetWebhook :one
SELECT * FROM webhooks WHERE id = @id;

-- name: ListWebhooks :many
SELECT * FROM webhooks WHERE id > @above AND id <= @through
ORDER BY CASE WHEN @descending::boolean THEN id END DESC, id
LIMIT @row_limit::bigint;

-- name: DeleteWebhook :one
DELETE FROM webhooks WHERE id = @id RETURNING id;

-- name: ClaimWebhooks :many
-- Renews a server's claims, and takes those that have lapsed. The rows are locked by id, so two servers cannot deadlock.
UPDATE webhooks SET claimed_by = @server, claimed_until = clock_timestamp() + make_interval(secs => @seconds::float8)
WHERE id IN (SELECT w.id FROM webhooks w WHERE w.claimed_by = @server OR w.claimed_until < statement_timestamp() ORDER BY w.id FOR UPDATE)
RETURNING id;

-- name: ReleaseWebhooks :exec
UPDATE webhooks SET claimed_by = '', claimed_until = 'epoch' WHERE claimed_by = @server;

-- name: BeginDelivery :one
-- Finds no row unless this server still has the claim, and the page is still the next one.
UPDATE webhooks SET pending = @pending
WHERE id = @id AND claimed_by = @server AND claimed_until > clock_timestamp() AND cursor = @cursor
RETURNING id;

-- name: FinishDelivery :exec
UPDATE webhooks SET cursor = @next, pending = 0, failures = 0, last_delivered_at = clock_timestamp()
WHERE id = @id AND claimed_by = @server AND cursor = @cursor;

-- name: FailDelivery :exec
UPDATE webhooks SET failures = failures + 1, last_error = @reason::text, last_error_at = clock_timestamp()
WHERE id = @id AND claimed_by = @server;
