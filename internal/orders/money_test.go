package orders

import (
	"flag"
	"math/big"
	"testing"

	"github.com/orderlock/orderlock/internal/aggregate"

	"pgregory.net/rapid"
)

// checkSeeded checks a property on the same cases in every run, unless -rapid.seed says otherwise.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestTaxAgreesWithExactArithmetic(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		taxable := rapid.Int64Range(0, ceiling).Draw(t, "taxable")
		// At a half, every odd amount is a tie.
		for _, rate := range []int64{million / 2, rapid.Int64Range(0, million).Draw(t, "rate")} {
			exact := new(big.Rat).Mul(big.NewRat(taxable, 1), big.NewRat(rate, million))
			exact.Add(exact, big.NewRat(1, 2))
			if want := new(big.Int).Div(exact.Num(), exact.Denom()); tax(taxable, rate) != want.Int64() {
				t.Fatalf("at %d ppm got %d, want %v", rate, tax(taxable, rate), want)
			}
		}
	})
}

func TestHugeTotalsDoNotWrapAround(t *testing.T) {
	o := Order{TaxRatePPM: million}
	for range 1000 {
		line := Line{Quantity: 1 << 32, UnitPrice: 1 << 32}
		line.Derive()
		o.Lines = append(o.Lines, line)
		if o.Derive(); o.Totals.Total <= aggregate.MaxInt {
			t.Fatalf("%d lines came to %d", len(o.Lines), o.Totals.Total)
		}
	}
}
