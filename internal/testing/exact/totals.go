package exact

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
)

const million = 1_000_000

// Totals is an order's member of that name, with no limit on its amounts.
type Totals struct {
	Subtotal *big.Int `json:"subtotal"`
	Tax      *big.Int `json:"tax"`
	Taxes    []Tax    `json:"taxes"`
	Total    *big.Int `json:"total"`
	Credited *big.Int `json:"credited"`
	Paid     *big.Int `json:"paid"`
	Balance  *big.Int `json:"balance"`
}

// Tax is what is taxed at one rate.
type Tax struct {
	RatePPM int64    `json:"rate_ppm"`
	Net     *big.Int `json:"net"`
	Tax     *big.Int `json:"tax"`
}

// group is an amount whose tax is rounded once.
type group struct {
	rate   int64
	amount *big.Int
}

// Worth returns what the line comes to before its discount.
func (l Line) Worth() *big.Int {
	return round(new(big.Rat).Mul(rational(l.Quantity), big.NewRat(l.UnitPrice, l.PricePer)))
}

// Total returns the line's worth less its discount.
func (l Line) Total() *big.Int { return minus(l.Worth(), big.NewInt(l.Discount)) }

// Totals derives the order's totals.
func (o Order) Totals() Totals {
	t := Totals{Subtotal: new(big.Int), Tax: new(big.Int), Total: big.NewInt(o.Rounding)}
	var groups []group
	for _, l := range o.Lines {
		rate := o.TaxRatePPM
		if l.TaxRatePPM != nil {
			rate = *l.TaxRatePPM
		}
		t.Subtotal = plus(t.Subtotal, l.Total())
		groups = o.join(groups, group{rate, l.Total()})
	}
	for i, share := range shares(o.Discount, groups) {
		groups[i].amount = minus(groups[i].amount, share)
	}
	t.Taxes = o.taxes(o.join(groups, group{o.ShippingTaxRatePPM, big.NewInt(o.Shipping)}))
	for _, rate := range t.Taxes {
		t.Tax = plus(t.Tax, rate.Tax)
		t.Total = plus(t.Total, plus(rate.Net, rate.Tax))
	}

	t.Credited, t.Paid = o.sumOf("credit"), minus(o.sumOf("charge"), o.sumOf("refund"))
	owed := minus(t.Total, t.Credited)
	if o.Status == "cancelled" {
		owed = new(big.Int)
	}
	t.Balance = minus(owed, t.Paid)
	return t
}

// join adds g to the group of its rate, or as a group of its own.
func (o Order) join(groups []group, g group) []group {
	i := slices.IndexFunc(groups, func(other group) bool { return other.rate == g.rate })
	if i < 0 || o.TaxRounding == "line" {
		return append(groups, g)
	}
	groups[i].amount = plus(groups[i].amount, g.amount)
	return groups
}

// shares divides a discount among the groups with a positive amount, by largest remainder.
func shares(discount int64, groups []group) []*big.Int {
	whole := new(big.Int)
	for _, g := range groups {
		if g.amount.Sign() > 0 {
			whole = plus(whole, g.amount)
		}
	}
	result, remainders := make([]*big.Int, len(groups)), make([]*big.Rat, len(groups))
	var takers []int
	left := discount
	for i, g := range groups {
		result[i] = new(big.Int)
		if g.amount.Sign() > 0 {
			quota := new(big.Rat).Mul(big.NewRat(discount, 1), new(big.Rat).SetFrac(g.amount, whole))
			result[i] = floor(quota)
			remainders[i] = quota.Sub(quota, new(big.Rat).SetInt(result[i]))
			takers, left = append(takers, i), left-result[i].Int64()
		}
	}
	slices.SortStableFunc(takers, func(a, b int) int { return remainders[b].Cmp(remainders[a]) })
	for _, i := range takers[:min(left, int64(len(takers)))] {
		result[i] = plus(result[i], big.NewInt(1))
	}
	return result
}

// taxes rounds each group's tax, and lists the sums by rising rate.
func (o Order) taxes(groups []group) []Tax {
	byRate := map[int64]Tax{}
	for _, g := range groups {
		amount := new(big.Rat).SetInt(g.amount)
		net, tax := g.amount, round(new(big.Rat).Mul(amount, big.NewRat(g.rate, million)))
		if o.PricesIncludeTax {
			tax = round(new(big.Rat).Mul(amount, big.NewRat(g.rate, million+g.rate)))
			net = minus(g.amount, tax)
		}
		if sum, found := byRate[g.rate]; found {
			net, tax = plus(net, sum.Net), plus(tax, sum.Tax)
		}
		byRate[g.rate] = Tax{g.rate, net, tax}
	}
	taxes := []Tax{}
	for _, rate := range slices.Sorted(maps.Keys(byRate)) {
		if sum := byRate[rate]; sum.Net.Sign() != 0 || sum.Tax.Sign() != 0 {
			taxes = append(taxes, sum)
		}
	}
	return taxes
}

func (o Order) sumOf(kind string) *big.Int {
	sum := new(big.Int)
	for _, p := range o.Payments {
		if p.Kind == kind {
			sum = plus(sum, big.NewInt(p.Amount))
		}
	}
	return sum
}

func plus(a, b *big.Int) *big.Int  { return new(big.Int).Add(a, b) }
func minus(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }

func floor(x *big.Rat) *big.Int { return new(big.Int).Div(x.Num(), x.Denom()) }

// round rounds half away from zero.
func round(x *big.Rat) *big.Int {
	size := floor(new(big.Rat).Add(new(big.Rat).Abs(x), big.NewRat(1, 2)))
	return size.Mul(size, big.NewInt(int64(x.Sign())))
}

func rational(n json.Number) *big.Rat {
	x, ok := new(big.Rat).SetString(n.String())
	if !ok {
		panic("exact: " + n.String() + " is not a number")
	}
	return x
}
