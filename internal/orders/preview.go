package orders

import (
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
)

// Preview returns, as JSON, the totals that an order would have if it were created from body.
// It applies the order's own rules, and none that needs the database.
func Preview(body jsonbody.Body, by aggregate.Author, waived []string) ([]byte, error) {
	empty := Kind.New()
	created, err := aggregate.Create(body).On(empty, by)
	if err != nil {
		return nil, err
	}
	if err := created.CheckResult(empty, waived); err != nil {
		return nil, err
	}
	o := created.(*Order)
	buf := append(appendTotals([]byte(`{"totals":`), o.Totals), `,"line_totals":`...)
	buf = aggregate.AppendArray(buf, o.Lines, func(buf []byte, l Line) []byte { return aggregate.AppendInt(buf, l.Total) })
	return append(buf, '}'), nil
}
