package orders

import (
	"cmp"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// Totals are an order's derived amounts, in minor units. docs/money.md explains them.
type Totals struct {
	Subtotal, Tax, Total, Credited, Paid, Balance int64
	// Taxes has an entry for each rate, by rising rate.
	Taxes []Tax
	// gross is the larger of what the positive and the negative lines are worth. While
	// it is within the limit on amounts, no sum here can reach the ceiling.
	gross int64
}

// Tax is what is taxed at one rate, and the tax on it.
type Tax struct {
	RatePPM, Net, Tax int64
}

func appendTotals(buf []byte, t Totals) []byte {
	buf = aggregate.AppendInt(append(buf, `{"subtotal":`...), t.Subtotal)
	buf = aggregate.AppendInt(append(buf, `,"tax":`...), t.Tax)
	buf = aggregate.AppendInt(append(buf, `,"total":`...), t.Total)
	buf = aggregate.AppendInt(append(buf, `,"credited":`...), t.Credited)
	buf = aggregate.AppendInt(append(buf, `,"paid":`...), t.Paid)
	buf = aggregate.AppendInt(append(buf, `,"balance":`...), t.Balance)
	return append(aggregate.AppendArray(append(buf, `,"taxes":`...), t.Taxes, appendTax), '}')
}

func appendTax(buf []byte, t Tax) []byte {
	buf = aggregate.AppendInt(append(buf, `{"rate_ppm":`...), t.RatePPM)
	buf = aggregate.AppendInt(append(buf, `,"net":`...), t.Net)
	return append(aggregate.AppendInt(append(buf, `,"tax":`...), t.Tax), '}')
}

// Derive works out the line's total.
func (l *Line) Derive() { l.Total = l.Quantity.times(l.UnitPrice, max(l.PricePer, 1)) - l.Discount }

// worth is what the line comes to before its discount.
func (l *Line) worth() int64 { return l.Total + l.Discount }

// group is an amount whose tax is rounded as one.
type group struct {
	ratePPM, amount int64
}

// groups are an order's, in the sequence of their first lines.
type groups struct {
	all []group
	// byLine keeps every amount apart. Otherwise those of one rate join.
	byLine bool
	// places finds a rate's group. Most orders have one rate, and never need it.
	places map[int64]int
}

func (g *groups) add(ratePPM, amount int64) {
	place, found := 0, !g.byLine && len(g.all) > 0 && g.all[0].ratePPM == ratePPM
	if !found && !g.byLine && len(g.all) > 1 {
		if g.places == nil {
			g.places = map[int64]int{g.all[1].ratePPM: 1}
		}
		if place, found = g.places[ratePPM]; !found {
			g.places[ratePPM] = len(g.all)
		}
	}
	if found {
		g.all[place].amount = clamp(g.all[place].amount + amount)
	} else {
		g.all = append(g.all, group{ratePPM, amount})
	}
}

// takeOff shares a discount among the groups with a positive amount, in proportion. The units
// that rounding down leaves over go to the largest remainders, and in a tie to the earlier
// group. It returns what is more than those groups hold, which only a script can arrange.
func (g *groups) takeOff(discount int64) (excess int64) {
	var whole int64
	for _, each := range g.all {
		whole = clamp(whole + max(each.amount, 0))
	}
	shared := min(discount, whole)
	if shared == 0 {
		return discount
	}
	type claim struct {
		place     int
		remainder int64
	}
	claims, left := make([]claim, 0, len(g.all)), shared
	for i, each := range g.all {
		if each.amount > 0 {
			share, remainder := mulDiv(shared, each.amount, whole)
			g.all[i].amount, left, claims = each.amount-share, left-share, append(claims, claim{i, remainder})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(b.remainder, a.remainder), cmp.Compare(a.place, b.place))
	})
	for _, c := range claims[:min(max(left, 0), int64(len(claims)))] {
		g.all[c.place].amount--
	}
	return discount - shared
}

// taxes rounds each group's tax, and sums the groups by rate.
func (g *groups) taxes(included bool) []Tax {
	slices.SortFunc(g.all, func(a, b group) int { return cmp.Compare(a.ratePPM, b.ratePPM) })
	taxes := make([]Tax, 0, 2)
	for _, each := range g.all {
		net, tax := each.amount, scale(each.amount, each.ratePPM, million)
		if included {
			tax = scale(each.amount, each.ratePPM, million+each.ratePPM)
			net -= tax
		}
		if len(taxes) == 0 || taxes[len(taxes)-1].RatePPM != each.ratePPM {
			taxes = append(taxes, Tax{RatePPM: each.ratePPM})
		}
		sum := &taxes[len(taxes)-1]
		sum.Net, sum.Tax = clamp(sum.Net+net), clamp(sum.Tax+tax)
	}
	return slices.DeleteFunc(taxes, func(t Tax) bool { return t.Net == 0 && t.Tax == 0 })
}

// deriveTotals works out all that follows from the lines. This is the only copy of that arithmetic.
func (o *Order) deriveTotals() {
	var t Totals
	var positive, negative int64
	g := groups{all: make([]group, 0, 4), byLine: o.TaxRounding == RoundByLine}
	for i := range o.Lines {
		l := &o.Lines[i]
		t.Subtotal = clamp(t.Subtotal + l.Total)
		positive, negative = clamp(positive+max(l.worth(), 0)), clamp(negative+min(l.Total, 0))
		if l.TaxRatePPM.Valid {
			g.add(l.TaxRatePPM.Value, l.Total)
		} else {
			g.add(o.TaxRatePPM, l.Total)
		}
	}
	if excess := g.takeOff(o.Discount); excess > 0 {
		g.add(0, -excess)
	}
	g.add(o.ShippingTaxRatePPM, o.Shipping)

	t.Taxes, t.Total, t.gross = g.taxes(o.PricesIncludeTax), o.Rounding, max(positive, -negative)
	for _, each := range t.Taxes {
		t.Tax, t.Total = clamp(t.Tax+each.Tax), clamp(t.Total+each.Net+each.Tax)
	}
	o.Totals = t
}

// PaymentStatuses lists every payment status.
var PaymentStatuses = []string{"unpaid", "partial", "paid", "overpaid", "refunded"}

func (o *Order) derivePayments() {
	t, charged := &o.Totals, false
	for i := range o.Payments {
		switch p := &o.Payments[i]; p.Kind {
		case Charge:
			t.Paid, charged = clamp(t.Paid+p.Amount), true
		case Refund:
			t.Paid = clamp(t.Paid - p.Amount)
		case Credit:
			t.Credited = clamp(t.Credited + p.Amount)
		}
	}
	t.Balance = t.Total - t.Credited - t.Paid
	if o.Status == Cancelled {
		t.Balance = -t.Paid // it owes nothing
	}

	switch {
	case t.Balance < 0:
		o.PaymentStatus = "overpaid"
	case charged && t.Paid <= 0:
		o.PaymentStatus = "refunded"
	case t.Balance == 0 && len(o.Lines) > 0 && o.Status != Cancelled:
		o.PaymentStatus = "paid"
	case t.Paid > 0:
		o.PaymentStatus = "partial"
	default:
		o.PaymentStatus = "unpaid"
	}
}
