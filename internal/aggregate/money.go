package aggregate

import (
	"math/bits"
)

// MaxAmount is the largest whole number that every JSON reader keeps exact.
const MaxAmount = 1<<53 - 1

const million = 1_000_000

// Sums and products stop growing here, far above MaxAmount and far below an
// overflow. The rules then refuse them, and what a script wrote stays readable.
const ceiling = 1 << 60

// Totals are an order's derived amounts, in minor units.
type Totals struct {
	Subtotal int64 `json:"subtotal"`
	Tax      int64 `json:"tax"`
	Total    int64 `json:"total"`
	Credited int64 `json:"credited"`
	Paid     int64 `json:"paid"`
	Balance  int64 `json:"balance"`
}

// Derive implements Aggregate.
func (o *Order) Derive() {
	var t Totals
	for i := range o.Lines {
		line := &o.Lines[i]
		line.derive()
		t.Subtotal = min(t.Subtotal+line.Total, ceiling)
	}
	t.Tax = tax(max(t.Subtotal-o.Discount, 0), o.TaxRatePPM)
	t.Total = t.Subtotal - o.Discount + t.Tax + o.Shipping

	for i, p := range o.Payments {
		o.Payments[i].CreatedAt = p.CreatedAt.UTC() // so that equal payments are ==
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

func (l *Line) derive() {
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
