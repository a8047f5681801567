package orders

import (
	"context"
	"io"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// Format is a way to write orders to a file.
type Format struct {
	MediaType, FileName string
	// Torn is half a record, on which a reader of the format fails. It ends an export that broke off.
	Torn string
	// begin writes what comes first, and returns the function that writes one order.
	begin func(io.Writer) (func(*Order) error, error)
}

// NDJSON has one whole order on each line.
var NDJSON = Format{"application/x-ndjson", "orders.ndjson", `{"error":"the export broke off here`, func(w io.Writer) (func(*Order) error, error) {
	var line []byte
	return func(o *Order) error {
		line = append(aggregate.AppendJSON(line[:0], o), '\n')
		_, err := w.Write(line)
		return err
	}, nil
}}

// Export writes all the orders that pass a filter, as they were at one moment, in the sequence that page gives.
func Export(ctx context.Context, s *store.Store, filter Filter, page paging.Page, format Format, w io.Writer) error {
	const step = 2048
	write, err := format.begin(w)
	if err != nil {
		return err
	}
	return s.DB.InSnapshot(ctx, func(conn postgres.Conn) error {
		for search := newSearch(conn, filter, page); ; {
			found, err := search.next(ctx, step)
			if err != nil || len(found) == 0 {
				return err
			}
			if err := s.Stream(ctx, conn, Kind, lists.Map(found, func(m match) int64 { return m.id }), func(a aggregate.Aggregate) error {
				if o := a.(*Order); filter.passesDerived(o) {
					return write(o)
				}
				return nil
			}); err != nil {
				return err
			}
		}
	})
}
