package idempotency

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/keylock"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

const defaultWait = 10 * time.Second

// Receipts finds and prunes the stored receipts.
type Receipts struct {
	db       *postgres.DB
	lookups  coalesce.Group[*receiptLookup]
	attempts keylock.Map[digest]
	// lastRepeat is when one was last met, in Unix nanoseconds.
	lastRepeat atomic.Int64
}

// NewReceipts returns the receipts in db.
func NewReceipts(db *postgres.DB) *Receipts {
	r := &Receipts{db: db}
	r.lookups = coalesce.Group[*receiptLookup]{Run: r.lookUpTogether, Workers: 1, MaxBatch: 256, Timeout: 4 * time.Second}
	return r
}

// Once runs a request, unless its key shows that it has succeeded before. Then it
// gives the stored receipt to replay. run must store a receipt. key may be nil.
func Once[Receipt, Result any](ctx context.Context, r *Receipts, key *Key,
	run func() (Result, error), replay func(Receipt) (Result, error),
) (result Result, err error) {
	if key == nil {
		return run()
	}
	if r.attempts.Lock(ctx, key.scope, time.Now().Add(cmp.Or(key.request.Wait, defaultWait))) != nil {
		return result, cmp.Or(ctx.Err(), error(problem.New(problem.Unavailable,
			"An earlier request with this Idempotency-Key is still running, and may yet be applied. Send it again to learn its outcome.")))
	}
	defer r.attempts.Unlock(key.scope)

	stored, err := r.find(key)
	if stored == nil && err == nil {
		var refusal error
		if result, refusal = run(); problem.From(refusal) == nil {
			return result, refusal
		}
		// A repeat on another server may have won meanwhile, and be the very reason for the refusal.
		if stored, err = r.find(key); stored == nil && err == nil {
			return result, refusal
		}
	}
	var receipt Receipt
	if err = cmp.Or(err, json.Unmarshal(stored, &receipt)); err != nil {
		return result, err
	}
	key.Replayed = true
	r.NoteRepeat()
	return replay(receipt)
}

// TryBegin reports whether a request may be tried at once, with no look for its receipt.
// If it is a repeat, storing the receipt again will fail. The caller must then call End,
// and go through Once with anything but a success. key may be nil.
func (r *Receipts) TryBegin(key *Key) bool {
	if key == nil {
		return true
	}
	if r.NeedsLookup(key) {
		if stored, err := r.find(key); stored != nil || err != nil {
			return false
		}
	}
	return r.attempts.TryLock(key.scope)
}

// NeedsLookup reports whether TryBegin has to look for the key's receipt after all. One of schema 4 would
// not be in the way of a new one. And while repeats are coming, each would fail a whole shared transaction.
func (r *Receipts) NeedsLookup(key *Key) bool {
	return key != nil && (key.literalScope != key.scope || time.Since(time.Unix(0, r.lastRepeat.Load())) < time.Second)
}

// IsRepeat reports whether a transaction has failed on a receipt that was there already.
func IsRepeat(err error) bool { return postgres.Violates(err, "idempotency_keys_pkey") }

// NoteRepeat makes requests look for their receipts first, for a while.
func (r *Receipts) NoteRepeat() { r.lastRepeat.Store(time.Now().UnixNano()) }

// End ends what TryBegin has begun.
func (r *Receipts) End(key *Key) {
	if key != nil {
		r.attempts.Unlock(key.scope)
	}
}

type receiptLookup struct {
	key    *Key
	stored *dbsqlc.FindReceiptsRow
}

// find returns the receipt of the key's first success, or nil.
func (r *Receipts) find(key *Key) ([]byte, error) {
	lookup := &receiptLookup{key: key}
	if err := r.lookups.Do(lookup); err != nil || lookup.stored == nil {
		return nil, err
	}
	if !key.matches(lookup.stored.Fingerprint) {
		return nil, problem.New(problem.IdempotencyKeyReused,
			"This Idempotency-Key was used with another method, path, query or body. Use a new key for each new request.")
	}
	return []byte(lookup.stored.Receipt), nil
}

func (r *Receipts) lookUpTogether(ctx context.Context, lookups []*receiptLookup) error {
	var scopes [][]byte
	for _, l := range lookups {
		scopes = append(scopes, l.key.scope[:], l.key.literalScope[:]) // mostly the same, and then looked up once
	}
	rows, err := r.db.Lookups.FindReceipts(ctx, scopes)
	stored := make(map[digest]*dbsqlc.FindReceiptsRow, len(rows))
	for i, row := range rows {
		stored[digest(row.Scope)] = &rows[i]
	}
	for _, l := range lookups {
		l.stored = cmp.Or(stored[l.key.literalScope], stored[l.key.scope])
	}
	return err
}

// Prune drops some of the receipts that are past their 24 hours, and reports whether there may be more.
func (r *Receipts) Prune(ctx context.Context) (more bool, err error) {
	const limit = 5000
	pruned, err := r.db.Searches.PruneReceipts(ctx, limit)
	return len(pruned) == limit, err
}

// Batch gathers the receipts of one transaction.
type Batch struct {
	scopes, fingerprints [][]byte
	receipts             []string
}

// Add adds a receipt, which is stored as JSON, unless key is nil.
func (b *Batch) Add(key *Key, receipt any) error {
	if key == nil {
		return nil
	}
	text, err := json.Marshal(receipt)
	b.scopes = append(b.scopes, key.scope[:])
	b.fingerprints = append(b.fingerprints, key.fingerprint[:])
	b.receipts = append(b.receipts, string(text))
	return err
}

// Insert queues the receipts. A concurrent repeat fails on them, and takes its write with it.
func (b *Batch) Insert(ctx context.Context, tx *postgres.Tx) error {
	if len(b.scopes) == 0 {
		return nil
	}
	return tx.Later.InsertReceipts(ctx, b.scopes, b.fingerprints, b.receipts)
}

// Store queues the one receipt of a transaction, unless key is nil.
func (key *Key) Store(ctx context.Context, tx *postgres.Tx, receipt any) error {
	var b Batch
	return cmp.Or(b.Add(key, receipt), b.Insert(ctx, tx))
}
