package orders

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/problem"
)

type digest = [sha256.Size]byte

// IdempotencyKey makes a request safe to repeat. Its receipt is stored in the
// request's own transaction, so either both were committed or neither was.
type IdempotencyKey struct {
	scope, fingerprint digest

	// Receipts of schema 4 are stored under the key as it was sent and the API key
	// that sent it, and are bound to the body's very bytes.
	literalScope digest
	request      KeyedRequest
}

// KeyedRequest is a request with an Idempotency-Key.
type KeyedRequest struct {
	// APIKey is the id of the caller's API key, and FirstAPIKey that of the first with its name.
	APIKey, FirstAPIKey int64
	Actor, Key          string
	Method, Target      string
	Body                []byte
}

// NewIdempotencyKey scopes a caller's key to the name of their API key and to the
// actor, and binds it to one request, however that request's JSON is spelt.
func NewIdempotencyKey(r KeyedRequest) *IdempotencyKey {
	// Whole numbers keep their digits, since a float64 would make different ones equal.
	// A body that is not JSON stays as it is, and is refused later.
	canonical := jsontext.Value(r.Body).Clone()
	_ = canonical.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return &IdempotencyKey{
		scope: r.scope(r.FirstAPIKey, unquoted(r.Key)), fingerprint: r.fingerprint(canonical),
		literalScope: r.scope(r.APIKey, r.Key), request: r,
	}
}

// unquoted reads a key that is written as the IETF draft has it, as a quoted string.
func unquoted(key string) string {
	if text, err := strconv.Unquote(key); err == nil && key[0] == '"' {
		return text
	}
	return key
}

func (r KeyedRequest) scope(apiKey int64, key string) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%d %q %q", apiKey, r.Actor, key))
}

func (r KeyedRequest) fingerprint(body []byte) digest {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %q ", r.Method, r.Target)
	hash.Write(body)
	return digest(hash.Sum(nil))
}

func (key *IdempotencyKey) matches(fingerprint []byte) bool {
	if bytes.Equal(fingerprint, key.fingerprint[:]) {
		return true
	}
	literal := key.request.fingerprint(key.request.Body)
	return bytes.Equal(fingerprint, literal[:])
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
	key    *IdempotencyKey
	stored *dbsqlc.FindReceiptsRow
}

func (s *Service) recallTogether(ctx context.Context, recalls []*recalling) error {
	var scopes [][]byte
	for _, r := range recalls {
		scopes = append(scopes, r.key.scope[:], r.key.literalScope[:]) // mostly the same, and then looked up once
	}
	rows, err := s.db.Lookups.FindReceipts(ctx, scopes)
	stored := make(map[digest]*dbsqlc.FindReceiptsRow, len(rows))
	for i, row := range rows {
		stored[digest(row.Scope)] = &rows[i]
	}
	for _, r := range recalls {
		r.stored = cmp.Or(stored[r.key.literalScope], stored[r.key.scope])
	}
	return err
}

// replay returns the receipt of the key's first success, or nil.
func (s *Service) replay(ctx context.Context, key *IdempotencyKey, withValues bool) (*Receipt, error) {
	r := &recalling{key: key}
	if err := s.recalls.Do(r); err != nil || r.stored == nil {
		return nil, err
	}
	if !key.matches(r.stored.Fingerprint) {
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
