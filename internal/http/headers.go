package http

import (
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
	if key != "" {
		x.caller.Key = orders.NewIdempotencyKey(x.key.ID, x.caller.Actor, key, x.request.Method, x.request.URL.RequestURI(), body)
	}
	return err
}
