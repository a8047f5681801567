package exact

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
)

// Limit is the largest amount that an order may hold.
const Limit = 1<<53 - 1

// Random returns a draft whose amounts are at most size, and whose discounts are
// allowed. A small size makes halves and equal remainders common.
func Random(r *rand.Rand, size int64) Order {
	o := Order{
		Currency: "EUR", TaxRatePPM: randomRate(r), ShippingTaxRatePPM: randomRate(r), PricesIncludeTax: r.IntN(2) == 0,
		TaxRounding: oneOf(r, "rate", "line"), Shipping: oneOf(r, 0, r.Int64N(size+1)), Rounding: oneOf(r, 0, r.Int64N(9)-4),
	}
	for i := range r.IntN(8) {
		l := Line{
			SKU: fmt.Sprint("A-", i), Quantity: randomQuantity(r, size), TaxRatePPM: oneOf(r, nil, new(randomRate(r))),
			UnitPrice: oneOf(r, size, r.Int64N(size+1), r.Int64N(size+1), r.Int64N(10)) * oneOf[int64](r, 1, 1, 1, -1),
			PricePer:  oneOf(r, 1, 1, 1, 2, 12, 1000, 1+r.Int64N(million)),
		}
		l.Discount = randomDiscount(r, l.Worth())
		o.Lines = append(o.Lines, l)
	}
	o.Discount = randomDiscount(r, o.Totals().Subtotal)
	return o
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomRate(r *rand.Rand) int64 {
	return oneOf(r, 0, 70_000, 190_000, 200_000, million/2, million, r.Int64N(million+1))
}

func randomQuantity(r *rand.Rand, size int64) json.Number {
	fraction := fmt.Sprintf("%d.%06d", r.Int64N(min(size, 1e9)), 1+r.IntN(million-1))
	return json.Number(oneOf(r, "1", "1", "1", "2", "0.5", "2.5", "0.000001", fraction, fmt.Sprint(1+r.Int64N(size))))
}

func randomDiscount(r *rand.Rand, worth *big.Int) int64 {
	if worth.Sign() <= 0 {
		return 0
	}
	most := int64(Limit)
	if worth.IsInt64() {
		most = min(most, worth.Int64())
	}
	return oneOf(r, 0, 0, 1, r.Int64N(most+1), r.Int64N(most+1), most)
}
