package orderlock

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/orderlock/orderlock/sdk/go/api"
)

const exportSuffix = "/export"

// Export yields every order that matches, from one snapshot, as it arrives. It
// ends after yielding an error, which is [ErrBrokenExport] if the stream broke.
// The server ends an export whose reader is too slow, so do slow work elsewhere.
func (o Orders) Export(ctx context.Context, filter OrderFilter, options ...Option) iter.Seq2[api.Order, error] {
	return func(yield func(api.Order, error) bool) {
		body, err := o.export(ctx, filter, "ndjson", options)
		if err != nil {
			yield(api.Order{}, err)
			return
		}
		defer body.Close()
		for decoder := json.NewDecoder(body); ; {
			var order api.Order
			err := decoder.Decode(&order)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(api.Order{}, broken(err))
				return
			}
			if !yield(order, nil) {
				return
			}
		}
	}
}

// ExportCSV returns the orders that match as a stream of CSV, which the caller
// must close. If the stream breaks, a read fails with [ErrBrokenExport].
func (o Orders) ExportCSV(ctx context.Context, filter OrderFilter, options ...Option) (io.ReadCloser, error) {
	return o.export(ctx, filter, "csv", options)
}

func (o Orders) export(ctx context.Context, filter OrderFilter, format string, options []Option) (io.ReadCloser, error) {
	filter.PageSize = 0 // an export has no pages
	query := filter.query()
	query.Set("format", format)
	response, err := o.route.send(ctx, call{method: http.MethodGet, suffix: exportSuffix, query: query}, options)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
