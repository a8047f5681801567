package orderlock

import (
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// List yields a summary of each order that matches, and fetches pages as they
// are needed. It ends after yielding an error.
func (o Orders) List(ctx context.Context, filter OrderFilter, options ...Option) iter.Seq2[api.OrderSummary, error] {
	return list[api.OrderSummary](ctx, o.route, call{query: filter.query()}, options)
}

// ListFull is [Orders.List] with whole orders, which can be saved.
func (o Orders) ListFull(ctx context.Context, filter OrderFilter, options ...Option) iter.Seq2[*Order, error] {
	return o.listFull(ctx, filter.query(), options)
}

// List yields a summary of each customer that matches, and fetches pages as
// they are needed. It ends after yielding an error.
func (c Customers) List(ctx context.Context, filter CustomerFilter, options ...Option) iter.Seq2[api.CustomerSummary, error] {
	return list[api.CustomerSummary](ctx, c.route, call{query: filter.query()}, options)
}

// ListFull is [Customers.List] with whole customers, which can be saved.
func (c Customers) ListFull(ctx context.Context, filter CustomerFilter, options ...Option) iter.Seq2[*Customer, error] {
	return c.listFull(ctx, filter.query(), options)
}

func (c Collection[T, C, P]) listFull(ctx context.Context, query url.Values, options []Option) iter.Seq2[*Loaded[T, P], error] {
	query.Set("include", "full")
	return func(yield func(*Loaded[T, P], error) bool) {
		for value, err := range list[T](ctx, c.route, call{query: query}, options) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(loaded[T, P](c.route, value), nil) {
				return
			}
		}
	}
}

// list yields the items of every page. A page may be empty although more
// follow, so only a null cursor ends it.
func list[Item any](ctx context.Context, r route, first call, options []Option) iter.Seq2[Item, error] {
	type page struct {
		Items      []Item  `json:"items"`
		NextCursor *string `json:"next_cursor"`
	}
	return func(yield func(Item, error) bool) {
		next := first
		next.method, next.query = http.MethodGet, maps.Clone(first.query)
		for {
			fetched, err := Decode[page](r.send(ctx, next, options)) //nolint:bodyclose // Decode closes it.
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, item := range fetched.Items {
				if !yield(item, nil) {
					return
				}
			}
			if fetched.NextCursor == nil {
				return
			}
			next.query.Set("cursor", *fetched.NextCursor)
		}
	}
}
