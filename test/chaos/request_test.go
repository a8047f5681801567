//go:build chaos

package chaos_test

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Shorter than the longest stall, so that a retry can overtake the attempt that it repeats.
	clientTimeout = 2 * time.Second
	// Without a pause an outage would fill the run with failures that prove nothing.
	backoff = 50 * time.Millisecond
)

type request struct {
	method, path, body  string
	ifMatch, leaseToken string
	prefer              string
	// key makes the client repeat the request until it is answered.
	key string
}

// answer has the members of every kind of body that the clients read.
type answer struct {
	document
	Code      string     `json:"code"`
	Detail    string     `json:"detail"`
	Path      string     `json:"path"`
	Current   *document  `json:"current"`
	Results   []result   `json:"results"`
	Order     *document  `json:"order"`
	Token     string     `json:"token"`
	ExpiresAt time.Time  `json:"expires_at"`
	Items     []feedItem `json:"items"`
	Next      string     `json:"next_cursor"`

	outcome  outcome
	replayed bool
	// resultTag is the etag of a result in a bulk.
	resultTag string
}

// result is the answer to an entry of a transaction or a bulk.
type result struct {
	ETag     string         `json:"etag"`
	Body     jsontext.Value `json:"body"`
	Replayed bool           `json:"replayed"`
}

// shows returns the order in an answer, or an empty document.
func (a *answer) shows() *document { return cmp.Or(a.Current, a.Order, &a.document) }

var outcomes = map[string]outcome{
	"": succeeded, "unavailable": unknown,
	"version_conflict": stale, "merge_conflict": collided, "rule_violation": unlawful, "deleted": gone,
	"locked": turnedAway, "busy": turnedAway, "lease_lost": turnedAway, "serialization_failure": turnedAway,
}

// send makes one attempt.
func (c *client) send(actor string, r request) *answer {
	a := &answer{}
	if response, body, err := c.roundTrip(actor, r); err == nil {
		a = c.interpret(r, body)
		a.replayed = response.Get("Idempotent-Replayed") != ""
	}
	if a.outcome == unknown {
		c.home = c.rand.IntN(len(levels))
	}
	return a
}

// interpret reads the body of an answer, and reports one that no request should get.
func (c *client) interpret(r request, body []byte) *answer {
	a := &answer{}
	var err error
	if len(body) > 0 {
		err = json.Unmarshal(body, a)
	}
	if err == nil {
		err = a.checkTotals(body)
	}
	var expected bool
	if a.outcome, expected = outcomes[a.Code]; err != nil || !expected {
		c.found("answers", "%s %s: %s (%v)", r.method, r.path, body, err)
		return &answer{outcome: unknown, Code: a.Code}
	}
	return a
}

func (c *client) roundTrip(actor string, r request) (http.Header, []byte, error) {
	ctx, cancel := context.WithTimeout(c.ctx, clientTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, r.method, c.site.serverFor(c.home)+r.path, strings.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	req.GetBody = nil // or net/http would resend a keyed request unseen
	for name, value := range map[string]string{
		"Authorization": "Bearer " + c.site.token, "On-Behalf-Of": actor, "Content-Type": "application/json",
		"If-Match": r.ifMatch, "Lease-Token": r.leaseToken, "Idempotency-Key": r.key, "Prefer": r.prefer,
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	response, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusInternalServerError {
		c.found("answers", "%s %s: 500", r.method, r.path)
	}
	body, err := io.ReadAll(response.Body)
	return response.Header, body, err
}

// perform sends o's request, with its retries, and notes the times and the outcome.
func (c *client) perform(o *operation, r request) *answer {
	o.call = time.Now()
	a := c.send(o.actor, r)
	for !c.settle(o, r, a) {
		time.Sleep(backoff)
		a = c.send(o.actor, r)
	}
	if a.outcome == unknown {
		time.Sleep(backoff)
	}
	return a
}

// settle records o with the outcome of its last attempt, or reports false if it must be repeated.
func (c *client) settle(o *operation, r request, a *answer) bool {
	o.inDoubt = o.inDoubt || a.outcome == unknown
	if a.outcome == unknown && (a.Code == "" || a.Code == "unavailable") && r.key != "" && c.ctx.Err() == nil {
		return false
	}
	o.end, o.outcome, o.replayed = time.Now(), a.outcome, a.replayed
	// An earlier attempt may still be under way. A stale tag stays stale for it
	// too, but a lease can end and a balance can grow before it arrives.
	if o.inDoubt && (o.outcome == turnedAway || o.outcome == unlawful) {
		o.outcome = unknown
	}
	// A 503 that promises this of a request's only attempt is held to it.
	if r.key == "" && r.method != "GET" && a.Code == "unavailable" && strings.Contains(a.Detail, "Nothing was written") {
		o.outcome = turnedAway
	}
	c.record(o)
	return true
}
