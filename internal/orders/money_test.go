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

// exactly returns the product of the factors over the divisor, rounded half away from zero, and stopped at the ceiling.
func exactly(divisor *big.Int, factors ...int64) int64 {
	product := big.NewInt(1)
	for _, factor := range factors {
		product.Mul(product, big.NewInt(factor))
	}
	rounded, _ := new(big.Int).SetString(new(big.Rat).SetFrac(product, divisor).FloatString(0), 10)
	if rounded.CmpAbs(big.NewInt(ceiling)) > 0 {
		return int64(rounded.Sign()) * ceiling
	}
	return rounded.Int64()
}

func TestAPriceAgreesWithExactArithmetic(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		price, per := rapid.Int64Range(-aggregate.MaxInt, aggregate.MaxInt).Draw(t, "price"), rapid.Int64Range(1, aggregate.MaxInt).Draw(t, "per")
		millionths := rapid.Int64Range(1, fractionsBelow*million-1).Draw(t, "millionths")
		for _, per := range []int64{per, 2, ceiling/million + 1} {
			got := Quantity{millionths / million, int32(millionths % million)}.times(price, per)
			if want := exactly(new(big.Int).Mul(big.NewInt(per), big.NewInt(million)), price, millionths); clamp(got) != want {
				t.Fatalf("per %d got %d, want %d", per, got, want)
			}
		}
	})
}

func TestQuantitiesAreReadExactly(t *testing.T) {
	for text, want := range map[string]string{
		"2": "2", "2.000": "2", "0.55": "0.55", "1e-06": "0.000001", "1.5E3": "1500", "-0.25": "-0.25", "-3.5": "-3.5", "0.5000000000": "0.5",
		"999999999.999999": "999999999.999999", "9007199254740991": "9007199254740991", "9007199254740991.0": "9007199254740991",
		"0.0000001": "", "1.0000001": "", "1e400": "", "1e-400": "", "1000000000.5": "", "9007199254740992": "", "1e19": "", "": "",
	} {
		if q, ok := parseQuantity(text); ok != (want != "") || ok && q.String() != want {
			t.Errorf("%s gave %s, %t", text, q, ok)
		}
	}
}

func TestHugeTotalsDoNotWrapAround(t *testing.T) {
	o := Order{TaxRatePPM: million}
	for range 1000 {
		line := Line{Quantity: Quantity{Whole: 1 << 32}, UnitPrice: 1 << 32}
		line.Derive()
		o.Lines = append(o.Lines, line)
		if o.Derive(); o.Totals.Total <= aggregate.MaxInt {
			t.Fatalf("%d lines came to %d", len(o.Lines), o.Totals.Total)
		}
	}
}
