package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
)

// TryMerge works out what merging the caller's edit of base would do, and whether it would succeed.
type TryMerge func(ctx context.Context, base aggregate.Aggregate) (result merge.Result, mergeable bool, err error)

// VersionConflict is the 412, with all that the caller needs to resolve it: who changed
// what since the version that they sent, and how that meets their edit. try is nil for a read.
func (h *History) VersionConflict(current *aggregate.Snapshot, sent []etag.Tag, try TryMerge) error {
	p := collision(problem.VersionConflict, current)
	return problem.WithLaterDetails(p, func(ctx context.Context) error {
		past, err := h.since(ctx, newest(sent), current)
		if past.base == nil {
			p.Detail += fmt.Sprintf(" The tag that you sent is not in its history; it is now at version %d.", current.Tag.Version)
			return err
		}
		verb, result := "read", merge.Result{}
		if try == nil {
			result.Changes = aggregate.Diff(past.base, current.Value)
		} else {
			verb = "edited"
			result, p.Mergeable, err = try(ctx, past.base)
		}
		p.Detail += fmt.Sprintf(" You %s version %d; it is now at version %d.", verb, aggregate.MetaOf(past.base).Tag.Version, current.Tag.Version)
		result.Changes = slices.DeleteFunc(result.Changes, func(c aggregate.Change) bool {
			return aggregate.DueToErasure(c, past.base, current.Value) && past.authors[c.Path].ModifiedBy == ""
		})
		describe(p, result, past.authors)
		return err
	})
}

// newest picks the tag of the latest version. A whole tag goes before its bare
// version, which another history shares.
func newest(tags []etag.Tag) etag.Tag {
	return slices.MaxFunc(tags, func(a, b etag.Tag) int {
		return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(len(a.Nonce), len(b.Nonce)))
	})
}

// MergeConflict is the 409 of a merge that a person must decide.
func (h *History) MergeConflict(base aggregate.Aggregate, current *aggregate.Snapshot, result merge.Result) error {
	p := collision(problem.MergeConflict, current)
	p.Detail += fmt.Sprintf(` Your edit collides with that at %d of its paths. Resend it with "yours" or "theirs" for each`+
		" in resolutions, and current_etag in If-Match.", len(result.Conflicts))
	return problem.WithLaterDetails(p, func(ctx context.Context) error {
		authors, err := h.blame(ctx, base, current.Value)
		describe(p, result, authors)
		return err
	})
}

// CheckConditions is the 412 of a request that needs no precondition, and has one.
func (h *History) CheckConditions(c etag.Conditions, current *aggregate.Snapshot) error {
	switch {
	case len(c.IfMatch.Tags) > 0 && !c.IfMatch.Matches(current.Tag):
		return h.VersionConflict(current, c.IfMatch.Tags, nil)
	case c.IfNoneMatch.Any || c.IfNoneMatch.Matches(current.Tag):
		p := collision(problem.VersionConflict, current)
		p.Detail = fmt.Sprintf("If-None-Match matches %s, which is at version %d. Nothing was changed.", current.Key, current.Tag.Version)
		return p
	}
	return nil
}

// collision starts the problem for a request that met someone else's write.
func collision(code problem.Code, current *aggregate.Snapshot) *problem.Problem {
	by, verb := modifierOf(current.Value), "changed"
	if current.Tag.Version == 1 {
		verb = "created"
	}
	p := problem.New(code, "%s was %s by %s at %s.", current.Key.Title(), verb, by.ModifiedBy, by.ModifiedAt.Format(time.RFC3339))
	p.Modifier = by
	p.Collision = &problem.Collision{CurrentVersion: current.Tag.Version, CurrentETag: current.ETag, Current: current.Parts}
	return p
}

func modifierOf(a aggregate.Aggregate) problem.Modifier {
	m := aggregate.MetaOf(a)
	return problem.Modifier{ModifiedBy: m.ModifiedBy, ModifiedVia: m.ModifiedVia, ModifiedAt: m.ModifiedAt}
}

// describe lists their changes and the conflicts, each with who last changed it.
func describe(p *problem.Problem, result merge.Result, authors map[string]problem.Modifier) {
	p.Changes = lists.Map(result.Changes, func(c aggregate.Change) problem.Change {
		by := authors[c.Path]
		return problem.Change{Path: c.Path, Base: c.From, Theirs: c.To, ModifiedBy: by.ModifiedBy, ModifiedAt: by.ModifiedAt}
	})
	p.Conflicts = lists.Map(result.Conflicts, func(c merge.Conflict) problem.Conflict {
		by := authors[c.With]
		theirs := problem.Change{Path: c.Path, Base: c.Base, Theirs: c.Theirs, ModifiedBy: by.ModifiedBy, ModifiedAt: by.ModifiedAt}
		return problem.Conflict{Change: theirs, Yours: c.Yours, Reason: c.Reason}
	})
}

// past is a caller's version, and who has changed each path since.
type past struct {
	base    aggregate.Aggregate // nil if the history does not hold it
	authors map[string]problem.Modifier
}

// since reads the history from tag to current. All who lost one race ask for
// the same part of it, which cannot change, so they share one reading.
func (h *History) since(ctx context.Context, tag etag.Tag, current *aggregate.Snapshot) (past, error) {
	found, err, _ := h.shared.Do(current.Key.Path()+tag.String()+current.Tag.String(), func() (any, error) {
		ctx := context.WithoutCancel(ctx)
		base, err := h.Ancestor(ctx, current, tag)
		if base == nil {
			return past{}, err
		}
		authors, err := h.blame(ctx, base, current.Value)
		if err != nil {
			return past{}, err
		}
		return past{base, authors}, nil
	})
	return found.(past), err
}

// Ancestor returns the version that tag names, or nil if the history up to current
// does not hold it: the tag may be another aggregate's, or from before a restore.
func (h *History) Ancestor(ctx context.Context, current *aggregate.Snapshot, tag etag.Tag) (found aggregate.Aggregate, err error) {
	if found = current.At(tag); found != nil || tag.Version >= current.Tag.Version {
		return found, nil
	}
	err = Walk(ctx, h.db.Lookups, current.Key, tag.Version, tag.Version, func(stored etag.Tag, value aggregate.Aggregate) {
		if tag.Matches(stored) {
			found = value
		}
	})
	if errors.Is(err, ErrUnreadable) {
		h.log.ErrorContext(ctx, "a conflict is answered without its base", "error", err)
		err = nil
	}
	return found, err
}
