//go:build chaos

package chaos_test

import (
	"fmt"
	"time"
)

// lease takes a lease, writes under it, perhaps renews it, looks again and releases it.
// Now and then the holder sleeps until it has expired, and writes regardless.
func (c *client) lease(o *order) {
	grant := c.begin("lease")
	mode := []string{"write", "write", "exclusive", "shared"}[c.rand.IntN(4)]
	lease := c.on(o, grant, part{}, request{
		method: "POST", path: "/leases", body: fmt.Sprintf(`{"mode":%q,"ttl_seconds":1}`, mode), key: "lease-" + grant.actor,
	})
	if lease.outcome != succeeded {
		return
	}
	if c.oneIn(100) {
		time.Sleep(time.Until(lease.ExpiresAt))
	}
	write := &operation{kind: "leased write", actor: grant.actor}
	e, body := setNote(write)
	written := c.on(o, write, part{ifMatch: grant.parts[0].saw, edit: e},
		request{method: "PATCH", body: body, leaseToken: lease.Token, key: c.perhapsKey(write)})
	if (written.Code == "lease_lost" || written.Code == "locked" && mode != "shared") && write.end.Before(lease.ExpiresAt) {
		c.found("leases", "%v got %q while its lease lasted", write, written.Code)
	}
	if c.oneIn(3) {
		c.renew(grant.actor, lease, lease.ExpiresAt)
	}
	c.on(o, &operation{kind: "read", actor: grant.actor}, part{}, request{method: "GET", leaseToken: lease.Token})

	held := tenure{order: o.id, version: lease.Order.Version, holder: grant.actor, mode: mode, from: grant.end, until: time.Now(), write: write}
	if lease.ExpiresAt.Before(held.until) {
		held.until = lease.ExpiresAt
	}
	c.recordTenure(held)
	release := &operation{kind: "release", actor: grant.actor}
	c.perform(release, request{method: "DELETE", path: fmt.Sprint("/leases/", lease.ID), key: "release-" + grant.actor})
	if release.outcome == succeeded && c.oneIn(10) {
		c.renew(grant.actor, lease, release.end)
	}
}

// renew moves the lease's expiry. That must not succeed if the lease has ended.
func (c *client) renew(holder string, lease *answer, ends time.Time) {
	op := c.begin("renewal")
	r := request{method: "POST", path: fmt.Sprint("/leases/", lease.ID, "/renew"), body: "{}", leaseToken: lease.Token, key: op.actor}
	op.actor = holder
	renewed := c.perform(op, r)
	switch {
	case renewed.outcome != succeeded:
	case op.call.After(ends) || renewed.ID != lease.ID:
		c.found("leases", "%v of lease %d, which ended at %v, gave lease %d until %v", op, lease.ID, ends, renewed.ID, renewed.ExpiresAt)
	default:
		lease.ExpiresAt = renewed.ExpiresAt
	}
}

// checkLeases holds each tenure against the other leases and the answers about its order.
func (e *evidence) checkLeases() {
	byOrder := map[int64][]tenure{}
	for _, t := range e.tenures {
		if e.applied(t.write) && (t.mode == "shared" || t.write.call.After(t.until)) {
			e.found("leases", "%v was applied, though its %s lease did not allow that", t.write, t.mode)
		}
		for _, other := range byOrder[t.order] {
			if t.overlaps(other) && (t.mode != "shared" || other.mode != "shared") {
				e.found("leases", "%s and %s both held order %d", t.holder, other.holder, t.order)
			}
		}
		byOrder[t.order] = append(byOrder[t.order], t)
	}
	for _, o := range e.operations {
		for _, p := range o.parts {
			for _, t := range byOrder[p.order] {
				if p.saw != nil && o.end.Before(t.until) {
					e.checkSeenDuring(t, o, p.saw.version)
				}
			}
		}
	}
}

func (t tenure) overlaps(other tenure) bool {
	return t.from.Before(t.until) && other.from.Before(other.until) && t.from.Before(other.until) && other.from.Before(t.until)
}

// checkSeenDuring takes an answer that arrived before the tenure's end. Any
// version in it that is later than the grant's must be the holder's own.
func (e *evidence) checkSeenDuring(t tenure, o *operation, seen int64) {
	for version := t.version + 1; version <= seen; version++ {
		if r := e.revision(t.order, version); r != nil && r.actor != t.holder {
			e.found("leases", "%s wrote version %d of order %d while %s held it", r.actor, version, t.order, t.holder)
		}
	}
	if t.mode == "exclusive" && o.actor != t.holder && o.call.After(t.from) {
		e.found("leases", "%v was shown order %d while %s held it exclusively", o, t.order, t.holder)
	}
}
