package orderlock

import (
	"context"
	"errors"

	"github.com/goccy/go-json"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// ErrNoEdit is the answer to merging a payment, a shipment, a deletion, an erasure, a Preview or an Update.
var ErrNoEdit = errors.New("orderlock: a payment, a shipment, a deletion, an erasure, a preview or an update cannot be merged; decide again on Current")

// ConflictError means that someone else wrote first, and nothing was saved. It
// wraps the [*Error], whose code is version_conflict or merge_conflict.
type ConflictError[T Aggregate, P any] struct {
	// Current is the aggregate as it is now. Compute a new edit from it: saving
	// the old one there would overwrite the other change unseen.
	Current *Loaded[T, P]
	// ModifiedBy made the last write.
	ModifiedBy string
	// Changes are what others did since your version.
	Changes []api.Change
	// Conflicts are the paths of your edit that need a choice.
	Conflicts []api.Conflict
	// Mergeable says whether Merge would have succeeded.
	Mergeable bool

	refusal *Error
	redo    redo[T, P] // nil if the write cannot be merged
}

// redo sends a refused edit or revert again, after its conflict with current.
// Any choices were made on the version whose tag is chosenOn.
type redo[T Aggregate, P any] func(ctx context.Context, current Version[T, P], choices api.Resolutions, chosenOn string, options []Option) (*Loaded[T, P], error)

type (
	// OrderConflict is the conflict of a write to an order.
	OrderConflict = ConflictError[api.Order, api.OrderPatch]
	// CustomerConflict is the conflict of a write to a customer.
	CustomerConflict = ConflictError[api.Customer, api.CustomerPatch]
)

func (e *ConflictError[T, P]) Error() string { return e.refusal.Error() }
func (e *ConflictError[T, P]) Unwrap() error { return e.refusal }

// Merge applies the refused edit to whatever is current, unless they collide.
// A refused revert is tried again on Current.
func (e *ConflictError[T, P]) Merge(ctx context.Context, options ...Option) (*Loaded[T, P], error) {
	return e.merge(ctx, nil, "", options)
}

// Resolve merges with a choice for each path in Conflicts. The choices hold for
// Current alone, so a third editor's change gives a new conflict.
func (e *ConflictError[T, P]) Resolve(ctx context.Context, choices api.Resolutions, options ...Option) (*Loaded[T, P], error) {
	return e.merge(ctx, choices, e.Current.etag, options)
}

func (e *ConflictError[T, P]) merge(ctx context.Context, choices api.Resolutions, chosenOn string, options []Option) (*Loaded[T, P], error) {
	if e.redo == nil {
		return nil, ErrNoEdit
	}
	if e.refusal.allowedRefundDue {
		options = append([]Option{AllowRefundDue()}, options...)
	}
	return e.redo(ctx, e.Current.Version, choices, chosenOn, options)
}

// explain turns a conflict into a ConflictError, and passes other errors on.
func (v Version[T, P]) explain(err error, again redo[T, P]) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Current == nil || refusal.Code != api.ProblemCodeVersionConflict && refusal.Code != api.ProblemCodeMergeConflict {
		return err
	}
	var current T
	raw, unreadable := refusal.Current.MarshalJSON()
	if unreadable = errors.Join(unreadable, json.Unmarshal(raw, &current)); unreadable != nil {
		return errors.Join(err, unreadable)
	}
	return &ConflictError[T, P]{
		Current:    loaded[T, P](v.route, current),
		ModifiedBy: orZero(refusal.ModifiedBy),
		Changes:    orZero(refusal.Changes),
		Conflicts:  orZero(refusal.Conflicts),
		Mergeable:  orZero(refusal.Mergeable),
		refusal:    refusal,
		redo:       again,
	}
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
