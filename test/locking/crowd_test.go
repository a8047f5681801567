package locking

import (
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

const crowdSize = 200

// A waiter that kept its connection would starve the bystanders until its wait
// ran out, and would then be refused. So every waiter must succeed in the end.
func TestWaitersLeaveRoomForOthers(t *testing.T) {
	scenarios{
		"on one row":        crowdOnOneRow,
		"on many rows":      crowdOnManyRows,
		"on one lease":      crowdOnOneLease,
		"on one range lock": crowdOnRange,
	}.run(t)
}

// crowd sends the requests to the first server, has that server do other work
// while they wait, and then releases them.
func (p *pair) crowd(send func(c *apitest.Client, i int) *response, release func()) []*response {
	var sent sync.WaitGroup
	sent.Add(crowdSize)
	calls := make([]*apitest.Pending[*response], crowdSize)
	for i := range calls {
		done := sync.OnceFunc(sent.Done)
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { done() }}
		c := p.a.With(func(r *http.Request) { *r = *r.WithContext(httptrace.WithClientTrace(r.Context(), trace)) })
		calls[i] = apitest.Go(p.t, func() *response { defer done(); return send(c, i) })
	}
	sent.Wait()

	order, customer := p.order(), p.customer()
	p.a.Get(order.Location()).Want(200)
	lease := acquire(p.a, order, "write").Want(201)
	edit(p.a, order, token(lease)).Want(200)
	transact(p.a, []M{read(customer)}, patch(p.order(), mark("x"))).Want(200)
	batch(p.a, customer, 0, confirmed(1)...).Want(200)

	if i := slices.IndexFunc(calls, (*apitest.Pending[*response]).Done); i >= 0 {
		p.t.Errorf("a waiter gave up before the others were served: %v", calls[i].Wait())
	}
	release()
	var answers []*response
	for _, call := range calls {
		answers = append(answers, call.Wait())
	}
	return answers
}

func crowdOnOneRow(p *pair) {
	order := p.order()
	answers := p.crowd(func(c *apitest.Client, i int) *response {
		if i%2 == 0 {
			return edit(c, order)
		}
		return transact(c, []M{read(order)}, patch(order, mark("x")))
	}, p.lockRows(order).Rollback)
	wantTally(p.t, answers, map[int]int{200: 1, 412: crowdSize - 1})
}

func crowdOnManyRows(p *pair) {
	orders := apitest.Together(p.t, crowdSize, func(int) *response { return p.order() })
	answers := p.crowd(func(c *apitest.Client, i int) *response { return edit(c, orders[i]) }, p.lockRows(orders...).Rollback)
	wantTally(p.t, answers, map[int]int{200: crowdSize})
}

func crowdOnOneLease(p *pair) {
	order := p.order()
	lease := acquire(p.b, order, "write").Want(201)
	answers := p.crowd(func(c *apitest.Client, _ int) *response {
		return c.Post(order.Location()+"/leases", M{"mode": "shared", "wait_seconds": 10})
	}, func() { p.b.Delete(lease.Location()).Want(204) })
	wantTally(p.t, answers, map[int]int{201: crowdSize})
}

func crowdOnRange(p *pair) {
	customer := p.customer()
	_, held := p.stallStatement(customer)
	answers := p.crowd(func(c *apitest.Client, _ int) *response { return batch(c, customer, 10, confirmed(1)...) }, held.Rollback)
	wantTally(p.t, answers, map[int]int{200: crowdSize})
}
