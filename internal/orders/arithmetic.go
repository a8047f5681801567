package orders

import (
	"math/big"
	"math/bits"
)

const million = 1_000_000

// Sums and products stop growing here, far above the limit on amounts and far below
// an overflow. The rules then refuse them, and what a script wrote stays readable.
const ceiling = 1 << 60

func clamp(n int64) int64 { return min(max(n, -ceiling), ceiling) }

// mulDiv returns a × b / divisor and the remainder, from a 128-bit product. No argument is negative.
func mulDiv(a, b, divisor int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(divisor) {
		return ceiling, 0
	}
	q, r := bits.Div64(high, low, uint64(divisor))
	return int64(min(q, ceiling)), int64(r)
}

// scale returns amount × numerator / denominator, rounded half away from zero. Only amount may be negative.
func scale(amount, numerator, denominator int64) int64 {
	if amount < 0 {
		return -scale(-amount, numerator, denominator)
	}
	quotient, remainder := mulDiv(amount, numerator, denominator)
	if 2*remainder >= denominator {
		quotient++
	}
	return quotient
}

// times returns q × price / per, rounded half away from zero.
func (q Quantity) times(price, per int64) int64 {
	if q.Millionths == 0 {
		return scale(price, q.Whole, per)
	}
	millionths := q.Whole*million + int64(q.Millionths)
	if per <= ceiling/million {
		return scale(price, millionths, per*million)
	}
	// The divisor passes 64 bits. Dividing in two steps is exact, as long as the first only rounds down.
	product := new(big.Int).Mul(big.NewInt(max(price, -price)), big.NewInt(millionths))
	product.Quo(product, big.NewInt(million/2)).Add(product, big.NewInt(per)).Quo(product, big.NewInt(2*per))
	if price < 0 {
		return -product.Int64()
	}
	return product.Int64()
}
