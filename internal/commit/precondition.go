package commit

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/problem"
)

// checkPrecondition refuses a write that does not say which version it edited
// (428), or that edited another than the current one (412).
//
// Passing proves only that the caller saw the version that was loaded. Whether
// that is still current at the commit, the conditional UPDATE decides.
func (c *Committer) checkPrecondition(u *Unit, w *Write, current *aggregate.Snapshot) error {
	if err := c.store.History.CheckConditions(etag.Conditions{IfNoneMatch: w.IfNoneMatch}, current); err != nil {
		return err
	}
	if len(w.IfMatch.Tags) == 0 {
		return mayGoWithout(u, w, current)
	}
	// An old form sent under a newly fetched tag is still a lost update.
	staleForm := w.Merge == nil && slices.ContainsFunc(w.Stated, func(t etag.Tag) bool { return !t.Matches(current.Tag) })
	if staleForm || !w.IfMatch.Matches(current.Tag) {
		return c.stale(u, w, current)
	}
	return nil
}

// stale is the 412 of a write.
func (c *Committer) stale(u *Unit, w *Write, current *aggregate.Snapshot) error {
	if w.reverts() || w.erases { // no merge could do what these do
		return c.store.History.VersionConflict(current, w.IfMatch.Tags, nil)
	}
	return c.store.History.VersionConflict(current, w.editedVersions(current.Tag),
		func(ctx context.Context, base aggregate.Aggregate) (merge.Result, bool, error) {
			return c.tryMerge(ctx, u, w, base, current.Value)
		})
}

// editedVersions returns, of the tags in a stale request, those that its edit may have
// been made on. A form knows that better than a header, which may have been refreshed.
func (w *Write) editedVersions(current etag.Tag) []etag.Tag {
	if w.Merge != nil {
		return []etag.Tag{w.Merge.Base}
	}
	stated := slices.DeleteFunc(slices.Clone(w.Stated), func(t etag.Tag) bool { return t.Matches(current) })
	if len(stated) == 0 {
		return w.IfMatch.Tags
	}
	return slices.DeleteFunc(slices.Concat(stated, w.IfMatch.Tags), func(t etag.Tag) bool {
		return t.Version != stated[0].Version || t.Matches(current)
	})
}

// checkUnconditional refuses a create that names a version, which cannot exist yet.
func checkUnconditional(w *Write) error {
	if w.creates() && w.IfMatch.Given() {
		return problem.New(problem.Malformed, "If-Match has no meaning in a create, since there is no version yet. Leave it out.")
	}
	return nil
}

// mayGoWithout lets through the writes that cannot overwrite anything unseen.
// Its messages leave out the current tag, which would invite a blind resend.
func mayGoWithout(u *Unit, w *Write, current *aggregate.Snapshot) error {
	place := "If-Match"
	if u.Entries {
		place = "the entry's if_match"
	}
	required := func(reason string) error {
		return problem.New(problem.PreconditionRequired,
			"%s GET %s, and resend with the ETag of that answer in %s.", reason, w.Key.Path(), place)
	}
	switch {
	case w.IfMatch.Any:
		return required("If-Match: * names no version, so it could overwrite someone else's change.")
	case w.Merge != nil && len(w.Merge.Resolutions) > 0:
		return problem.New(problem.PreconditionRequired,
			"Resolutions hold only for the version on which they were chosen. Resend with the conflict's current_etag in If-Match.")
	case w.Merge != nil && !w.reverts():
		return nil
	case w.AddsTo == "":
		return required("A write must say which version it edited.")
	}
	if reason := current.Value.RefuseAddition(w.AddsTo, func() aggregate.Aggregate {
		result, _ := w.Edit.On(current.Value, u.author()) // what is wrong with it is reported after the precondition
		return result
	}); reason != "" {
		return required(reason)
	}
	if u.IdempotencyKey == nil {
		return required("To add to whatever is current, send an Idempotency-Key, so that a retry cannot add twice. Or else")
	}
	return nil
}
