package auth

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// How long a key is believed without asking, and so how long it outlives its revocation.
const trustFor = 3 * time.Second

// Authenticator finds the key for a token. It remembers only real keys, and
// asks about others one query at a time, so a flood of bad tokens costs no
// memory and one connection.
type Authenticator struct {
	db      *postgres.DB
	lookups coalesce.Group[*lookup]
	known   sync.Map // token hash to trusted
}

type trusted struct {
	key   *Key
	until time.Time
}

type lookup struct {
	hash [sha256.Size]byte
	key  *Key
}

// NewAuthenticator returns an authenticator for the keys in db.
func NewAuthenticator(db *postgres.DB) *Authenticator {
	a := &Authenticator{db: db}
	a.lookups = coalesce.Group[*lookup]{Run: a.find, Workers: 1, MaxBatch: 1024, Timeout: 4 * time.Second}
	return a
}

// Authenticate returns the active key that token belongs to.
func (a *Authenticator) Authenticate(token string) (*Key, error) {
	sum := hash(token)
	if entry, ok := a.known.Load(sum); ok && time.Now().Before(entry.(trusted).until) {
		return entry.(trusted).key, nil
	}
	l := &lookup{hash: sum}
	if IsKey(token) {
		if err := a.lookups.Do(l); err != nil {
			return nil, err
		}
	}
	if l.key == nil {
		return nil, problem.New(problem.Unauthenticated, "The token is not a known API key, or it has been revoked.")
	}
	return l.key, nil
}

func (a *Authenticator) find(ctx context.Context, lookups []*lookup) error {
	until := time.Now().Add(trustFor)
	hashes := make([][]byte, len(lookups))
	for i, l := range lookups {
		hashes[i] = l.hash[:]
	}
	rows, err := a.db.Lookups.FindKeys(ctx, hashes)
	if err != nil {
		return err
	}
	found := make(map[[sha256.Size]byte]*Key, len(rows))
	for _, row := range rows {
		sum := [sha256.Size]byte(row.TokenHash)
		found[sum] = &Key{ID: row.ID, FirstID: row.FirstID, Name: row.Name, Role: Role(row.Role), Delegate: row.Delegate, OfSchema4: row.OfSchema4}
		a.known.Store(sum, trusted{found[sum], until})
	}
	for _, l := range lookups {
		l.key = found[l.hash]
	}
	return nil
}
