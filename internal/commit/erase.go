package commit

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// MaxErasureTime is how long one erasure may take.
const MaxErasureTime = 10 * time.Minute

// Erasure returns the write that removes the personal members of an aggregate, and of those
// whose subject it is, from every version. It always makes a new version, since that is
// what tells every server that its cached one is out of date. It must be alone in its unit.
func Erasure(key aggregate.Key) Write {
	return Write{Key: key, erases: true, Edit: func(draft aggregate.Aggregate, _ aggregate.Origin) error {
		aggregate.EraseDraft(draft)
		return nil
	}}
}

// erasureOf is Erasure for a version that is locked.
func erasureOf(st *store.State) Write {
	w := Erasure(st.Key)
	w.IfMatch.Tags = []etag.Tag{st.Tag}
	return w
}

// erase does all of an erasure in one transaction, so that a crash leaves it whole or undone.
// Erasures take turns, since a deleted aggregate has no root whose lock could guard its history.
func (c *Committer) erase(ctx context.Context, u *Unit, deadline time.Time) (Results, error) {
	key := u.Writes[0].Key
	if !u.Admin {
		return nil, problem.New(problem.Forbidden, "Only an admin may erase personal data.")
	}
	err := c.store.History.CheckExisted(ctx, key)
	if problem.Is(err, problem.NotFound) {
		_, err = c.store.Current(key) // one that was loaded with the triggers disabled has no history yet
	}
	if err != nil {
		return nil, err
	}
	var p *plan
	deleted := &aggregate.Snapshot{Key: key, Deleted: true}
	locks := store.Locks{Range: "erasure", Roots: u.keys(), Deadline: deadline, Extra: MaxErasureTime}
	err = c.store.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, current store.States) (err error) {
		if p = nil; current[key] != nil {
			if _, err := c.admit(&plan{unit: u}, u.lone(), current, nil); err != nil {
				return err
			}
		}
		// The subject goes last, since the owner's triggers on the others may write to it.
		if err := c.eraseDependents(ctx, tx, u, key); err != nil {
			return err
		}
		if current, err = tx.LockMore(ctx, key.Kind, []int64{key.ID}); err != nil {
			return err
		}
		if current[key] == nil {
			return cmp.Or(history.Erase(ctx, tx.Tx, history.Erasure{Key: key}), u.IdempotencyKey.Store(ctx, tx.Tx, receipt{[]store.Ref{store.RefTo(deleted)}}))
		}
		w := erasureOf(current[key])
		w.LeaseToken = u.Writes[0].LeaseToken
		p, err = c.eraseLiving(ctx, tx, &Unit{Caller: u.Caller, Writes: []Write{w}}, current)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case p == nil:
		return Results{deleted}, nil
	}
	c.remember(p)
	return p.results(), nil
}

// eraseLiving commits a unit of erasures, and rewrites the history of each.
func (c *Committer) eraseLiving(ctx context.Context, tx *store.Tx, u *Unit, current store.States) (*plan, error) {
	p, err := c.decide(u, current)
	if err != nil {
		return nil, err
	}
	if err := c.saveLocked(ctx, tx, sequenceOf(p)); err != nil {
		return nil, err
	}
	for _, ch := range p.changes {
		if kept := aggregate.Diff(aggregate.Erase(ch.New), ch.New); len(kept) > 0 {
			return nil, store.RefusedByDatabase("A trigger in the database keeps /%s of %s, so nothing was erased.", kept[0].Member, ch.Key)
		}
		if err := history.Erase(ctx, tx.Tx, history.Erasure{Key: ch.Key, Made: ch.result.Tag.Version}); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// eraseDependents erases the aggregates that have, or once had, this subject, a few at a time.
func (c *Committer) eraseDependents(ctx context.Context, tx *store.Tx, u *Unit, subject aggregate.Key) error {
	const step = 32
	for _, kind := range c.store.Kinds {
		if aggregate.SubjectOf(kind.New()).Kind != subject.Kind {
			continue
		}
		ids, err := c.store.Queries(kind, tx.Conn).EverAbout(ctx, subject.ID)
		if err != nil {
			return err
		}
		for part := range slices.Chunk(ids, step) {
			if err := c.eraseSome(ctx, tx, u, subject, kind, part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Committer) eraseSome(ctx context.Context, tx *store.Tx, u *Unit, subject aggregate.Key, kind *aggregate.Kind, ids []int64) error {
	current, err := tx.LockMore(ctx, kind, ids)
	if err != nil {
		return err
	}
	living := &Unit{Caller: u.Caller}
	living.IdempotencyKey = nil
	for _, id := range ids {
		key := aggregate.Key{Kind: kind, ID: id}
		st := current[key]
		if st != nil && aggregate.SubjectOf(st.Value) == subject {
			living.Writes = append(living.Writes, erasureOf(st))
			continue
		}
		erasure := history.Erasure{Key: key, Only: subject}
		if st == nil {
			last, err := history.LastLiving(ctx, tx.Conn, key)
			if err != nil {
				return err
			}
			if aggregate.SubjectOf(last) == subject {
				erasure.Only = aggregate.Key{}
			}
		}
		if err := history.Erase(ctx, tx.Tx, erasure); err != nil {
			return err
		}
	}
	_, err = c.eraseLiving(ctx, tx, living, current)
	return err
}

// checkErasedBase refuses to merge an edit that was begun before an erasure, if either side has personal
// members. Beside the erased base, yours would pass for changes and be merged back in, and
// nothing could show whether your edit had cleared theirs.
func checkErasedBase(base aggregate.Aggregate, sides ...aggregate.Aggregate) error {
	if !aggregate.MetaOf(base).Erased {
		return nil
	}
	for _, side := range sides {
		if personal := aggregate.Diff(aggregate.Erase(side), side); len(personal) > 0 {
			return problem.Violation("erased", nil, "The version that you edited has since been erased, so /%s cannot be merged. Edit %s as it is now.",
				personal[0].Member, aggregate.KeyOf(base))
		}
	}
	return nil
}
