package orders

import (
	"context"
	"fmt"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/problem"
)

// Conditions are a request's If-Match and If-None-Match. Either may be empty.
type Conditions struct {
	IfMatch, IfNoneMatch etag.List
}

// checkPrecondition refuses a write that does not say which version it edited
// (428), or that edited another than the current one (412).
//
// Passing proves only that the caller saw the version that was loaded. That it
// is still current at the commit, the UPDATE in db/queries/orders.sql decides.
func (s *Service) checkPrecondition(u *Unit, w *Write, current *Snapshot) error {
	if err := s.checkConditions(Conditions{IfNoneMatch: w.IfNoneMatch}, current); err != nil {
		return err
	}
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

// checkConditions is the 412 of a request that needs no precondition, and has one.
func (s *Service) checkConditions(c Conditions, current *Snapshot) error {
	stale := len(c.IfMatch.Tags) > 0 && !c.IfMatch.Matches(current.Tag)
	if !stale && !c.IfNoneMatch.Any && !c.IfNoneMatch.Matches(current.Tag) {
		return nil
	}
	current, err := current.decoded()
	if err != nil {
		return err
	}
	if stale {
		return s.stale(nil, nil, current, c.IfMatch.Tags)
	}
	p := collision(problem.VersionConflict, current)
	p.Detail = fmt.Sprintf("If-None-Match matches %s, which is at version %d. Nothing was changed.", current.Key, current.Tag.Version)
	return p
}

// Match refuses a read whose If-Match names another version than the one found.
func (s *Service) Match(ctx context.Context, ifMatch etag.List, found *Snapshot) error {
	return explained(ctx, s.checkConditions(Conditions{IfMatch: ifMatch}, found))
}

// MatchCurrent is Match for a read of something that belongs to an aggregate.
func (s *Service) MatchCurrent(ctx context.Context, ifMatch etag.List, key aggregate.Key) error {
	if len(ifMatch.Tags) == 0 && !ifMatch.Any {
		return nil
	}
	current, err := s.current(key)
	if err != nil {
		return explained(ctx, err)
	}
	return s.Match(ctx, ifMatch, current.Snapshot)
}

// checkUnconditional refuses a create that names a version, which cannot exist yet.
func checkUnconditional(w *Write) error {
	if w.creates() && (w.IfMatch.Any || len(w.IfMatch.Tags) > 0) {
		return problem.New(problem.Malformed, "If-Match has no meaning in a create, since there is no version yet. Leave it out.")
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
