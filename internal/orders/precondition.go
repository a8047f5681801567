package orders

import (
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/problem"
)

// checkPrecondition refuses a write that does not say which version it edited
// (428), or that edited another than the current one (412).
//
// Passing proves only that the caller saw the version that was loaded. That it
// is still current at the commit, the UPDATE in db/queries/orders.sql decides.
func (s *Service) checkPrecondition(u *Unit, w *Write, current *Snapshot) error {
	if len(w.IfMatch.Tags) == 0 {
		return mayGoWithout(u, w, current)
	}
	if !w.IfMatch.Matches(current.Tag) {
		return s.stale(u, w, current, w.IfMatch.Tags)
	}
	// An old form sent under a newly fetched tag is still a lost update.
	for _, stated := range w.Stated {
		if w.Merge == nil && !stated.Matches(current.Tag) {
			return s.stale(u, w, current, []etag.Tag{stated})
		}
	}
	return nil
}

// mayGoWithout lets through the writes that cannot overwrite anything unseen.
// Its messages leave out the current tag, which would invite a blind resend.
func mayGoWithout(u *Unit, w *Write, current *Snapshot) error {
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
	case w.Merge != nil:
		return nil
	case !w.Additive:
		return required("A write must say which version it edited.")
	case current.Value.(*aggregate.Order).Status != aggregate.Draft:
		return required("Only a draft takes additions without If-Match.")
	case u.Key == nil:
		return required("To add to whatever is current, send an Idempotency-Key, so that a retry cannot add twice. Or else")
	}
	return nil
}
