package orders

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/store"
)

// Filter narrows a list of orders. Zero members match everything.
type Filter struct {
	Status     Status
	CustomerID int64
	Reference  string
}

// List returns summaries of orders, by id.
func List(ctx context.Context, s *store.Store, filter Filter, page paging.Page) (paging.List[jsontext.Value], error) {
	w := page.Window()
	named, err := ordersql.New(s.DB.Searches).ListOrders(ctx, ordersql.ListOrdersParams{
		Status: string(filter.Status), CustomerID: filter.CustomerID, Reference: filter.Reference,
		Above: w.Above, Below: w.Below, Descending: w.Descending, RowLimit: w.Limit,
	})
	if err != nil {
		return paging.List[jsontext.Value]{}, err
	}
	return s.Summaries(ctx, Kind, page, named)
}
