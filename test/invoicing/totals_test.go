package invoicing_test

import (
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
	"github.com/orderlock/orderlock/internal/testing/exact"
)

func TestTotalsOfEverydayOrders(t *testing.T) {
	_, a := start(t)
	one := func(price int64, more ...M) M { return with(line(M{"quantity": 1, "unit_price": price}), more...) }

	create(a, lines(one(999)), M{"prices_include_tax": true, "tax_rate_ppm": 200_000}).
		Has("totals.total", 999).Has("totals.tax", 167)
	create(a, lines(one(2000)), M{"tax_rate_ppm": 200_000, "shipping": 500, "shipping_tax_rate_ppm": 200_000}).
		Has("totals.total", 3000)
	create(a, lines(line(M{"quantity": json.Number("0.55"), "unit_price": 1200}))).Has("lines.0.total", 660)
	// As floats, 1.005 × 100 is just below a half.
	create(a, lines(line(M{"quantity": json.Number("1.005"), "unit_price": 100}))).Has("lines.0.total", 101)

	mixed := create(a, M{"discount": 2000},
		lines(one(10_000, M{"tax_rate_ppm": 200_000}), one(10_000, M{"id": lineB, "tax_rate_ppm": 90_000}))).
		Has("totals.tax", 2610).
		Has("totals.taxes", []M{{"rate_ppm": 90_000, "net": 9000, "tax": 810}, {"rate_ppm": 200_000, "net": 9000, "tax": 1800}})
	write(a, mixed, "DELETE", "/lines/"+lineB, nil).Want(200).Has("totals.tax", 1600)
}

func TestALineWithoutARateFollowsTheOrders(t *testing.T) {
	_, a := start(t)
	o := create(a, M{"tax_rate_ppm": 100_000}, lines(line(), line(M{"id": lineB, "tax_rate_ppm": 0}))).Has("totals.tax", 600)
	o = write(a, o, "PATCH", "", M{"tax_rate_ppm": 200_000}).Want(200).Has("totals.tax", 1200)
	write(a, o, "PATCH", "/lines/"+lineB, M{"tax_rate_ppm": nil}).Want(200).Has("totals.tax", 2400)
}

// overLimit reports whether any amount on the way to the order's total is too large.
func overLimit(o exact.Order) bool {
	t := o.Totals()
	positive, negative := new(big.Int), new(big.Int)
	amounts := []*big.Int{positive, negative, t.Tax, t.Total}
	for _, l := range o.Lines {
		if worth := l.Worth(); worth.Sign() > 0 {
			positive.Add(positive, worth)
		} else {
			negative.Add(negative, worth)
		}
	}
	for _, rate := range t.Taxes {
		amounts = append(amounts, rate.Net, rate.Tax)
	}
	return slices.ContainsFunc(amounts, func(n *big.Int) bool { return n.CmpAbs(big.NewInt(exact.Limit)) > 0 })
}

func TestAnOrderIsExactOrRefused(t *testing.T) {
	s, a := start(t)
	// The second server has nothing in memory, so it reads the tables.
	b := s.Serve().As("clerk-b")
	r := rand.New(rand.NewPCG(3, 4))
	var accepted, refused int
	for _, size := range []int64{1000, 1 << 27, 1 << 32, 1 << 50, 1 << 52, exact.Limit} {
		for range 100 {
			o := exact.Random(r, size)
			answer := a.Post("/orders"+refundDue, o)
			if sent, _ := json.Marshal(o); overLimit(o) != (answer.Status == 422) {
				t.Fatalf("over the limit: %v\n%s\n%v", overLimit(o), sent, answer)
			}
			if answer.Status == 422 {
				refused++
				continue
			}
			accepted++
			if err := o.Check(answer.Want(201).Body); err != nil {
				t.Fatalf("%v\n%v", err, answer)
			}
			unchanged(b, answer)
		}
	}
	if accepted < 100 || refused < 100 {
		t.Errorf("%d orders were accepted and %d refused, which tries one side too little", accepted, refused)
	}
}

func TestTheEdgesOfTheLimits(t *testing.T) {
	_, a := start(t)
	priced := func(quantity json.Number, prices ...int64) M {
		var each []M
		for _, price := range prices {
			each = append(each, M{"sku": "A", "quantity": quantity, "unit_price": price})
		}
		return lines(each...)
	}
	for _, fits := range []M{
		priced("1", exact.Limit), priced("1", -exact.Limit), priced("1", exact.Limit, -exact.Limit),
		priced("9007199254740991", 1), priced("999999999.999999", 9_000_000), priced("0.000001", exact.Limit),
		lines(line(M{"quantity": exact.Limit, "unit_price": 1_000_000, "price_per": 1_000_000})),
		with(priced("1", exact.Limit), M{"prices_include_tax": true, "tax_rate_ppm": 1_000_000}),
		with(priced("1", exact.Limit-2, 1, 1), M{"discount": exact.Limit - 1, "tax_rounding": "line"}),
	} {
		wantExact(t, a.Post("/orders"+refundDue, order(fits)).Want(201))
	}
	for _, over := range []M{
		priced("1", exact.Limit, 1), priced("1", -exact.Limit, -1), priced("1", exact.Limit, exact.Limit, -exact.Limit),
		priced("4294967296", 1<<32), priced("4294967296", 1<<32, -1<<32), priced("1.000001", exact.Limit),
		priced("9007199254740991", slices.Repeat([]int64{exact.Limit}, 1000)...),
		with(priced("1", exact.Limit), M{"rounding": 1}), with(priced("1", -exact.Limit), M{"rounding": -1}),
		with(priced("1", exact.Limit), M{"tax_rate_ppm": 1}), with(priced("1", exact.Limit), M{"shipping": 1}),
		with(priced("1", exact.Limit), M{"shipping": 1, "rounding": -1}),
	} {
		a.Post("/orders"+refundDue, order(over)).Want(422, "invalid")
	}
}

func TestAnImporterCanCheckItsSums(t *testing.T) {
	s, a := start(t)
	taxed := func(totals M) M { return order(M{"tax_rate_ppm": 100_000, "totals": totals}) }
	wantInvalid(t, a.Post("/orders", taxed(M{"total": 6601})), "/totals/total")
	wantInvalid(t, a.Post("/orders", order(lines(line(M{"total": 5999})))), "/lines/0/total")
	a.Post("/orders", taxed(M{"taxes": []M{{"rate_ppm": 100_000, "net": 6000, "tax": 601}}})).Want(422, "invalid")
	s.Reader().Get("/orders").Has("items", []M{})
	a.Post("/orders", taxed(M{"total": 6600, "taxes": []M{{"tax": 600, "rate_ppm": 100_000, "net": 6000}}})).Want(201)
}

func TestADryRunPreviewsTheTotals(t *testing.T) {
	_, a := start(t)
	o := create(a, M{"tax_rate_ppm": 190_000})
	edit := with(lines(line(M{"quantity": json.Number("2.5"), "discount": 50})), M{"prices_include_tax": true, "rounding": -1})
	preview := wantExact(t, merge(a, o, edit, M{"dry_run": true}).Want(200)).Has("totals.total", 3699)
	merge(a, o, M{"discount": 6001}, M{"dry_run": true}).Want(409, "rule_violation")
	unchanged(a, o)
	write(a, o, "PATCH", "", edit).Want(200).Has("totals", preview.Get("totals")).Has("lines", preview.Get("lines"))
}

func TestStatementsAddUpTheSameTotals(t *testing.T) {
	_, a := start(t)
	customer := a.Post("/customers", M{"name": "Acme"}).Want(201)
	r := rand.New(rand.NewPCG(5, 6))
	var total, paid int64
	for range 30 {
		o := exact.Random(r, 1000)
		if len(o.Lines) == 0 {
			continue
		}
		o.Status, o.Payments = "confirmed", []exact.Payment{{Kind: "charge", Amount: 700}}
		a.Post("/orders"+refundDue, struct {
			exact.Order
			CustomerID int64 `json:"customer_id"`
		}{o, customer.Int("id")}).Want(201)
		total, paid = total+o.Totals().Total.Int64(), paid+700
	}
	statement := a.Post(customer.Location()+"/statements", nil).Want(202).Location()
	apitest.Eventually(t, "the statement", func() bool { return a.Get(statement).Str("state") == "done" })
	a.Get(statement).Has("totals.0.total", total).Has("totals.0.paid", paid).Has("totals.0.balance", total-paid)
}
