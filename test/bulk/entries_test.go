package bulk_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// entry is a request that can be sent alone or in a bulk.
type entry struct {
	Method         string `json:"method"`
	Path           string `json:"path"`
	IfMatch        string `json:"if_match,omitempty"`
	IfNoneMatch    string `json:"if_none_match,omitempty"`
	Key            string `json:"idempotency_key,omitempty"`
	LeaseToken     string `json:"lease_token,omitempty"`
	AllowRefundDue bool   `json:"allow_refund_due,omitempty"`
	Body           any    `json:"body,omitempty"`
}

func get(path string) entry { return entry{Method: "GET", Path: path} }

func post(path string, body any) entry { return entry{Method: "POST", Path: path, Body: body} }

func patch(path, tag string, body any) entry {
	return entry{Method: "PATCH", Path: path, IfMatch: tag, Body: body}
}

func remove(path, tag string) entry { return entry{Method: "DELETE", Path: path, IfMatch: tag} }

// merge edits version 1.
func merge(path string, edit M) entry {
	return post(path+"/merge", M{"base_etag": first, "patch": edit})
}

func adjust(order string, delta int) entry {
	return post(order+mug+"/adjustments", M{"delta": delta}).keyed(rand.Text())
}

func pay(order string, amount int) entry {
	return post(order+"/payments", M{"kind": "charge", "amount": amount, "reference": rand.Text()}).keyed(rand.Text())
}

func (e entry) keyed(key string) entry { e.Key = key; return e }

func (e entry) at(tag string) entry { e.IfMatch = tag; return e }

func (e entry) unless(tag string) entry { e.IfNoneMatch = tag; return e }

func (e entry) under(token string) entry { e.LeaseToken = token; return e }

// result is what an entry got, or what the status, headers and body of a lone answer said.
type result struct {
	Status     int    `json:"status"`
	ETag       string `json:"etag,omitempty"`
	Location   string `json:"location,omitempty"`
	Replayed   bool   `json:"replayed,omitempty"`
	RetryAfter *int   `json:"retry_after,omitempty"`
	Body       M      `json:"body,omitempty"`
}

func (r result) String() string { return encode(r) }

// outcome is the status, followed by a problem's code or by an aggregate's version: "412 version_conflict", "200 v2".
func (r result) outcome() string {
	switch {
	case r.Status >= 400:
		return fmt.Sprint(r.Status, " ", r.Body["code"])
	case r.ETag != "":
		return fmt.Sprint(r.Status, " v", r.version())
	default:
		return strconv.Itoa(r.Status)
	}
}

func (r result) version() string {
	version, _, _ := strings.Cut(strings.Trim(r.ETag, `"`), ".")
	return version
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (s *shop) bulk(entries ...entry) []result {
	s.t.Helper()
	results := apitest.At[[]result](s.clerk.Post("/bulk", M{"requests": entries}).Want(200), "results")
	if len(results) != len(entries) {
		s.t.Fatalf("%d entries got %d results", len(entries), len(results))
	}
	return results
}

func (s *shop) alone(e entry) result {
	s.t.Helper()
	var options []apitest.Option
	for name, value := range map[string]string{"If-Match": e.IfMatch, "If-None-Match": e.IfNoneMatch, "Idempotency-Key": e.Key, "Lease-Token": e.LeaseToken} {
		if value != "" {
			options = append(options, apitest.Header(name, value))
		}
	}
	if e.AllowRefundDue {
		e.Path += "?allow_refund_due=true"
	}
	answer := s.clerk.Do(e.Method, e.Path, e.Body, options...)
	r := result{Status: answer.Status, ETag: answer.ETag(), Location: answer.Location(), Replayed: answer.Header.Get("Idempotent-Replayed") != ""}
	if seconds, err := strconv.Atoi(answer.Header.Get("Retry-After")); err == nil {
		r.RetryAfter = &seconds
	}
	if len(answer.Body) > 0 {
		r.Body = answer.Object()
	}
	return r
}

// together sends each entry as a request of its own. They gather behind a lock, and so go on to share commits.
func (s *shop) together(entries ...entry) []result {
	s.t.Helper()
	held := s.Hold("LOCK orders IN EXCLUSIVE MODE")
	pending := apitest.Go(s.t, func() []result {
		return apitest.Together(s.t, len(entries), func(i int) result { return s.alone(entries[i]) })
	})
	s.WaitBlocked(1)
	held.Rollback()
	return pending.Wait()
}

// want fails the test unless the results have these outcomes.
func (s *shop) want(results []result, outcomes ...string) []result {
	s.t.Helper()
	if len(results) != len(outcomes) {
		s.t.Fatalf("got %d results, want %d", len(results), len(outcomes))
	}
	for i, r := range results {
		if r.outcome() != outcomes[i] {
			s.t.Errorf("result %d is %s, want %s: %.600v", i, r.outcome(), outcomes[i], r)
		}
	}
	return results
}

// tally counts results by status, and problems by their outcome.
func tally(results []result) map[string]int {
	counts := map[string]int{}
	for _, r := range results {
		var problem string
		if r.Status >= 400 {
			problem = r.outcome()
		}
		counts[cmp.Or(problem, strconv.Itoa(r.Status))]++
	}
	return counts
}

func (s *shop) equal(what string, got, want any) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Errorf("%s:\n got %.2000s\nwant %.2000s", what, encode(got), encode(want))
	}
}
