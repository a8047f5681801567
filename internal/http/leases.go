package http

import (
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/store"
)

const (
	defaultTTL     = 300
	maxTTL         = 3600
	maxWaitSeconds = int64(store.MaxWait / time.Second)
)

// leaseView is a lease as callers see it. Only its holder is shown the token.
type leaseView struct {
	ID         int64      `json:"id"`
	Token      string     `json:"token,omitzero"`
	Kind       string     `json:"kind"`
	ResourceID int64      `json:"resource_id"`
	Path       string     `json:"path"`
	Mode       lease.Mode `json:"mode"`
	Holder     string     `json:"holder"`
	Group      string     `json:"group"`
	AcquiredAt time.Time  `json:"acquired_at"`
	ExpiresAt  time.Time  `json:"expires_at"`
	// Leased holds the aggregate of a new lease, under the name of its kind.
	Leased map[string]jsontext.Value `json:",embed"`
}

func (a *API) viewLease(l *lease.Lease, token string) leaseView {
	return leaseView{
		ID: l.ID, Token: token, Kind: l.Kind, ResourceID: l.ResourceID, Path: a.Engine.Leases.KeyOf(l).Path(), Mode: l.Mode,
		Holder: l.Holder, Group: l.Group, AcquiredAt: l.AcquiredAt, ExpiresAt: l.ExpiresAt,
	}
}

func (a *API) acquireLease(x *request, key aggregate.Key) error {
	conditions, err := x.conditions()
	if err != nil {
		return err
	}
	want := lease.Request{Mode: lease.Write, Conditions: conditions}
	ttl, wait := int64(defaultTTL), int64(0)
	if err := x.envelope(maxBody, func(r *jsonbody.Reader, name string) {
		switch name {
		case "mode":
			if !r.Null() {
				jsonbody.Choice(r, &want.Mode, lease.Write, lease.Exclusive, lease.Shared)
			}
		case "ttl_seconds":
			r.OptionalInt(&ttl, 1, maxTTL)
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
	grant, err := a.Engine.Leases.Acquire(x.ctx(), x.caller, key, want)
	if err != nil {
		return err
	}
	view := a.viewLease(grant.Lease, grant.Lease.Token)
	view.Leased = map[string]jsontext.Value{key.Kind.Name: grant.Leased.JSON()}
	x.setETag(grant.Leased)
	x.Header().Set("Location", "/leases/"+strconv.FormatInt(view.ID, 10))
	return x.sendJSON(http.StatusCreated, view)
}

func (a *API) renewLease(x *request) error {
	var ttl int64
	id, token, err := x.leaseRequest(func(r *jsonbody.Reader, name string) {
		if name == "ttl_seconds" {
			r.OptionalInt(&ttl, 1, maxTTL)
		} else {
			r.Unknown()
		}
	})
	if err != nil {
		return err
	}
	renewed, err := a.Engine.Leases.Renew(x.ctx(), x.caller, id, token, int32(ttl))
	if err != nil {
		return err
	}
	return x.sendJSON(http.StatusOK, a.viewLease(renewed, renewed.Token))
}

func (a *API) releaseLease(x *request) error {
	id, token, err := x.leaseRequest(noMembers)
	if err != nil {
		return err
	}
	return x.sendDone(a.Engine.Leases.Release(x.ctx(), x.caller, id, token))
}

// leaseRequest reads a request about one lease.
func (x *request) leaseRequest(member func(*jsonbody.Reader, string)) (id int64, token string, err error) {
	if id, err = parseID("lease", x.param("id")); err != nil {
		return 0, "", err
	}
	if token, err = x.leaseToken(); err != nil {
		return 0, "", err
	}
	return id, token, x.envelope(maxBody, member)
}

func (a *API) releaseGroup(x *request) error {
	if !x.query.Has("group") {
		return badParameter("group", "is required: it names the leases to release")
	}
	if err := x.envelope(maxBody, noMembers); err != nil {
		return err
	}
	return x.sendDone(a.Engine.Leases.ReleaseGroup(x.ctx(), x.caller, x.query.Get("group")))
}

func (a *API) listLeases(x *request) error { return a.listLeasesOn(x, aggregate.Key{}) }

func (a *API) listLeasesOn(x *request, key aggregate.Key) error {
	filter := lease.Filter{Key: key, Holder: x.query.Get("holder"), Group: x.query.Get("group")}
	return sendList(x, func(page paging.Page) (paging.List[leaseView], error) {
		leases, err := a.Engine.Leases.List(x.ctx(), filter, page)
		views := paging.List[leaseView]{Next: leases.Next}
		for _, l := range leases.Items {
			views.Items = append(views.Items, a.viewLease(l, ""))
		}
		return views, err
	})
}

func (a *API) listLeaseEvents(x *request, key aggregate.Key) error {
	return sendList(x, func(page paging.Page) (paging.List[lease.Event], error) {
		return a.Engine.Leases.Events(x.ctx(), key, page)
	})
}
