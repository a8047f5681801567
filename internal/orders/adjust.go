package orders

import (
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

// AdjustLine adds the body's delta to a line's quantity, whatever that is.
func AdjustLine(id uuid.UUID, body jsonbody.Body) aggregate.Edit {
	return lines.Edit(id, func(l *Line, _ aggregate.Aggregate, _ aggregate.Origin) error {
		var delta Quantity
		if err := jsonbody.Read(body, func(r *jsonbody.Reader) {
			r.Object(func(name string) {
				var ok bool
				if name != "delta" {
					r.Unknown()
				} else if delta, ok = parseQuantity(r.Number()); !ok {
					r.Fail("must be a number with %s", quantityLimits)
				}
			}, "delta")
		}); err != nil {
			return err
		}
		if l.Quantity = l.Quantity.plus(delta); !l.Quantity.positive() || !l.Quantity.fits() {
			return problem.At("/delta", "would make the quantity %s, which must be above 0 with %s", l.Quantity, quantityLimits)
		}
		return nil
	})
}
