package orders_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/testing/exact"
)

func built(t testing.TB, o exact.Order) aggregate.Aggregate {
	t.Helper()
	body, err := json.Marshal(o)
	if err != nil {
		t.Fatal(err)
	}
	a, err := aggregate.Create(jsonbody.Body(body)).On(orders.Kind.New(), aggregate.Author{})
	if err != nil {
		t.Fatalf("%v\n%s", err, body)
	}
	return a
}

// forRandomOrders checks a property of each order and its JSON, on the same orders in every run.
// They stay within the limits, which test/invoicing crosses.
func forRandomOrders(t *testing.T, property func(o exact.Order, document []byte) error) {
	t.Helper()
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int64{3, 100, 100_000, 10_000_000} {
		for range 1500 {
			o := exact.Random(r, size)
			document := aggregate.NewSnapshot(built(t, o)).JSON()
			if err := property(o, document); err != nil {
				t.Fatalf("%v\n%s", err, document)
			}
		}
	}
}

func TestTotalsAgreeWithExactArithmetic(t *testing.T) { forRandomOrders(t, exact.Order.Check) }

func TestThePartsAddUp(t *testing.T) {
	forRandomOrders(t, func(o exact.Order, document []byte) error {
		var shown struct {
			Lines  []struct{ Total int64 }
			Totals struct {
				Subtotal, Tax, Total int64
				Taxes                []struct{ Net, Tax int64 }
			}
		}
		if err := json.Unmarshal(document, &shown); err != nil {
			return err
		}
		var lines, net, tax int64
		for _, l := range shown.Lines {
			lines += l.Total
		}
		for _, rate := range shown.Totals.Taxes {
			net, tax = net+rate.Net, tax+rate.Tax
		}
		if lines != shown.Totals.Subtotal || tax != shown.Totals.Tax || net+tax+o.Rounding != shown.Totals.Total {
			return fmt.Errorf("the lines come to %d, the net amounts to %d and the taxes to %d", lines, net, tax)
		}
		discounted := net
		if o.PricesIncludeTax {
			discounted += tax
		}
		if shares := lines + o.Shipping - discounted; shares != o.Discount {
			return fmt.Errorf("the shares of the discount come to %d", shares)
		}
		return nil
	})
}

// These are worked out from the manual, so they check the oracle as well as the server.
func TestWorkedTotals(t *testing.T) {
	line := func(price, rate int64) exact.Line {
		return exact.Line{SKU: "A", Quantity: "1", UnitPrice: price, PricePer: 1, TaxRatePPM: &rate}
	}
	type lines = []exact.Line
	for name, c := range map[string]struct {
		order exact.Order
		taxes string
	}{
		"a tie goes to the first line, at the higher rate": {
			exact.Order{Discount: 1, Lines: lines{line(100, 200_000), line(100, 0)}}, "[{0 100 0} {200000 99 20}]"},
		"a tie goes to the first line, at the lower rate": {
			exact.Order{Discount: 1, Lines: lines{line(100, 0), line(100, 200_000)}}, "[{0 99 0} {200000 100 20}]"},
		"the largest remainder wins over the largest group": {
			exact.Order{Discount: 2, Lines: lines{line(70, 0), line(30, 100_000)}}, "[{0 69 0} {100000 29 3}]"},
		"a negative group takes no share, and rounds away from zero": {
			exact.Order{Discount: 10, Lines: lines{line(-5, 100_000), line(100, 0)}}, "[{0 90 0} {100000 -5 -1}]"},
		"shipping takes no share": {
			exact.Order{Discount: 100, Shipping: 50, ShippingTaxRatePPM: 100_000, Lines: lines{line(100, 0)}}, "[{100000 50 5}]"},
		"a rate is rounded once": {
			exact.Order{Shipping: 5, ShippingTaxRatePPM: 100_000, Lines: lines{line(5, 100_000), line(5, 100_000)}}, "[{100000 15 2}]"},
		"each line and the shipping are rounded": {
			exact.Order{TaxRounding: "line", Shipping: 5, ShippingTaxRatePPM: 100_000, Lines: lines{line(5, 100_000), line(5, 100_000)}}, "[{100000 15 3}]"},
		"a gross price rounds its tax, not its net": {
			exact.Order{PricesIncludeTax: true, Lines: lines{line(999, 200_000)}}, "[{200000 832 167}]"},
	} {
		c.order.Currency = "EUR"
		if got := fmt.Sprint(c.order.Totals().Taxes); got != c.taxes {
			t.Errorf("%s: the oracle has %s, want %s", name, got, c.taxes)
		}
		if err := c.order.Check(aggregate.NewSnapshot(built(t, c.order)).JSON()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// BenchmarkDerive reports the time for each line, which stays level if deriving is linear.
func BenchmarkDerive(b *testing.B) {
	for _, rounding := range []string{"rate", "line"} {
		for _, lines := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/%d", rounding, lines), func(b *testing.B) {
				o := exact.Order{Currency: "EUR", TaxRounding: rounding, Discount: 12_345, Shipping: 499}
				for i := range int64(lines) {
					o.Lines = append(o.Lines, exact.Line{
						SKU: fmt.Sprint("A-", i), Quantity: "1.5", UnitPrice: 500 + i*37%1000, PricePer: 1, TaxRatePPM: new(i % 5 * 50_000),
					})
				}
				a := built(b, o)
				for b.Loop() {
					a.Derive()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
			})
		}
	}
}
