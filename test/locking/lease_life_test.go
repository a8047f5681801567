package locking

import (
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestLeaseLife(t *testing.T) {
	t.Parallel()
	scenarios{
		"an ended lease cannot write":            onBothKinds(endedLeaseCannotWrite),
		"a late holder cannot touch a successor": onBothKinds(lateHolder),
		"renewal leaves the version alone":       onBothKinds(renewal),
		"a waiter gets the lease on release":     waiterGetsLease,
		"a waiter outlasts a short lease":        waiterOutlastsLease,
		"a group is released together":           groupRelease,
		"keyed repeats take one lease":           keyedAcquisition,
		"deleting an order ends its lease":       deletionEndsLease,
		"bad requests take no lease":             badLeaseRequests,
	}.run(t)
}

func endedLeaseCannotWrite(p *pair, create func() *response) {
	for action, end := range map[string]func(*response){
		"expired":  p.expire,
		"released": func(lease *response) { p.a.Delete(lease.Location()).Want(204) },
		"broken":   func(lease *response) { p.two.Admin().For(p.t).Delete(lease.Location()).Want(204) },
	} {
		root := create()
		lease := acquire(p.a, root, "write").Want(201)
		end(lease)
		edit(p.a, root, token(lease)).Want(409, "lease_lost")
		p.a.Post(lease.Location()+"/renew", nil, token(lease)).Want(409, "lease_lost")
		p.b.Get(root.Location()+"/leases").Has("items", []M{})
		p.b.Get(root.Location()+"/lease-events").Has("items.*.action", []string{"acquired", action})
		p.unchanged(root)
		edit(p.b, root).Want(200)
	}
}

func lateHolder(p *pair, create func() *response) {
	root := create()
	old := acquire(p.a, root, "write").Want(201)
	p.expire(old)
	successor := acquire(p.b, root, "write").Want(201)
	if successor.Int("id") <= old.Int("id") {
		p.t.Errorf("the fencing number did not rise: %v", successor)
	}
	edit(p.a, root, token(old)).Want(409, "lease_lost")
	p.a.Post(old.Location()+"/renew", nil, token(old)).Want(409, "lease_lost")
	p.a.Delete(old.Location(), token(old)).Want(204)
	edit(p.a, root).Want(423, "locked").Has("holder", "clerk-b")
	edit(p.b, root, token(successor)).Want(200)
}

func renewal(p *pair, create func() *response) {
	root := create()
	lease := acquire(p.a, root, "write").Want(201)
	p.a.Post(lease.Location()+"/renew", nil).Want(428)
	renewed := p.a.Post(lease.Location()+"/renew", M{"ttl_seconds": 3600}, token(lease)).Want(200)
	if renewed.Str("expires_at") <= lease.Str("expires_at") {
		p.t.Errorf("the lease was not extended: %v", renewed)
	}
	edit(p.b, root).Want(423).Has("expires_at", renewed.Get("expires_at"))
	if listed := p.b.Get(root.Location() + "/leases").Want(200); strings.Contains(string(listed.Body), lease.Str("token")) {
		p.t.Errorf("a list shows the token: %v", listed)
	}
	edit(p.a, root, token(lease)).Want(200).Has("version", 2)
}

func waiterGetsLease(p *pair) {
	order := p.order()
	lease := acquire(p.a, order, "write").Want(201)
	waiter := apitest.Go(p.t, func() *response { return p.b.Post(order.Location()+"/leases", M{"wait_seconds": 10}) })
	p.b.Post(order.Location()+"/leases", M{"wait_seconds": 1}).Want(423).Has("holder", "clerk-a")
	edited := edit(p.a, order, token(lease)).Want(200)
	p.a.Delete(lease.Location()).Want(204)
	waiter.Wait().Want(201).Has("order", edited.Get(""))
}

func waiterOutlastsLease(p *pair) {
	path := p.order().Location()
	p.a.Post(path+"/leases", M{"ttl_seconds": 1}).Want(201)
	p.b.Post(path+"/leases", M{"wait_seconds": 10}).Want(201)
	p.a.Get(path+"/lease-events").Has("items.*.action", []string{"acquired", "expired", "acquired"})
}

func groupRelease(p *pair) {
	take := func(c *apitest.Client, root *response, group string) *response {
		c.Post(root.Location()+"/leases", M{"group": group}).Want(201)
		return root
	}
	order, customer := take(p.a, p.order(), "tab"), take(p.a, p.customer(), "tab")
	otherGroup, otherHolder := take(p.a, p.order(), "other"), take(p.b, p.order(), "tab")
	p.a.Delete("/leases").Want(400)
	p.a.Delete("/leases?group=").Want(400)
	p.a.Delete("/leases?group=tab").Want(204)
	edit(p.b, order).Want(200)
	edit(p.b, customer).Want(200)
	edit(p.b, otherGroup).Want(423)
	p.a.Get("/leases?group=tab").Has("items.*.path", []string{otherHolder.Location()})
}

func keyedAcquisition(p *pair) {
	for _, mode := range modes {
		path := p.order().Location() + "/leases"
		clients := []*apitest.Client{p.a, p.two.As("clerk-a").For(p.t)}
		answers := apitest.Together(p.t, 10, func(i int) *response { return clients[i%2].Post(path, M{"mode": mode}, apitest.Key(path)) })
		for _, answer := range answers {
			answer.Want(201).Has("", answers[0].Get(""))
		}
		p.b.Get(path).Has("items.*.id", []int64{answers[0].Int("id")})
	}
}

func deletionEndsLease(p *pair) {
	order := p.order()
	lease := p.a.Post(order.Location()+"/leases", M{"group": "deleted"}).Want(201)
	p.a.Delete(order.Location(), apitest.IfMatch(order.ETag()), token(lease)).Want(204)
	p.b.Get("/leases?group=deleted").Has("items", []M{})
	acquire(p.b, order, "write").Want(410, "deleted")
	p.a.Delete(lease.Location()).Want(204)
	p.b.Get(order.Location()+"/lease-events").Has("items.*.action", []string{"acquired", "released"})
}

func badLeaseRequests(p *pair) {
	path := p.order().Location() + "/leases"
	for _, bad := range []struct {
		member string
		value  any
	}{{"mode", "read"}, {"ttl_seconds", 0}, {"ttl_seconds", 3601}, {"wait_seconds", 11}, {"group", "\x00"}, {"ttl", 5}} {
		p.a.Post(path, M{bad.member: bad.value}).Want(422, "invalid").Has("errors.0.path", "/"+bad.member)
	}
	p.one.Reader().For(p.t).Post(path, M{}).Want(403)
	p.a.Post("/orders/999999/leases", M{}).Want(404)
	p.a.Delete("/leases/999999").Want(404)
	p.a.Get(path).Has("items", []M{})
}
