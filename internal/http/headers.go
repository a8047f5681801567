package http

import (
	"net/http"

	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/form"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/problem"
)

const maxHeaderText = 255

func badHeader(name, fault string) error {
	return problem.New(problem.Malformed, "%s %s.", name, fault)
}

// parseTags reads a precondition. One that cannot be read is refused, never
// dropped: dropping it would make the write unconditional.
func parseTags(name string, lines ...string) (etag.List, error) {
	list, err := etag.ParseList(lines...)
	if err != nil {
		return list, badHeader(name, err.Error())
	}
	return list, nil
}

func (x *exchange) tags(name string) (etag.List, error) {
	return parseTags(name, x.request.Header[name]...)
}

func (x *exchange) conditions() (c orders.Conditions, err error) {
	if c.IfMatch, err = x.tags("If-Match"); err == nil {
		c.IfNoneMatch, err = x.tags("If-None-Match")
	}
	return c, err
}

// unconditional adapts a handler for something that has no version. It refuses a
// precondition, since its sender counts on a check that cannot be made.
func unconditional(h handler) handler {
	return func(x *exchange) error {
		if x.request.Header["If-Match"] != nil {
			return badHeader("If-Match", "has no meaning here, where there is no version to compare; leave it out")
		}
		if err := x.refuseIfNoneMatch(); err != nil {
			return err
		}
		return h(x)
	}
}

// refuseIfNoneMatch is for an answer that has no ETag. A cache's tags cannot match
// one, so a read goes ahead; anything else would have to be ignored.
func (x *exchange) refuseIfNoneMatch() error {
	held, err := x.tags("If-None-Match")
	if held.Any || len(held.Tags) > 0 && !x.isRead() {
		return badHeader("If-None-Match", "has no meaning here, where there is no version to compare; leave it out")
	}
	return err
}

func (x *exchange) isRead() bool {
	return x.request.Method == http.MethodGet || x.request.Method == http.MethodHead
}

// header returns an optional header that holds one value. An empty one is
// refused, since its sender believes that they sent something.
func (x *exchange) header(name string) (string, error) {
	values := x.request.Header[name]
	switch {
	case len(values) == 0:
		return "", nil
	case len(values) > 1 || values[0] == "":
		return "", badHeader(name, "must be sent once, and not be empty")
	}
	if fault := form.TextFault(values[0], maxHeaderText); fault != "" {
		return "", badHeader(name, fault)
	}
	return values[0], nil
}

func (x *exchange) leaseToken() (string, error) { return x.header("Lease-Token") }

// bindKey ties the Idempotency-Key, if there is one, to this request.
func (x *exchange) bindKey(body []byte) error {
	key, err := x.header("Idempotency-Key")
	if key == `""` {
		return badHeader("Idempotency-Key", "must not be empty")
	}
	if key != "" {
		x.caller.Key = orders.NewIdempotencyKey(orders.KeyedRequest{
			APIKey: x.key.ID, FirstAPIKey: x.key.FirstID, Actor: x.caller.Actor, Key: key,
			Method: x.request.Method, Target: x.request.URL.RequestURI(), Body: body,
		})
	}
	return err
}
