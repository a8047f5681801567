package apitest

import "net/http"

// Option adjusts a request before it is sent.
type Option func(*http.Request)

// Header sets a header, with one line for each value. With no value it removes it.
func Header(name string, lines ...string) Option {
	return func(r *http.Request) { r.Header[http.CanonicalHeaderKey(name)] = lines }
}

// IfMatch sets If-Match, with one line for each tag.
func IfMatch(tags ...string) Option { return Header("If-Match", tags...) }

// IfNoneMatch sets If-None-Match, with one line for each tag.
func IfNoneMatch(tags ...string) Option { return Header("If-None-Match", tags...) }

// Key sets Idempotency-Key. If a reused connection breaks, net/http resends
// such a request by itself.
func Key(key string) Option { return Header("Idempotency-Key", key) }

// LeaseToken sets Lease-Token.
func LeaseToken(token string) Option { return Header("Lease-Token", token) }

// OnBehalfOf sets On-Behalf-Of.
func OnBehalfOf(actor string) Option { return Header("On-Behalf-Of", actor) }

// ContentType replaces the default, application/json.
func ContentType(mediaType string) Option { return Header("Content-Type", mediaType) }
