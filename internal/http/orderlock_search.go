package http

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/paging"
)

// orderFilters returns the parameters that orderFilter reads, and some more.
func orderFilters(more ...string) []string {
	return append([]string{
		"status", "payment_status", "customer_id", "reference", "sku", "metadata_key", "metadata_value",
		"placed_from", "placed_before", "modified_from", "q", "order_by",
	}, more...)
}

func (x *request) orderFilter() (orders.Filter, error) {
	f := orders.AllOrders()
	if x.query.Has("metadata_key") != x.query.Has("metadata_value") {
		return f, badParameter("metadata_key", `must be given together with "metadata_value"`)
	}
	if x.query.Has("metadata_key") {
		f.Metadata = aggregate.NewMetadata(map[string]string{x.query.Get("metadata_key"): x.query.Get("metadata_value")})
	}
	if x.number("customer_id", &f.CustomerID, 1, math.MaxInt64) != nil {
		return f, badParameter("customer_id", "must be a whole number above 0")
	}
	err := cmp.Or(
		choices(x, "status", &f.Statuses, orders.Statuses), choices(x, "payment_status", &f.PaymentStatuses, orders.PaymentStatuses),
		x.tidyText("reference", &f.Reference), x.tidyText("sku", &f.SKU), x.tidyText("q", &f.Prefix),
		x.time("placed_from", &f.PlacedFrom), x.time("placed_before", &f.PlacedBefore), x.time("modified_from", &f.ModifiedFrom),
		x.either("order_by", "id", "placed_at", new(bool)))
	return f, err
}

// tidyText reads a parameter as references are stored.
func (x *request) tidyText(name string, dst *string) error {
	if *dst = aggregate.Tidy(x.query.Get(name)); *dst == "" && x.query.Has(name) {
		return badParameter(name, "must not be blank")
	}
	return nil
}

func (a *API) listOrders(x *request) error {
	filter, err := x.orderFilter()
	if err != nil {
		return err
	}
	return sendAggregates(x, func(page paging.Page) (paging.List[jsontext.Value], error) {
		return orders.List(x.ctx(), a.Engine.Store, filter, page)
	})
}

func (a *API) listCustomers(x *request) error {
	var filter customers.Filter
	if err := cmp.Or(x.tidyText("email", &filter.Email), x.tidyText("q", &filter.Prefix)); err != nil {
		return err
	}
	return sendAggregates(x, func(page paging.Page) (paging.List[jsontext.Value], error) {
		return customers.List(x.ctx(), a.Engine.Store, filter, page)
	})
}

func (a *API) exportOrders(x *request) error {
	var asCSV bool
	filter, err := x.orderFilter()
	page, pageErr := x.page()
	if err = cmp.Or(err, pageErr, x.either("format", "ndjson", "csv", &asCSV)); err != nil {
		return err
	}
	format := orders.NDJSON
	if asCSV {
		format = orders.CSV
	}
	return x.sendStream(format.MediaType, format.FileName, format.Torn, func(ctx context.Context, w io.Writer) error {
		return orders.Export(ctx, a.Engine.Store, filter, page, format, w)
	})
}
