package orderlock

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	fastjson "github.com/goccy/go-json"

	"github.com/orderlock/orderlock/sdk/go/api"
)

// route leads to the orders or to the customers, which share their protocol.
type route struct {
	api        *api.Client
	sender     *sender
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

func (r route) entry(c call) (*entry, error) {
	e := &entry{Method: c.method, IfMatch: c.ifMatch, LeaseToken: r.leaseToken, aggregate: r.path}
	if c.id != nil {
		e.aggregate += "/" + strconv.FormatInt(*c.id, 10)
	}
	e.Path = e.aggregate + c.suffix
	var err error
	if encoded, ok := c.body.(json.RawMessage); ok {
		e.Body = encoded
	} else if c.body != nil {
		e.Body, err = json.Marshal(c.body)
	}
	return e, err
}

// send makes a call that a bulk cannot hold, such as one for a list or a lease.
func (r route) send(ctx context.Context, c call, options []Option) (*http.Response, error) {
	e, err := r.entry(c)
	if err != nil {
		return nil, err
	}
	request, err := e.request(ctx, r.sender.server)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = c.query.Encode()
	if err := apply(options, request); err != nil {
		return nil, err
	}
	return r.sender.Do(request)
}

// share makes a call that may share a request with others, and returns the body of its answer.
func (r route) share(ctx context.Context, c call, options []Option) ([]byte, error) {
	e, err := r.entry(c)
	if err != nil {
		return nil, err
	}
	if len(options) == 0 {
		return r.sender.send(ctx, e)
	}
	before, err := e.request(ctx, r.sender.server)
	if err != nil {
		return nil, err
	}
	after := before.Clone(ctx)
	if err := apply(options, after); err != nil {
		return nil, err
	}
	if e.adopt(before, after) {
		return r.sender.send(after.Context(), e)
	}
	response, err := r.sender.Do(after)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func apply(options []Option, request *http.Request) error {
	for _, option := range options {
		if err := option(request.Context(), request); err != nil {
			return err
		}
	}
	return nil
}

// load makes a call that answers with a whole aggregate.
func load[T Aggregate, P any](ctx context.Context, r route, c call, options []Option) (*Loaded[T, P], error) {
	body, err := r.share(ctx, c, options)
	if err != nil {
		return nil, err
	}
	l := new(Loaded[T, P])
	if err := fastjson.Unmarshal(body, &l.Value); err != nil {
		return nil, fmt.Errorf("orderlock: reading the body of an answer: %w", err)
	}
	spareBodies.Put(new(body)) // the value holds copies of its strings
	l.setVersion(r)
	return l, nil
}

func loaded[T Aggregate, P any](r route, value T) *Loaded[T, P] {
	l := &Loaded[T, P]{Value: value}
	l.setVersion(r)
	return l
}

// setVersion takes the tag from the body, where no proxy rewrites it.
func (l *Loaded[T, P]) setVersion(r route) {
	switch value := any(&l.Value).(type) {
	case *api.Order:
		l.Version = Version[T, P]{r, value.ID, value.Etag}
	case *api.Customer:
		l.Version = Version[T, P]{r, value.ID, value.Etag}
	}
}
