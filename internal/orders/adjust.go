package orders

import (
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

// AdjustLine adds the body's delta to a line's quantity, whatever that is.
func AdjustLine(id uuid.UUID, body jsonbody.Body) aggregate.Edit {
	return lines.Edit(id, func(l *Line, _ aggregate.Aggregate, _ aggregate.Author) error {
		var delta int64
		if err := jsonbody.Read(body, func(r *jsonbody.Reader) {
			r.Object(func(name string) {
				if name == "delta" {
					r.Int(&delta, -aggregate.MaxInt, aggregate.MaxInt)
				} else {
					r.Unknown()
				}
			}, "delta")
		}); err != nil {
			return err
		}
		if l.Quantity += delta; l.Quantity < 1 || l.Quantity > aggregate.MaxInt {
			return problem.At("/delta", "would make the quantity %d, which must be from 1 to %d", l.Quantity, aggregate.MaxInt)
		}
		return nil
	})
}
