package customers

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/customers/customersql"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/store"
)

// Filter narrows a list of customers. Letter case does not count, and empty members match everything.
type Filter struct {
	Email string
	// Prefix is the start of a name or an email.
	Prefix string
}

// List returns a page of customers, by id.
func List(ctx context.Context, s *store.Store, filter Filter, page paging.Page) (paging.List[jsontext.Value], error) {
	w := page.Window()
	named, err := customersql.New(s.DB.Searches).ListCustomers(ctx, w.Above, w.Through, filter.Email, filter.Prefix, w.Descending, w.Limit)
	if err != nil {
		return paging.List[jsontext.Value]{}, err
	}
	return s.Page(ctx, Kind, page, named)
}
