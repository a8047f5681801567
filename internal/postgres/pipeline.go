package postgres

import (
	"cmp"
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pipeline implements sqlc's DBTX. It sends the statements that have been queued
// together with the next one: a round trip costs more than most statements.
type pipeline struct {
	db     *DB
	send   func(context.Context, *pgx.Batch) pgx.BatchResults
	queued pgx.Batch
	// opening counts the queued statements that begin a transaction and limit its waits, until they are sent.
	opening int
	// prepared holds the statements that pgx has prepared on a transaction's connection.
	prepared map[string]bool
	// done, if set, is called when the query's rows have been read, and has the last word on its error.
	done func(error) error
}

// queue implements DBTX for statements whose results nobody needs. Their errors
// come from the next statement that is sent, or from the commit.
type queue struct{ *pipeline }

func (q queue) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	q.queued.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

// expecting implements DBTX for Tx.Expecting.
type expecting struct {
	*pipeline
	rows int
}

func (e expecting) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	args = append(args, e.rows)
	e.queued.Queue("WITH written AS (\n"+sql+") SELECT too_few_rows() FROM written HAVING count(*) <> $"+strconv.Itoa(len(args)), args...)
	return noRows{}, nil
}

type noRows struct{ pgx.Rows }

func (noRows) Next() bool { return false }
func (noRows) Err() error { return nil }
func (noRows) Close()     {}

func (p *pipeline) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return commandTag(p.Query(ctx, sql, args...))
}

func commandTag(rows pgx.Rows, err error) (pgconn.CommandTag, error) {
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	err = rows.Err()
	return rows.CommandTag(), err
}

func (p *pipeline) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	p.queued.Queue(sql, args...)
	if err := p.openBeforePreparing(ctx); err != nil {
		return nil, err
	}
	batch := p.queued
	p.queued = pgx.Batch{}
	results := p.send(ctx, &batch)

	var rows pgx.Rows
	var err error
	for n := batch.Len(); n > 1 && err == nil; n-- {
		_, err = results.Exec()
	}
	if err == nil {
		rows, err = results.Query()
	}
	if err != nil {
		return nil, p.finish(results, err)
	}
	return &lastRows{Rows: rows, pipeline: p, results: results}, nil
}

// openBeforePreparing sends a transaction's opening by itself if a new statement follows it. pgx prepares such
// statements before it runs any of the batch, and preparing would wait for a table's lock with no lock_timeout.
func (p *pipeline) openBeforePreparing(ctx context.Context) error {
	if p.opening == 0 {
		return nil
	}
	opening, rest := p.queued.QueuedQueries[:p.opening], p.queued.QueuedQueries[p.opening:]
	p.opening = 0
	known := len(p.prepared)
	for _, query := range rest {
		p.prepared[query.SQL] = true
	}
	if len(p.prepared) == known {
		return nil
	}
	p.queued = pgx.Batch{QueuedQueries: rest}
	return p.db.observe(p.send(ctx, &pgx.Batch{QueuedQueries: opening}).Close())
}

func (p *pipeline) finish(results pgx.BatchResults, err error) error {
	err = p.db.observe(cmp.Or(err, results.Close()))
	if p.done != nil {
		return p.done(err)
	}
	return err
}

func (p *pipeline) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, err := p.Query(ctx, sql, args...)
	return firstRow{rows, err}
}

// lastRows are the rows of a batch's last statement. Closing them ends the batch.
type lastRows struct {
	pgx.Rows
	pipeline *pipeline
	results  pgx.BatchResults
	err      error
}

func (r *lastRows) Close() {
	if r.results != nil {
		r.Rows.Close()
		r.err = r.pipeline.finish(r.results, r.Rows.Err())
		r.results = nil
	}
}

func (r *lastRows) Err() error {
	r.Close()
	return r.err
}

type firstRow struct {
	rows pgx.Rows
	err  error
}

func (r firstRow) Scan(dst ...any) error {
	if r.err != nil {
		return r.err
	}
	err := pgx.ErrNoRows
	if r.rows.Next() {
		err = r.rows.Scan(dst...)
	}
	if failed := r.rows.Err(); failed != nil {
		return failed
	}
	return err
}
