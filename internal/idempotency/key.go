// Package idempotency makes a request safe to repeat: it stores a receipt in the
// request's own transaction, and answers a repeat from that.
package idempotency

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

type digest = [sha256.Size]byte

// Key is an Idempotency-Key, bound to its caller and its request.
type Key struct {
	// Replayed is set once the request has been answered from its receipt.
	Replayed bool

	scope, fingerprint digest

	// Receipts of schema 4 are stored under the key as it was sent and the API key
	// that sent it, and are bound to the body's very bytes.
	literalScope digest
	request      Request
}

// Request is a request with an Idempotency-Key.
type Request struct {
	// FirstAPIKey is the id of the first API key with the name of the caller's.
	FirstAPIKey int64
	// OldAPIKey is the id of the caller's API key if that may have receipts of schema 4, and otherwise 0.
	OldAPIKey      int64
	Actor, Key     string
	Method, Target string
	Body           []byte
	// Wait, if set, is how long a repeat waits for an earlier attempt that this server is still working on.
	Wait time.Duration
}

// NewKey scopes a caller's key to the name of their API key and to the
// actor, and binds it to one request, however that request's JSON is spelt.
func NewKey(r Request) *Key {
	// Whole numbers keep their digits, since a float64 would make different ones equal.
	// A body that is not JSON stays as it is, and is refused later.
	canonical := jsontext.Value(r.Body).Clone()
	_ = canonical.Canonicalize(jsontext.CanonicalizeRawInts(false))
	key := &Key{scope: r.scope(r.FirstAPIKey, unquoted(r.Key)), fingerprint: r.fingerprint(canonical), request: r}
	if key.literalScope = key.scope; r.OldAPIKey != 0 {
		key.literalScope = r.scope(r.OldAPIKey, r.Key)
	}
	return key
}

// unquoted reads a key that is written as the IETF draft has it, as a quoted string.
func unquoted(key string) string {
	if text, err := strconv.Unquote(key); err == nil && key[0] == '"' {
		return text
	}
	return key
}

func (r Request) scope(apiKey int64, key string) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%d %q %q", apiKey, r.Actor, key))
}

func (r Request) fingerprint(body []byte) digest {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %q ", r.Method, r.Target)
	hash.Write(body)
	return digest(hash.Sum(nil))
}

func (key *Key) matches(fingerprint []byte) bool {
	if bytes.Equal(fingerprint, key.fingerprint[:]) {
		return true
	}
	literal := key.request.fingerprint(key.request.Body)
	return bytes.Equal(fingerprint, literal[:])
}
