package orderlock

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// route leads to the orders or to the customers, which share their protocol.
type route struct {
	api        *api.Client
	config     *Config
	path       string
	leaseToken string
}

// call is a request to one aggregate, or with no id to the collection.
type call struct {
	method  string
	id      *int64
	suffix  string
	query   url.Values
	ifMatch string
	body    any
}

func (r route) send(ctx context.Context, c call, options []Option) (*http.Response, error) {
	target := r.api.Server + r.path
	if c.id != nil {
		target += "/" + strconv.FormatInt(*c.id, 10)
	}
	target += c.suffix
	var body []byte
	if c.body != nil {
		var err error
		if body, err = json.Marshal(c.body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, c.method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = c.query.Encode()
	if c.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.ifMatch != "" {
		request.Header.Set("If-Match", c.ifMatch)
	}
	if r.leaseToken != "" {
		request.Header.Set("Lease-Token", r.leaseToken)
	}
	for _, option := range options {
		if err := option(ctx, request); err != nil {
			return nil, err
		}
	}
	return r.api.Client.Do(request)
}

// load makes a call that answers with a whole aggregate.
func load[T Aggregate, P any](ctx context.Context, r route, c call, options []Option) (*Loaded[T, P], error) {
	value, err := Decode[T](r.send(ctx, c, options)) //nolint:bodyclose // Decode closes it.
	if err != nil {
		return nil, err
	}
	return loaded[T, P](r, value), nil
}

// loaded takes the tag from the body, where no proxy rewrites it.
func loaded[T Aggregate, P any](r route, value T) *Loaded[T, P] {
	version := Version[T, P]{route: r}
	switch v := any(value).(type) {
	case api.Order:
		version.id, version.etag = v.ID, v.Etag
	case api.Customer:
		version.id, version.etag = v.ID, v.Etag
	}
	return &Loaded[T, P]{Version: version, Value: value}
}
