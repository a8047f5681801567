package orders

import (
	"context"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
)

// OrderFilter narrows a list of orders. Zero members match everything.
type OrderFilter struct {
	Status     aggregate.Status
	CustomerID int64
	Reference  string
}

// ListOrders returns summaries of orders, by id.
func (s *Service) ListOrders(ctx context.Context, filter OrderFilter, page Page) (List[any], error) {
	return summaries(ctx, s, aggregate.Orders, page, func(w window) ([]dbsqlc.ListOrdersRow, error) {
		return s.db.Searches.ListOrders(ctx, dbsqlc.ListOrdersParams{
			Status: string(filter.Status), CustomerID: filter.CustomerID, Reference: filter.Reference,
			Above: w.above, Below: w.below, Descending: w.descending, RowLimit: w.limit,
		})
	})
}

// ListCustomers returns summaries of customers, by id.
func (s *Service) ListCustomers(ctx context.Context, page Page) (List[any], error) {
	return summaries(ctx, s, aggregate.Customers, page, func(w window) ([]dbsqlc.ListCustomersRow, error) {
		return s.db.Searches.ListCustomers(ctx, dbsqlc.ListCustomersParams{
			Above: w.above, Below: w.below, Descending: w.descending, RowLimit: w.limit,
		})
	})
}

// listed is a row of any query that lists aggregates with their versions.
type listed = struct {
	ID      int64
	Version int64
}

func versionsOf[R ~listed](kind aggregate.Kind, rows []R) []version {
	return column(rows, func(row R) version {
		return version{aggregate.Key{Kind: kind, ID: listed(row).ID}, listed(row).Version}
	})
}

// summaries shows the very versions that the query matched, so a page is true
// of one moment although its documents are fetched later.
func summaries[R ~listed](ctx context.Context, s *Service, kind aggregate.Kind, page Page, fetch func(window) ([]R, error)) (List[any], error) {
	rows, err := paged(page, func(row R) int64 { return listed(row).ID }, fetch)
	if err != nil {
		return List[any]{}, err
	}
	list := List[any]{Items: make([]any, 0, len(rows.Items)), Next: rows.Next}
	err = eachVersion(ctx, s.db.Lookups, versionsOf(kind, rows.Items), rootOnly, func(found *Snapshot) {
		list.Items = append(list.Items, found.Value.Summary())
	})
	return list, err
}
