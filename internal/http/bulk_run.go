package http

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// runEntries runs the entries of each aggregate in turn, and those of different aggregates side by side.
func (x *request) runEntries(entries []*bulkEntry) {
	groups := byAggregate(entries)
	var reads, loneWrites []*bulkEntry
	for _, own := range groups {
		if !slices.ContainsFunc(own, (*bulkEntry).writes) {
			reads = append(reads, own...)
		} else if len(own) == 1 {
			loneWrites = append(loneWrites, own[0])
		}
	}
	x.runReads(reads)
	for i, outcome := range x.api.Engine.Commits.TryTogether(x.ctx(), unitsOf(loneWrites)) {
		if outcome != nil {
			x.finishWrite(loneWrites[i], *outcome)
		}
	}
	x.runGroups(slices.DeleteFunc(groups, func(own []*bulkEntry) bool { return own[0].version != nil || own[0].err != nil }))
}

// byAggregate groups the entries that are to be run, in their sequence. Each create is a group.
func byAggregate(entries []*bulkEntry) (groups [][]*bulkEntry) {
	places := make(map[aggregate.Key]int, len(entries))
	for i, e := range entries {
		switch place, found := places[e.key]; {
		case e.err != nil:
		case found && e.key.ID != 0:
			groups[place] = append(groups[place], e)
		default:
			places[e.key], groups = len(groups), append(groups, entries[i:i+1:i+1])
		}
	}
	return groups
}

// runGroups runs each group on a goroutine. The owner's triggers may have every write take the
// same locks, so with those the groups go one at a time. Whenever one keeps the next waiting too
// long, twice as many may run, so that many slow or locked ones do not take the sum of their times.
func (x *request) runGroups(groups [][]*bulkEntry) {
	width, running, done := len(groups), 0, make(chan struct{}, len(groups))
	if x.api.Engine.Extended() {
		width = 1
	}
	for _, own := range groups {
		if running == width {
			select {
			case <-done:
				running--
			case <-time.After(entryWait * 4 / 5):
				width *= 2
			}
		}
		running++
		go func() {
			x.runInTurn(own)
			done <- struct{}{}
		}()
	}
	for range running {
		<-done
	}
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
