package orders

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
)

// Quantity is an exact number with up to six decimals: Whole + Millionths / 1,000,000.
// Millionths is never negative, so equal quantities are ==.
type Quantity struct {
	Whole      int64
	Millionths int32
}

// A quantity with a fraction stays below this, and so within the 15 digits that a
// client's floating-point numbers keep.
const fractionsBelow = 1_000_000_000

const quantityLimits = "at most 6 decimals, below 1000000000 if it has any and otherwise at most 9007199254740991"

// parseQuantity reads a JSON number of either sign. It fails on one that a quantity cannot hold.
func parseQuantity(text string) (q Quantity, ok bool) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Quantity{Whole: whole}, Quantity{Whole: whole}.fits()
	}
	const maxDigits = 100 // which keeps the work of reading a number small
	if len(text) > maxDigits {
		return q, false
	}
	var number, whole, fraction apd.Decimal
	if _, _, err := number.SetString(text); err != nil || number.Exponent > maxDigits || number.Exponent < -maxDigits {
		return q, false
	}
	number.Modf(&whole, &fraction)
	fraction.Exponent += 6
	units, wholeErr := whole.Int64()
	millionths, fractionErr := fraction.Int64()
	if millionths < 0 {
		units, millionths = units-1, millionths+million
	}
	q = Quantity{units, int32(millionths)}
	return q, wholeErr == nil && fractionErr == nil && q.fits()
}

func (q Quantity) fits() bool {
	if q.Millionths != 0 {
		return -fractionsBelow <= q.Whole && q.Whole < fractionsBelow
	}
	return -aggregate.MaxInt <= q.Whole && q.Whole <= aggregate.MaxInt
}

func (q Quantity) plus(other Quantity) Quantity {
	millionths := q.Millionths + other.Millionths
	return Quantity{clamp(q.Whole + other.Whole + int64(millionths/million)), millionths % million}
}

func (q Quantity) negated() Quantity {
	if q.Millionths == 0 {
		return Quantity{Whole: -q.Whole}
	}
	return Quantity{-q.Whole - 1, million - q.Millionths}
}

func (q Quantity) compare(other Quantity) int {
	return cmp.Or(cmp.Compare(q.Whole, other.Whole), cmp.Compare(q.Millionths, other.Millionths))
}

func (q Quantity) positive() bool { return q.compare(Quantity{}) > 0 }

func appendQuantity(buf []byte, q Quantity) []byte {
	switch {
	case q.Millionths == 0:
		return aggregate.AppendInt(buf, q.Whole)
	case q.Whole < 0:
		return appendQuantity(append(buf, '-'), q.negated())
	}
	return bytes.TrimRight(fmt.Appendf(buf, "%d.%06d", q.Whole, q.Millionths), "0")
}

// String returns the quantity in plain digits.
func (q Quantity) String() string { return string(appendQuantity(nil, q)) }

// MarshalJSON writes the quantity as a number.
func (q Quantity) MarshalJSON() ([]byte, error) { return appendQuantity(nil, q), nil }

// UnmarshalJSON reads a number that the database holds.
func (q *Quantity) UnmarshalJSON(text []byte) (err error) {
	*q, err = scanQuantity(text)
	return err
}

func scanQuantity(text []byte) (Quantity, error) {
	q, ok := parseQuantity(string(text))
	if !ok {
		return q, fmt.Errorf("%.50q is no quantity", text)
	}
	return q, nil
}

func readQuantity(r *jsonbody.Reader, dst *Quantity) {
	if q, ok := parseQuantity(r.Number()); ok && q.positive() {
		*dst = q
	} else {
		r.Fail("must be a number above 0 with %s", quantityLimits)
	}
}

// quantityType is a numeric column, which the query gives as text.
var quantityType = aggregate.Type[Quantity]{
	Read: func(in *aggregate.Input, dst *Quantity) { readQuantity(in.Reader, dst) }, Append: appendQuantity, Scan: scanQuantity,
}
