package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// schemaState is what a server last learnt about the schema, which others can change
// while it runs. Each transaction has the database check it again before the commit.
type schemaState struct {
	tooNew, ownersTriggers atomic.Bool
}

var knownVersion = db.SchemaVersion()

// WatchSchema is one round of the job that follows changes to the schema.
func (s *Store) WatchSchema(ctx context.Context) (more bool, err error) {
	found, err := s.DB.Lookups.InspectSchema(ctx)
	if err != nil {
		return false, err
	}
	s.schema.ownersTriggers.Store(found.HasOwnersTriggers)
	tooNew := db.CheckVersion(found.Version)
	if s.schema.tooNew.Store(tooNew != nil); tooNew != nil {
		return false, tooNew
	}
	return false, s.DB.Lookups.KeepTriggersAlwaysOn(ctx)
}

// CheckSchema refuses all work while the schema is newer than this build.
func (s *Store) CheckSchema() error {
	if s.schema.tooNew.Load() {
		return errSchemaTooNew()
	}
	return nil
}

func errSchemaTooNew() error {
	return problem.New(problem.Unavailable, "The database has been migrated past this server's build. Nothing was written; try a newer server.")
}

// Tx is a transaction that may change aggregates.
type Tx struct {
	*postgres.Tx
	// OwnersTriggers says that the tables have triggers of the database's owner. What
	// is stored may then differ from what was written, and must be read back.
	OwnersTriggers bool
	store          *Store
}

// InTx runs work in a transaction, once.
func (s *Store) InTx(ctx context.Context, options postgres.TxOptions, work func(*Tx) error) error {
	err := s.DB.InTx(ctx, options, func(plain *postgres.Tx) error {
		tx := &Tx{plain, s.schema.ownersTriggers.Load(), s}
		if err := work(tx); err != nil {
			return err
		}
		return tx.Later.CheckAssumptions(ctx, knownVersion, tx.OwnersTriggers)
	})
	switch postgres.SQLState(err) {
	case postgres.UnexpectedTriggers:
		s.schema.ownersTriggers.Store(true)
	case postgres.SchemaTooNew:
		s.schema.tooNew.Store(true)
		return errSchemaTooNew()
	}
	return err
}

// Hold tells the triggers which aggregates the transaction has locked and checked, so that
// their leases do not refuse what the owner's triggers write. If readsBack is set, the
// caller records those writes, and those to the other roots that it writes, in its own versions.
func (tx *Tx) Hold(ctx context.Context, held []aggregate.Key, readsBack bool) error {
	if !tx.OwnersTriggers {
		return nil
	}
	names := lists.Map(held, func(key aggregate.Key) string { return fmt.Sprintf("%s:%d", key.Kind.Name, key.ID) })
	setting := "off"
	if readsBack {
		setting = "on"
	}
	return tx.Later.AnnounceHeld(ctx, ","+strings.Join(names, ",")+",", setting)
}

// ReadBack lets the owner's deferred triggers run, and returns what the tables then hold.
func (tx *Tx) ReadBack(ctx context.Context, keys []aggregate.Key) (map[aggregate.Key]aggregate.Aggregate, error) {
	if err := tx.Later.FireDeferredTriggers(ctx); err != nil {
		return nil, err
	}
	stored := make(map[aggregate.Key]aggregate.Aggregate, len(keys))
	return stored, tx.store.EachKind(keys, func(kind *aggregate.Kind, ids []int64) (err error) {
		for part := range slices.Chunk(ids, 128) {
			if err = scanEach(ctx, kind, tx.store.Queries(kind, tx.Conn).Load, part, func(row aggregate.Scanned) {
				stored[aggregate.KeyOf(row.Value)] = row.Value
			}); err != nil {
				break
			}
		}
		return err
	})
}
