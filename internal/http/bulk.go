package http

import (
"github.com/go-chi/chi/v5"
	"cmp"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/lists"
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

// runEntries runs the entries of each aggregate in order, and those of different aggregates side by side.
func (x *request) runEntries(entries []*bulkEntry) {
	var reads, loneWrites []*bulkEntry
	ofAggregate := make(map[aggregate.Key][]*bulkEntry, len(entries))
	for _, e := range entries {
		switch {
		case e.err != nil:
		case e.key.ID == 0:
			loneWrites = append(loneWrites, e)
		default:
			ofAggregate[e.key] = append(ofAggregate[e.key], e)
		}
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, own := range ofAggregate {
		switch {
		case !slices.ContainsFunc(own, (*bulkEntry).writes):
			reads = append(reads, own...)
		case len(own) == 1:
			loneWrites = append(loneWrites, own[0])
		default:
			running.Go(func() { x.runInTurn(own) })
		}
	}
	for i, outcome := range x.api.Engine.Commits.TryTogether(unitsOf(loneWrites)) {
		if outcome != nil {
			x.finishWrite(loneWrites[i], *outcome)
		} else {
			running.Go(func() { x.runInTurn(loneWrites[i : i+1]) })
		}
	}
	x.runReads(reads)
}

func unitsOf(entries []*bulkEntry) []*commit.Unit {
	return lists.Map(entries, func(e *bulkEntry) *commit.Unit { return e.unit })
}

func (e *bulkEntry) writes() bool { return e.unit != nil }

// runInTurn runs entries of one aggregate. Writes that follow each other can share a commit.
func (x *request) runInTurn(entries []*bulkEntry) {
	defer func() {
		// No handler is above this goroutine to keep a panic from ending the process.
		if cause := recover(); cause != nil {
			for _, e := range entries {
				e.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}
	}()
	var busy bool
	for len(entries) > 0 {
		count := slices.IndexFunc(entries, func(e *bulkEntry) bool { return e.writes() != entries[0].writes() })
		if count < 0 {
			count = len(entries)
		}
		if entries[0].writes() {
			busy = x.runWrites(entries[:count], busy)
		} else {
			x.runReads(entries[:count])
		}
		entries = entries[count:]
	}
}

// runWrites reports whether a lock is in the way. If one was before, it does not wait for that again.
func (x *request) runWrites(entries []*bulkEntry, busy bool) bool {
	if busy {
		for _, e := range entries {
			x.finishWrite(e, x.api.Engine.Commits.Refuse(x.ctx(), e.unit, problem.LockHeld()))
		}
		return true
	}
	for i, outcome := range x.api.Engine.Commits.CommitEach(x.ctx(), unitsOf(entries)...) {
		x.finishWrite(entries[i], outcome)
	}
	return problem.Is(entries[len(entries)-1].err, problem.Busy)
}

func (x *request) finishWrite(e *bulkEntry, outcome commit.Outcome) {
	if e.err = problem.Complete(x.ctx(), outcome.Err); e.err == nil {
		e.version = outcome.Results[0]
	}
}

func (x *request) runReads(entries []*bulkEntry) {
	if len(entries) == 0 {
		return
	}
	lookups := lists.Map(entries, func(e *bulkEntry) *store.Lookup { return &store.Lookup{Key: e.key} })
	err := x.api.Engine.LookUp(lookups...)
	for i, e := range entries {
		if e.err = err; err == nil {
			e.err = problem.Complete(x.ctx(), x.finishRead(e, lookups[i].State))
		}
	}
}

func (x *request) finishRead(e *bulkEntry, current *store.State) error {
	if current == nil {
		return x.api.Engine.History.Absent(e.key)
	}
	if err := lease.Check(current, x.caller, e.lease, lease.Reading); err != nil {
		return err
	}
	held, err := x.api.alreadyHeld(e.conditions, current.Snapshot)
	if e.version = current.Snapshot; held {
		e.status = http.StatusNotModified
	}
	return err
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
