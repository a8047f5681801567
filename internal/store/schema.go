package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/orderlock/orderlock/db"
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// schemaState is what a server last learnt about the schema, which others can change
// while it runs. Each transaction has the database check it again before the commit.
type schemaState struct {
	tooNew atomic.Bool
	found  atomic.Pointer[dbsqlc.InspectSchemaRow]
}

var knownVersion = db.SchemaVersion()

// WatchSchema is one round of the job that follows changes to the schema.
func (s *Store) WatchSchema(ctx context.Context) (more bool, err error) {
	found, err := s.inspectSchema(ctx)
	if err != nil {
		return false, err
	}
	if err := db.CheckVersion(found.Version); err != nil {
		return false, err
	}
	return false, s.DB.Lookups.KeepTriggersAlwaysOn(ctx)
}

// inspectSchema learns what the schema is like now. Tables that have been altered
// may have changed without new tags, so the cache starts afresh.
func (s *Store) inspectSchema(ctx context.Context) (*dbsqlc.InspectSchemaRow, error) {
	found, err := s.DB.Lookups.InspectSchema(ctx)
	if err != nil {
		return nil, err
	}
	if known := s.schema.found.Load(); known == nil || *known != found {
		s.cache.reset(found.HasDisabledTriggers)
	}
	s.schema.found.Store(&found)
	s.schema.tooNew.Store(db.CheckVersion(found.Version) != nil)
	return &found, nil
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

// Extended reports whether the tables have the owner's triggers or constraints, as far as
// this server knows. Only the database can then say what becomes of a write.
func (s *Store) Extended() bool { return extended(s.schema.found.Load()) }

func extended(known *dbsqlc.InspectSchemaRow) bool {
	return known == nil || known.HasOwnersTriggers || known.HasOwnersConstraints
}

// Tx is a transaction that may change aggregates.
type Tx struct {
	*postgres.Tx
	// OwnersTriggers says that the tables have triggers of the database's owner, or the like.
	// What is stored may then differ from what was written, and must be read back.
	OwnersTriggers bool
	// Extended is what Store.Extended says, and is checked before the commit.
	Extended bool
	store    *Store
}

// InTx runs work in a transaction, once.
func (s *Store) InTx(ctx context.Context, options postgres.TxOptions, work func(*Tx) error) (err error) {
	known := s.schema.found.Load()
	if known == nil {
		if known, err = s.inspectSchema(ctx); err != nil {
			return err
		}
	}
	err = s.DB.InTx(ctx, options, func(plain *postgres.Tx) error {
		tx := &Tx{plain, known.HasOwnersTriggers, extended(known), s}
		if err := work(tx); err != nil {
			return err
		}
		return tx.Later.CheckAssumptions(ctx, knownVersion, known.Fingerprint, tx.OwnersTriggers)
	})
	if postgres.SQLState(err) == postgres.SchemaTooNew {
		s.schema.tooNew.Store(true)
		return errSchemaTooNew()
	}
	// A trigger or a rule that this server did not expect can also end the work before the check.
	_, rejected := postgres.Rejection(err)
	unexpected := rejected && !extended(known) && !s.lostRaceForConstraint(err) && !idempotency.IsRepeat(err)
	if unexpected || postgres.Raised(err) || isRefusedByDatabase(err) || postgres.SQLState(err) == postgres.NotSupported {
		found, failed := s.inspectSchema(ctx)
		if failed != nil {
			return failed
		}
		if *found != *known || postgres.SQLState(err) == postgres.SchemaAltered {
			return errSchemaAltered
		}
	}
	return err
}

var errSchemaAltered = errors.New("the tables have been altered since this server last looked")

const databaseRule = "database_rule"

// RefusedByDatabase is the answer when something that the database's owner has added stops a write.
func RefusedByDatabase(format string, args ...any) error {
	return problem.Violation(databaseRule, nil, format, args...)
}

func isRefusedByDatabase(err error) bool {
	p := problem.From(err)
	return p != nil && p.Members["rule"] == databaseRule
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
