package http

import (
	"net/http"

	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/jsonbody"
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

func (x *request) tags(name string) (etag.List, error) {
	return parseTags(name, x.Request.Header[name]...)
}

func (x *request) conditions() (c etag.Conditions, err error) {
	if c.IfMatch, err = x.tags("If-Match"); err == nil {
		c.IfNoneMatch, err = x.tags("If-None-Match")
	}
	return c, err
}

// unconditional adapts a handler for something that has no version. It refuses a
// precondition, since its sender counts on a check that cannot be made.
func unconditional(h handler) handler {
	return func(x *request) error {
		if x.Request.Header["If-Match"] != nil {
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
func (x *request) refuseIfNoneMatch() error {
	held, err := x.tags("If-None-Match")
	if held.Any || len(held.Tags) > 0 && !x.isRead() {
		return badHeader("If-None-Match", "has no meaning here, where there is no version to compare; leave it out")
	}
	return err
}

func (x *request) isRead() bool {
	return x.Request.Method == http.MethodGet || x.Request.Method == http.MethodHead
}

// header returns an optional header that holds one value. An empty one is
// refused, since its sender believes that they sent something.
func (x *request) header(name string) (string, error) {
	values := x.Request.Header[name]
	switch {
	case len(values) == 0:
		return "", nil
	case len(values) > 1 || values[0] == "":
		return "", badHeader(name, "must be sent once, and not be empty")
	}
	if fault := jsonbody.TextFault(values[0], maxHeaderText); fault != "" {
		return "", badHeader(name, fault)
	}
	return values[0], nil
}

func (x *request) leaseToken() (string, error) { return x.header("Lease-Token") }

// bindKey ties the Idempotency-Key, if there is one, to this request.
func (x *request) bindKey(body []byte) error {
	key, err := x.header("Idempotency-Key")
	if key == `""` {
		return badHeader("Idempotency-Key", "must not be empty")
	}
	if key != "" {
		x.caller.IdempotencyKey = idempotency.NewKey(idempotency.Request{
			APIKey: x.key.ID, FirstAPIKey: x.key.FirstID, Actor: x.caller.Actor, Key: key,
			Method: x.Request.Method, Target: x.Request.URL.RequestURI(), Body: body,
		})
	}
	return err
}
