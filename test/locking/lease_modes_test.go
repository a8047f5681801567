package locking

import (
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

var modes = []string{"write", "exclusive", "shared"}

func TestLeaseModes(t *testing.T) {
	t.Parallel()
	scenarios{
		"only shared leases coexist":            onBothKinds(onlySharedLeasesCoexist),
		"each mode against reads and writes":    onBothKinds(modesAgainstReadsAndWrites),
		"a lease covers the whole order":        leaseCoversWholeOrder,
		"a token works only for its holder":     onBothKinds(tokenIsPersonal),
		"a name alone owns no lease":            leaseBelongsToItsKey,
		"a cached order still shows its lease":  onBothKinds(cacheSeesLease),
		"50 racing acquisitions grant one":      onBothKinds(racingAcquisitions),
		"no write slips past an acquisition":    writesRaceAcquisitions,
		"a queued write sees the earlier lease": queuedWriteSeesLease,
	}.run(t)
}

func onlySharedLeasesCoexist(p *pair, create func() *response) {
	for _, held := range modes {
		for _, wanted := range modes {
			root := create()
			first := acquire(p.a, root, held).Want(201).Has("mode", held).Has("holder", "clerk-a")
			// The holder's second tab is treated as anyone else is.
			for _, c := range []*apitest.Client{p.a, p.b} {
				if second := acquire(c, root, wanted); held == "shared" && wanted == "shared" {
					second.Want(201)
				} else {
					second.Want(423, "locked").Has("holder", "clerk-a").Has("expires_at", first.Get("expires_at"))
				}
			}
		}
	}
}

func modesAgainstReadsAndWrites(p *pair, create func() *response) {
	for _, want := range []struct {
		mode                     string
		othersRead, holderWrites int
	}{{"write", 200, 200}, {"exclusive", 423, 200}, {"shared", 200, 423}} {
		root := create()
		lease := acquire(p.a, root, want.mode).Want(201)
		for view, status := range map[string]int{"": want.othersRead, "/revisions": 200, "/revisions/1": 200} {
			p.b.Get(root.Location() + view).Want(status)
			p.a.Get(root.Location()+view, token(lease)).Want(200)
		}
		p.b.Do("HEAD", root.Location(), nil).Want(want.othersRead)
		transact(p.b, []M{read(root)}, patch(p.order(), mark("b"))).Want(want.othersRead)
		edit(p.b, root).Want(423, "locked")
		edit(p.a, root).Want(423, "locked")
		edit(p.a, root, token(lease)).Want(want.holderWrites)
	}
}

func leaseCoversWholeOrder(p *pair) {
	order := p.order(M{"reference": "leased"})
	path := order.Location()
	lease := acquire(p.a, order, "exclusive").Want(201).Has("order", order.Get(""))
	b := p.b.With(apitest.IfMatch(order.ETag()))
	line := M{"sku": "B", "quantity": 1, "unit_price": 1}
	for _, refused := range []*response{
		b.Put(path, order.Object()), b.Delete(path), b.Post(path+"/lines", line),
		b.Patch(order.Line(0), M{"quantity": 9}), b.Delete(order.Line(0)),
		b.Post(order.Line(0)+"/adjustments", M{"delta": 1}),
		b.Post(path+"/payments", M{"kind": "charge", "amount": 1}),
		p.b.Post(path+"/lines", line, apitest.Key("additive")),
		p.b.Post(path+"/merge", M{"base_etag": order.ETag(), "patch": mark("b"), "dry_run": true}),
		p.b.Get(path, apitest.IfNoneMatch(order.ETag())),
		p.b.Patch(path, mark("no precondition")),
	} {
		if refused.Want(423, "locked").Header.Get("Retry-After") == "" {
			p.t.Errorf("no Retry-After: %v", refused)
		}
	}
	p.b.Get("/orders?reference=leased").Want(200).Has("items.*.etag", []string{order.ETag()})
	p.a.Patch(path, mark("a"), token(lease)).Want(428)
	p.a.Patch(path, mark("a"), token(lease), apitest.IfMatch(`"9"`)).Want(412)
}

func tokenIsPersonal(p *pair, create func() *response) {
	root := create()
	lease := acquire(p.a, root, "exclusive").Want(201)
	p.b.Get(root.Location(), token(lease)).Want(423, "locked")
	edit(p.b, root, token(lease)).Want(423, "locked")
	p.b.Post(lease.Location()+"/renew", nil, token(lease)).Want(409, "lease_lost")
	p.b.Delete(lease.Location(), token(lease)).Want(403)
	edit(p.a, create(), token(lease)).Want(409, "lease_lost")
	edit(p.two.As("clerk-a").For(p.t), root, token(lease)).Want(200)
}

func leaseBelongsToItsKey(p *pair) {
	name := apitest.OnBehalfOf("clerk-a")
	callers := []*apitest.Client{p.a, p.one.Delegate("shop").For(p.t).With(name), p.two.Delegate("portal").For(p.t).With(name)}
	for _, holder := range callers {
		order := p.order()
		lease := holder.Post(order.Location()+"/leases", M{"group": "desk"}).Want(201).Has("holder", "clerk-a")
		for _, other := range callers {
			if other != holder {
				other.Delete(lease.Location()).Want(403, "forbidden")
				other.Delete("/leases?group=desk").Want(204)
				other.Post(lease.Location()+"/renew", nil, token(lease)).Want(409, "lease_lost")
				edit(other, order, token(lease)).Want(423, "locked")
			}
		}
		edit(holder, order, token(lease)).Want(200)
		holder.Delete("/leases?group=desk").Want(204)
		p.b.Get(order.Location()+"/lease-events").Has("items.*.action", []string{"acquired", "released"})
	}
}

func cacheSeesLease(p *pair, create func() *response) {
	root := create()
	p.unchanged(root) // now both servers remember it
	lease := acquire(p.a, root, "exclusive").Want(201)
	edit(p.b, root).Want(423, "locked")
	p.b.Patch(root.Location(), M{}, apitest.IfMatch(root.ETag())).Want(423, "locked")
	p.b.Get(root.Location()).Want(423, "locked")
	p.a.Delete(lease.Location()).Want(204)
	edit(p.b, root).Want(200)
}

func racingAcquisitions(p *pair, create func() *response) {
	root := create()
	answers := apitest.Together(p.t, 50, func(i int) *response { return acquire(p.clerk(i), root, "write") })
	wantTally(p.t, answers, map[int]int{201: 1, 423: 49})
	p.b.Get(root.Location()+"/lease-events").Want(200).Has("items.*.action", []string{"acquired"})
}

// Whoever wins, the order that comes with the lease is the current one.
func writesRaceAcquisitions(p *pair) {
	for round := range 25 {
		order := p.order()
		answers := apitest.Together(p.t, 2, func(i int) *response {
			if i == round%2 {
				return acquire(p.clerk(i), order, "write").Want(201)
			}
			return edit(p.clerk(i), order)
		})
		lease, written := answers[round%2], answers[1-round%2]
		p.b.Get(order.Location()).Has("", lease.Get("order"))
		written.Want(map[int64]int{1: 423, 2: 200}[lease.Int("order.version")])
	}
}

func queuedWriteSeesLease(p *pair) {
	order := p.order()
	held := p.lockRows(order)
	lease := apitest.Go(p.t, func() *response { return acquire(p.a, order, "write") })
	p.WaitBlocked(1)
	written := apitest.Go(p.t, func() *response { return edit(p.b, order) })
	p.WaitBlocked(2)
	held.Rollback()
	lease.Wait().Want(201)
	written.Wait().Want(423, "locked")
	p.unchanged(order)
}
