package orders

import (
	"math/bits"

	"github.com/orderlock/orderlock/internal/aggregate"
)

const million = 1_000_000

// Sums and products stop growing here, far above the limit on amounts and far below an
// overflow. The rules then refuse them, and what a script wrote stays readable.
const ceiling = 1 << 60

// Totals are an order's derived amounts, in minor units.
type Totals struct {
	Subtotal, Tax, Total, Credited, Paid, Balance int64
}

func appendTotals(buf []byte, t Totals) []byte {
	buf = aggregate.AppendInt(append(buf, `{"subtotal":`...), t.Subtotal)
	buf = aggregate.AppendInt(append(buf, `,"tax":`...), t.Tax)
	buf = aggregate.AppendInt(append(buf, `,"total":`...), t.Total)
	buf = aggregate.AppendInt(append(buf, `,"credited":`...), t.Credited)
	buf = aggregate.AppendInt(append(buf, `,"paid":`...), t.Paid)
	buf = aggregate.AppendInt(append(buf, `,"balance":`...), t.Balance)
	return append(buf, '}')
}

// Derive implements aggregate.Rules.
func (o *Order) Derive() {
	var t Totals
	for i := range o.Lines {
		t.Subtotal = min(t.Subtotal+o.Lines[i].Total, ceiling)
	}
	t.Tax = tax(max(t.Subtotal-o.Discount, 0), o.TaxRatePPM)
	t.Total = t.Subtotal - o.Discount + t.Tax + o.Shipping

	for _, p := range o.Payments {
		switch p.Kind {
		case Charge:
			t.Paid = min(t.Paid+p.Amount, ceiling)
		case Refund:
			t.Paid = max(t.Paid-p.Amount, -ceiling)
		case Credit:
			t.Credited = min(t.Credited+p.Amount, ceiling)
		}
	}
	t.Balance = t.Total - t.Credited - t.Paid
	if o.Status == Cancelled {
		t.Balance = -t.Paid // it owes nothing
	}
	o.Totals = t

	switch {
	case t.Paid <= 0:
		o.PaymentStatus = "unpaid"
	case t.Balance > 0:
		o.PaymentStatus = "partial"
	default:
		o.PaymentStatus = "paid"
	}
}

// Derive works out the line's total.
func (l *Line) Derive() {
	high, low := bits.Mul64(uint64(l.Quantity), uint64(l.UnitPrice))
	if high != 0 {
		low = ceiling
	}
	l.Total = int64(min(low, ceiling))
}

// tax rounds half up. Whole millions are taxed apart, to stay within 64 bits.
func tax(taxable, ratePPM int64) int64 {
	return taxable/million*ratePPM + (taxable%million*ratePPM+million/2)/million
}
