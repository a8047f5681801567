//go:build chaos

package chaos_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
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
	// key makes the client repeat the request until it is answered.
	key string
}

// answer has the members of every kind of body that the clients read.
type answer struct {
	document
	Code    string    `json:"code"`
	Detail  string    `json:"detail"`
	Path    string    `json:"path"`
	Current *document `json:"current"`
	Results []struct {
		Body *document `json:"body"`
	} `json:"results"`
	Order     *document  `json:"order"`
	Token     string     `json:"token"`
	ExpiresAt time.Time  `json:"expires_at"`
	Items     []feedItem `json:"items"`
	Next      string     `json:"next_cursor"`

	outcome  outcome
	replayed bool
}

var outcomes = map[string]outcome{
	"": succeeded, "unavailable": unknown,
	"version_conflict": stale, "merge_conflict": collided, "rule_violation": unlawful,
	"locked": turnedAway, "busy": turnedAway, "lease_lost": turnedAway, "serialization_failure": turnedAway,
}

// send makes one attempt, at any of the servers.
func (c *client) send(actor string, r request) *answer {
	response, body, err := c.roundTrip(actor, r)
	if err != nil {
		return &answer{}
	}
	a := &answer{replayed: response.Get("Idempotent-Replayed") != ""}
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
	req, err := http.NewRequestWithContext(ctx, r.method, c.site.anyServer(c.rand)+r.path, strings.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	req.GetBody = nil // or net/http would resend a keyed request unseen
	for name, value := range map[string]string{
		"Authorization": "Bearer " + c.site.token, "On-Behalf-Of": actor, "Content-Type": "application/json",
		"If-Match": r.ifMatch, "Lease-Token": r.leaseToken, "Idempotency-Key": r.key,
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
	inDoubt := a.outcome == unknown
	for a.outcome == unknown && r.key != "" && a.Code != "idempotency_key_reused" && c.ctx.Err() == nil {
		time.Sleep(backoff)
		a = c.send(o.actor, r)
	}
	o.end, o.outcome, o.replayed = time.Now(), a.outcome, a.replayed
	// An earlier attempt may still be under way. A stale tag stays stale for it
	// too, but a lease can end and a balance can grow before it arrives.
	if inDoubt && (o.outcome == turnedAway || o.outcome == unlawful) {
		o.outcome = unknown
	}
	// A 503 that promises this of a request's only attempt is held to it.
	if r.key == "" && r.method != "GET" && a.Code == "unavailable" && strings.Contains(a.Detail, "Nothing was written") {
		o.outcome = turnedAway
	}
	c.record(o)
	if a.outcome == unknown {
		time.Sleep(backoff)
	}
	return a
}
