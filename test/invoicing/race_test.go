package invoicing_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// attempt is a request that is made on the version in o.
type attempt func(c *client, o *response) *response

var (
	secondLine = line(M{"id": lineB, "sku": "B"})
	cutToTwo   = lines(line(M{"quantity": 2}), secondLine)
)

func alone(method, below string, body any) attempt {
	return func(c *client, o *response) *response { return write(c, o, method, below, body) }
}

func merged(patch M) attempt {
	return func(c *client, o *response) *response { return merge(c, o, patch) }
}

// cuts has every way to leave less than 3 of lineA to ship.
var cuts = map[string]attempt{
	"PUT": func(c *client, o *response) *response {
		return write(c, o, "PUT", "", order(cutToTwo, M{"customer_id": o.Int("customer_id")}))
	},
	"PATCH":        alone("PATCH", "", cutToTwo),
	"line PATCH":   alone("PATCH", "/lines/"+lineA, M{"quantity": 2}),
	"adjustment":   alone("POST", "/lines/"+lineA+"/adjustments", M{"delta": -2}),
	"removal":      alone("DELETE", "/lines/"+lineA, nil),
	"cancellation": alone("PATCH", "", M{"status": "cancelled"}),
	"transaction": func(c *client, o *response) *response {
		return c.Post("/transactions", writes(entry(o, "PATCH", "", cutToTwo)))
	},
	"batch": func(c *client, o *response) *response {
		return c.Post(fmt.Sprintf("/customers/%d/order-batches", o.Int("customer_id")), writes(entry(o, "PATCH", "", cutToTwo)))
	},
	"merge":               merged(cutToTwo),
	"merged removal":      merged(lines(secondLine)),
	"merged cancellation": merged(M{"status": "cancelled"}),
}

var shipThree = alone("POST", "/shipments", shipment(lineA, 3))

func shippable(c *client) *response {
	customer := c.Post("/customers", M{"name": "Acme"}).Want(201)
	return create(c, confirmed, lines(line(), secondLine), M{"customer_id": customer.Int("id")})
}

// wantRefused fails unless the attempt is refused, both on the old version and on the current one.
func wantRefused(t *testing.T, c *client, try attempt, old *response) {
	t.Helper()
	now := reload(c, old).Has("version", 2)
	if r := try(c, old); r.Status != 412 && r.Status != 409 {
		t.Errorf("on the old version: %v", r)
	} else if mergeable, _ := r.Lookup("mergeable"); mergeable == true {
		t.Errorf("the edit is said to be mergeable: %v", r)
	}
	// A shipment of a line that is gone names an unknown line, which is 422.
	if r := try(c, now); r.Code() != "rule_violation" && (r.Status != 422 || now.Len("lines") == 2) {
		t.Errorf("on the current version: %v", r)
	}
	unchanged(c, now)
}

func TestShippingAndCuttingNeverBothSucceed(t *testing.T) {
	t.Parallel()
	apitest.EachIsolation(t, func(t *testing.T, level string) {
		t.Helper()
		s, shipper := start(t, apitest.Isolation(level))
		cutter := s.Serve(apitest.Isolation(level)).As("clerk-b")
		for name, cut := range cuts {
			t.Run(name, func(t *testing.T) {
				clerks, attempts := []*client{shipper.For(t), cutter.For(t)}, []attempt{shipThree, cut}
				for first := range 2 {
					o := shippable(clerks[0])
					// Both have read the same version, and queue for its row in this sequence.
					lock := s.Hold("SELECT FROM orders WHERE id = $1 FOR UPDATE", o.Int("id"))
					pending := make([]*apitest.Pending[*response], 2)
					for queued, i := range []int{first, 1 - first} {
						pending[i] = apitest.Go(t, func() *response { return attempts[i](clerks[i], o) })
						s.WaitBlocked(queued + 1)
					}
					lock.Rollback()
					_ = lock.Tx.Conn().Close(t.Context())

					shipped, wasCut := pending[0].Wait(), pending[1].Wait()
					if (shipped.Status < 300) == (wasCut.Status < 300) {
						t.Fatalf("want one success:\n%v\n%v", shipped, wasCut)
					}
					loser := 0
					if shipped.Status < 300 {
						loser = 1
					}
					wantRefused(t, clerks[loser], attempts[loser], o)
				}
			})
		}
	})
}

func TestNoResolutionCutsWhatHasShipped(t *testing.T) {
	_, a := start(t)
	for _, patch := range []M{cutToTwo, lines(secondLine)} {
		base := shippable(a)
		now := write(a, shipThree(a, base).Want(200), "PATCH", "/lines/"+lineA, M{"quantity": 5}).Want(200)
		resolveAll(a, base, now, patch, "yours").Want(409, "rule_violation")
		unchanged(a, now)
	}
}

func TestAMergeCannotAddAShipment(t *testing.T) {
	_, a := start(t)
	base := shippable(a)
	now := write(a, base, "PATCH", "", cutToTwo).Want(200)
	merge(a, base, M{"shipments": []M{shipment(lineA, 3)}}).Want(422, "invalid")
	unchanged(a, now)
}
