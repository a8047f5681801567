package orders

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/problem"
)

type digest = [sha256.Size]byte

// IdempotencyKey makes a request safe to repeat. Its receipt is stored in the
// request's own transaction, so either both were committed or neither was.
type IdempotencyKey struct {
	scope, fingerprint digest
}

// NewIdempotencyKey scopes a caller's key to their API key and actor, and binds
// it to one request.
func NewIdempotencyKey(apiKey int64, actor, key, method, target string, body []byte) *IdempotencyKey {
	request := sha256.New()
	_, _ = fmt.Fprintf(request, "%s %q ", method, target)
	request.Write(body)
	return &IdempotencyKey{
		scope:       sha256.Sum256(fmt.Appendf(nil, "%d %q %q", apiKey, actor, key)),
		fingerprint: digest(request.Sum(nil)),
	}
}

// The constraint on which a concurrent repeat fails, and the error that it becomes.
const receiptsKey = "idempotency_keys_pkey"

var errRepeated = errors.New("a repeat of this request committed first")

// idempotently runs a request, unless its key shows that it has succeeded
// before. withValues says whether a replay needs the aggregates or only their tags.
func (s *Service) idempotently(ctx context.Context, key *IdempotencyKey, withValues bool, run func() (*Receipt, error)) (*Receipt, error) {
	if key == nil {
		return run()
	}
	if err := s.repeats.enter(ctx, key.scope, time.Now().Add(MaxWait)); err != nil {
		return nil, err
	}
	defer s.repeats.leave(key.scope)

	if first, err := s.replay(ctx, key, withValues); first != nil || err != nil {
		return first, err
	}
	receipt, err := run()
	// A repeat on another server may have won meanwhile, and be the very
	// reason for this refusal.
	if problem.From(err) != nil || errors.Is(err, errRepeated) {
		if first, err := s.replay(ctx, key, withValues); first != nil || err != nil {
			return first, err
		}
	}
	return receipt, err
}

type recalling struct {
	scope  digest
	stored *dbsqlc.FindReceiptsRow
}

func (s *Service) recallTogether(ctx context.Context, recalls []*recalling) error {
	rows, err := s.db.Lookups.FindReceipts(ctx, column(recalls, func(r *recalling) []byte { return r.scope[:] }))
	for i, row := range rows {
		for _, r := range recalls {
			if bytes.Equal(r.scope[:], row.Scope) {
				r.stored = &rows[i]
			}
		}
	}
	return err
}

// replay returns the receipt of the key's first success, or nil.
func (s *Service) replay(ctx context.Context, key *IdempotencyKey, withValues bool) (*Receipt, error) {
	r := &recalling{scope: key.scope}
	if err := s.recalls.Do(r); err != nil || r.stored == nil {
		return nil, err
	}
	if !bytes.Equal(r.stored.Fingerprint, key.fingerprint[:]) {
		return nil, problem.New(problem.IdempotencyKeyReused,
			"This Idempotency-Key was used with another method, path or body. Use a new key for each new request.")
	}
	receipt := &Receipt{Replayed: true}
	if err := json.Unmarshal([]byte(r.stored.Receipt), receipt); err != nil || !withValues {
		return receipt, err
	}
	found := map[version]*Snapshot{}
	var wanted []version
	for _, result := range receipt.Results {
		if v := result.version(); found[v] == nil {
			found[v], wanted = result, append(wanted, v)
		}
	}
	err := eachVersion(ctx, s.db.Lookups, wanted, asJSON, func(s *Snapshot) { found[s.version()] = s })
	receipt.Results = column(receipt.Results, func(s *Snapshot) *Snapshot { return found[s.version()] })
	return receipt, err
}

func (s *Snapshot) version() version { return version{s.Key, s.Tag.Version} }

type receiptColumns struct {
	scopes, fingerprints [][]byte
	receipts             []string
}

func (r *receiptColumns) add(key *IdempotencyKey, receipt *Receipt) {
	r.scopes = append(r.scopes, key.scope[:])
	r.fingerprints = append(r.fingerprints, key.fingerprint[:])
	r.receipts = append(r.receipts, toJSON(receipt))
}

func (r *receiptColumns) insert(ctx context.Context, q *dbsqlc.Queries) error {
	if len(r.scopes) == 0 {
		return nil
	}
	return q.InsertReceipts(ctx, r.scopes, r.fingerprints, r.receipts)
}

// remember stores the receipt of a request that changes no aggregate.
func (key *IdempotencyKey) remember(ctx context.Context, q *dbsqlc.Queries, receipt *Receipt) error {
	var receipts receiptColumns
	if key != nil {
		receipts.add(key, receipt)
	}
	return receipts.insert(ctx, q)
}

// pruneReceipts drops some of those past their 24 hours, and reports whether
// there may be more.
func (s *Service) pruneReceipts(ctx context.Context) (more bool, err error) {
	const limit = 5000
	pruned, err := s.db.Searches.PruneReceipts(ctx, limit)
	return len(pruned) == limit, err
}
