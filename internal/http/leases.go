package http

import (
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/form"
	"github.com/orderlock/orderlock/internal/orders"
)

const (
	defaultTTL     = 300
	maxTTL         = 3600
	maxWaitSeconds = int64(orders.MaxWait / time.Second)
)

// leaseView is a lease as callers see it. Only its holder is shown the token.
type leaseView struct {
	ID         int64          `json:"id"`
	Token      string         `json:"token,omitzero"`
	Kind       aggregate.Kind `json:"kind"`
	ResourceID int64          `json:"resource_id"`
	Path       string         `json:"path"`
	Mode       orders.Mode    `json:"mode"`
	Holder     string         `json:"holder"`
	Group      string         `json:"group"`
	AcquiredAt time.Time      `json:"acquired_at"`
	ExpiresAt  time.Time      `json:"expires_at"`
	Order      jsontext.Value `json:"order,omitzero"`
	Customer   jsontext.Value `json:"customer,omitzero"`
}

func viewLease(l *orders.Lease, token string) leaseView {
	return leaseView{
		ID: l.ID, Token: token, Kind: l.Kind, ResourceID: l.ResourceID, Path: l.Key().Path(), Mode: l.Mode,
		Holder: l.Holder, Group: l.Group, AcquiredAt: l.AcquiredAt, ExpiresAt: l.ExpiresAt,
	}
}

func (a *API) acquireLease(x *exchange, key aggregate.Key) error {
	conditions, err := x.conditions()
	if err != nil {
		return err
	}
	want := orders.LeaseRequest{Mode: orders.WriteLease, Conditions: conditions}
	ttl, wait := int64(defaultTTL), int64(0)
	if err := x.envelope(maxBody, func(r *form.Reader, name string) {
		switch name {
		case "mode":
			if !r.Null() {
				form.Choice(r, &want.Mode, orders.WriteLease, orders.ExclusiveLease, orders.SharedLease)
			}
		case "ttl_seconds":
			_ = r.Null() || r.Int(&ttl, 1, maxTTL)
		case "wait_seconds":
			r.OptionalInt(&wait, 0, maxWaitSeconds)
		case "group":
			r.Text(&want.Group, aggregate.MaxText)
		default:
			r.Unknown()
		}
	}); err != nil {
		return err
	}
	want.TTLSeconds, want.Wait = int32(ttl), time.Duration(wait)*time.Second
	receipt, err := x.settled(a.Service.Acquire(x.ctx(), x.caller, key, want))
	if err != nil {
		return err
	}
	view, leased := viewLease(receipt.Lease, receipt.Lease.Token), receipt.Results[0]
	if key.Kind == aggregate.Orders {
		view.Order = leased.JSON()
	} else {
		view.Customer = leased.JSON()
	}
	x.setETag(leased)
	x.Header().Set("Location", "/leases/"+strconv.FormatInt(view.ID, 10))
	return x.sendJSON(http.StatusCreated, view)
}

func (a *API) renewLease(x *exchange) error {
	var ttl int64
	id, token, err := x.leaseRequest(func(r *form.Reader, name string) {
		if name == "ttl_seconds" {
			_ = r.Null() || r.Int(&ttl, 1, maxTTL)
		} else {
			r.Unknown()
		}
	})
	if err != nil {
		return err
	}
	receipt, err := x.settled(a.Service.Renew(x.ctx(), x.caller, id, token, int32(ttl)))
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, viewLease(receipt.Lease, receipt.Lease.Token))
}

func (a *API) releaseLease(x *exchange) error {
	id, token, err := x.leaseRequest(noMembers)
	if err != nil {
		return err
	}
	return x.released(a.Service.Release(x.ctx(), x.caller, id, token))
}

// leaseRequest reads a request about one lease.
func (x *exchange) leaseRequest(member func(*form.Reader, string)) (id int64, token string, err error) {
	if id, err = parseID("lease", x.param("id")); err != nil {
		return 0, "", err
	}
	if token, err = x.leaseToken(); err != nil {
		return 0, "", err
	}
	return id, token, x.envelope(maxBody, member)
}

func (a *API) releaseGroup(x *exchange) error {
	if !x.query.Has("group") {
		return badParameter("group", "is required: it names the leases to release")
	}
	if err := x.envelope(maxBody, noMembers); err != nil {
		return err
	}
	return x.released(a.Service.ReleaseGroup(x.ctx(), x.caller, x.query.Get("group")))
}

func (x *exchange) released(receipt *orders.Receipt, err error) error {
	if _, err := x.settled(receipt, err); err != nil {
		return err
	}
	return x.sendNothing(http.StatusNoContent)
}

func (a *API) listLeases(x *exchange) error { return a.listLeasesOn(x, aggregate.Key{}) }

func (a *API) listLeasesOn(x *exchange, key aggregate.Key) error {
	filter := orders.LeaseFilter{Key: key, Holder: x.query.Get("holder"), Group: x.query.Get("group")}
	return sendList(x, func(page orders.Page) (orders.List[leaseView], error) {
		leases, err := a.Service.Leases(x.ctx(), filter, page)
		views := orders.List[leaseView]{Next: leases.Next}
		for _, l := range leases.Items {
			views.Items = append(views.Items, viewLease(l, ""))
		}
		return views, err
	})
}

func (a *API) listLeaseEvents(x *exchange, key aggregate.Key) error {
	return sendList(x, func(page orders.Page) (orders.List[orders.LeaseEvent], error) {
		return a.Service.LeaseEvents(x.ctx(), key, page)
	})
}
