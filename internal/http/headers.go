package http

import (
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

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

// headerText returns an optional header that holds one value. An empty one is
// refused, since its sender believes that they sent something.
func headerText(name string, values []string) (string, error) {
	switch {
	case len(values) == 0:
		return "", nil
	case len(values) > 1 || values[0] == "":
		return "", badHeader(name, "must be sent once, and not be empty")
	case !httpguts.ValidHeaderFieldValue(values[0]): // as an entry of a bulk could be
		return "", badHeader(name, "must have no control characters")
	}
	if fault := jsonbody.TextFault(values[0], maxHeaderText); fault != "" {
		return "", badHeader(name, fault)
	}
	return values[0], nil
}

func (x *request) leaseToken() (string, error) {
	return headerText("Lease-Token", x.Request.Header["Lease-Token"])
}

// bindKey ties the Idempotency-Key, if there is one, to this request.
func (x *request) bindKey(body []byte) (err error) {
	if values := x.Request.Header["Idempotency-Key"]; values != nil {
		x.caller.IdempotencyKey, err = x.idempotencyKey("Idempotency-Key", values,
			idempotency.Request{Method: x.Request.Method, Target: x.Request.URL.RequestURI(), Body: body})
	}
	return err
}

// idempotencyKey reads a key of this caller's, and binds it to r.
func (x *request) idempotencyKey(name string, values []string, r idempotency.Request) (_ *idempotency.Key, err error) {
	if r.Key, err = headerText(name, values); err != nil {
		return nil, err
	}
	if r.Key == `""` {
		return nil, badHeader(name, "must not be empty")
	}
	if r.FirstAPIKey, r.Actor = x.key.FirstID, x.caller.Actor; x.key.OfSchema4 {
		r.OldAPIKey = x.key.ID
	}
	return idempotency.NewKey(r), nil
}

// refuseHeaders is for a request whose entries each carry their own. To ignore
// one of these would leave the writes less guarded than their sender thinks.
func (x *request) refuseHeaders(names ...string) error {
	for _, name := range names {
		if x.Request.Header[name] != nil {
			return badHeader(name, "has no meaning here; each entry carries its own "+strings.ToLower(strings.ReplaceAll(name, "-", "_")))
		}
	}
	return nil
}

var returnMinimal = []string{"return=minimal"}

// prefersMinimal reads the Prefer header of RFC 7240, in which only the first "return" counts.
func (x *request) prefersMinimal() bool {
	for _, line := range x.Request.Header["Prefer"] {
		for preference := range strings.SplitSeq(line, ",") {
			preference, _, _ = strings.Cut(preference, ";")
			if name, value, _ := strings.Cut(preference, "="); strings.EqualFold(strings.TrimSpace(name), "return") {
				return strings.EqualFold(strings.Trim(value, ` "`), "minimal")
			}
		}
	}
	return false
}
