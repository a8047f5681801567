package orderlock

import (
	"cmp"
	"context"
	"net/http"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// Lease is a lock that its holder must renew before ExpiresAt, and release.
type Lease struct {
	api.HeldLease
	api *api.Client
}

// Lease locks an aggregate and returns it as read under the lock. That copy,
// and each that is saved from it, presents the token: once the lease has ended,
// their writes fail with lease_lost.
func (c Collection[T, C, P]) Lease(ctx context.Context, id int64, request api.LeaseRequest, options ...Option) (*Lease, *Loaded[T, P], error) {
	granted, err := Decode[struct {
		api.HeldLease
		Order    *T `json:"order"`
		Customer *T `json:"customer"`
	}](c.route.send(ctx, call{method: http.MethodPost, id: &id, suffix: "/leases", body: request}, options)) //nolint:bodyclose // Decode closes it.
	if err != nil {
		return nil, nil, err
	}
	value := orZero(cmp.Or(granted.Order, granted.Customer))
	return &Lease{granted.HeldLease, c.route.api}, loaded[T, P](c.Under(granted.Token).route, value), nil
}

// Renew extends the lease from now, and returns it with its new expiry.
func (l *Lease) Renew(ctx context.Context, renewal api.LeaseRenewal) (*Lease, error) {
	held, err := Decode[api.HeldLease](l.api.RenewLease(ctx, l.ID, &api.RenewLeaseParams{LeaseToken: l.Token}, renewal)) //nolint:bodyclose // Decode closes it.
	if err != nil {
		return nil, err
	}
	return &Lease{held, l.api}, nil
}

// Release ends the lease. It succeeds also if the lease has ended already.
func (l *Lease) Release(ctx context.Context) error {
	return discard(l.api.ReleaseLease(ctx, l.ID, &api.ReleaseLeaseParams{LeaseToken: &l.Token}))
}
