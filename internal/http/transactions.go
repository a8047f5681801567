package http

import (
	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	maxTransactionEntries = 1000
	// Past this, an answer shows each aggregate only once.
	maxRepeatedBodyBytes = 16 << 20
)

func (a *API) transaction(x *request) error {
	var reads, writes []entry
	if err := x.envelope(maxUnitBody, func(r *jsonbody.Reader, name string) {
		switch name {
		case "reads":
			if !r.Null() {
				reads = a.entries.readEntries(r, maxTransactionEntries, false)
			}
		case "writes":
			writes = a.entries.readEntries(r, maxTransactionEntries, true)
		default:
			r.Unknown()
		}
	}, "writes"); err != nil {
		return err
	}
	if len(reads)+len(writes) > maxTransactionEntries {
		return problem.At("", "must have at most %d reads and writes together", maxTransactionEntries)
	}
	return a.commitEntries(x, &commit.Unit{}, reads, writes)
}

// commitEntries fills a unit with the entries, commits it and answers.
func (a *API) commitEntries(x *request, unit *commit.Unit, reads, writes []entry) (err error) {
	if err := x.refuseHeaders("If-Match", "If-None-Match", "Lease-Token"); err != nil {
		return err
	}
	// A batch shows ids in place of bodies, whatever the caller prefers.
	withIDs := unit.TagsOnly
	if x.prefersMinimal() {
		unit.TagsOnly, x.Header()["Preference-Applied"] = true, returnMinimal
	}
	unit.Caller, unit.Entries, unit.BodySize = x.caller, true, x.bodySize
	unit.Reads, unit.Writes = make([]commit.Read, len(reads)), make([]commit.Write, len(writes))
	for i, e := range reads {
		if unit.Reads[i], err = a.entries.read(e); err != nil {
			return problem.InEntry(err, "read", i, e.path)
		}
	}
	statuses := make([]int, len(writes))
	for i, e := range writes {
		if unit.Writes[i], statuses[i], err = a.entries.write(e); err != nil {
			return problem.InEntry(err, "write", i, e.path)
		}
	}
	results, err := a.Engine.Commits.Commit(x.ctx(), unit)
	if err != nil {
		return err
	}
	shown, size := func(int) bool { return false }, 0
	if !unit.TagsOnly {
		shown, size = shownBodies(results)
	}
	_ = x.admitAnswer(size) // a write's answer is never refused
	list := x.beginResults()
	for i, version := range results {
		answer := written(statuses[i], version, shown(i))
		if withIDs {
			answer.id, answer.location = version.Key.ID, ""
		}
		list.add(answer)
	}
	list.end()
	return nil
}

// shownBodies says which results get their body, and how much memory those take.
// Writes to one aggregate all end at one version. If repeating it would make the
// answer too large, only the last of them shows it.
func shownBodies(results []*aggregate.Snapshot) (shown func(index int) bool, size int) {
	last, repeated := make(map[aggregate.Key]int, len(results)), 0
	for i, result := range results {
		if _, seen := last[result.Key]; !seen {
			size += result.Size()
		}
		last[result.Key] = i
		repeated += result.Size()
	}
	return func(i int) bool { return repeated <= maxRepeatedBodyBytes || last[results[i].Key] == i }, size
}
