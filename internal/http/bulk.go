package http

import (
	"cmp"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

const bulkPath = "/bulk"

// The entries run in rounds, and each round's results are sent before the next begins. A round
// is as many as make about this much JSON, going by the round before. So a bulk's memory is bounded.
const (
	firstRound = 64
	roundBytes = 4 << 20
	// roundTimeout is how long a later round may take, with sending its results.
	roundTimeout = 90 * time.Second
)

// bulk serves many independent requests. They take the same write path
// as lone ones, and so share their commits with whatever else is waiting.
func (a *API) bulk(x *request) error {
	if err := x.refuseHeaders("If-Match", "If-None-Match", "Lease-Token", "Idempotency-Key"); err != nil {
		return err
	}
	body, err := x.bodyPassing(jsonbody.CheckEnvelope, maxUnitBody)
	if err != nil {
		return err
	}
	entries, err := a.entries.readBulk(body)
	if err != nil {
		return err
	}
	minimal := x.prefersMinimal()
	if x.entries = len(entries); minimal {
		x.Header()["Preference-Applied"] = returnMinimal
	}
	list := x.beginResults()
	for count := firstRound; len(entries) > 0 && x.ctx().Err() == nil; {
		round := entries[:min(count, len(entries))]
		bytes := x.serveRound(round, minimal, list)
		clear(round)
		if entries = entries[len(round):]; len(entries) > 0 {
			count = min(max(len(round)*roundBytes/(bytes+1), 1), store.MaxBatch)
			_ = http.NewResponseController(x).SetWriteDeadline(time.Now().Add(roundTimeout)) // net/http always supports it
		}
	}
	if len(entries) > 0 {
		x.abandoned = true
		panic(http.ErrAbortHandler) // so that half a list never looks whole
	}
	list.end()
	return nil
}

// serveRound runs the entries and adds their results to the list. It returns the size of their aggregates.
func (x *request) serveRound(round []*bulkEntry, minimal bool, list *resultList) (bytes int) {
	admission, route := x.api.admission, chi.NewRouteContext()
	refusal := cmp.Or(x.api.Engine.CheckSchema(), x.await(admission.entries, int64(len(round))))
	for _, e := range round {
		if e.err = cmp.Or(e.err, refusal); e.err == nil {
			e.err = x.prepare(e, route, minimal)
		}
	}
	x.runEntries(round)
	x.release(admission.entries)

	results, shown := make([]result, len(round)), 0
	for i, e := range round {
		results[i] = x.resultOf(e)
		size := lengthOf(results[i].body)
		if shown += size; e.version != nil {
			size = e.version.EstimatedSize()
		}
		bytes += size
	}
	_ = x.admitAnswer(shown) // a write's answer is never refused
	defer x.release(admission.answers)
	for _, r := range results {
		list.add(r)
	}
	return bytes
}

func (x *request) resultOf(e *bulkEntry) result {
	if e.err != nil {
		p := problem.From(e.err)
		if p == nil {
			// The bulk's line in the log has the first such cause.
			if p = serverProblem(e.err); x.cause == nil && x.ctx().Err() == nil {
				x.cause = e.err
			}
		}
		x.refused++
		x.api.Engine.Metrics.Problems.WithLabelValues(string(p.Code)).Inc()
		return x.refusal(p)
	}
	if !e.writes() {
		return written(e.status, e.version, e.status == http.StatusOK)
	}
	r := written(e.status, e.version, !e.unit.TagsOnly)
	r.replayed = e.unit.IdempotencyKey != nil && e.unit.IdempotencyKey.Replayed
	return r
}
