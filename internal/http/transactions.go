package http

import (
	"net/http"
	"strconv"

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
	// Ignoring one of these would leave the writes less guarded than their sender thinks.
	for _, name := range []string{"If-Match", "If-None-Match", "Lease-Token"} {
		if x.Request.Header[name] != nil {
			return badHeader(name, "has no meaning here; each entry carries its own if_match and lease_token")
		}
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
	x.sendResults(statuses, results, !unit.TagsOnly)
	return nil
}

// sendResults streams the results. Their bodies are JSON already, and many may
// be the same large aggregate, so they are neither encoded again nor gathered.
func (x *request) sendResults(statuses []int, results []*aggregate.Snapshot, withBodies bool) {
	const flushAt = 64 << 10
	shown, size := shownBodies(results)
	_ = x.admitAnswer(size) // a write's answer is never refused
	x.begin(http.StatusOK)
	out := append(make([]byte, 0, 4096), `{"results":[`...)
	for i, result := range results {
		if i > 0 {
			out = append(out, ',')
		}
		out = strconv.AppendInt(append(out, `{"status":`...), int64(statuses[i]), 10)
		if !withBodies {
			out = strconv.AppendInt(append(out, `,"id":`...), result.Key.ID, 10)
		}
		if !result.Deleted {
			out = strconv.AppendQuote(append(out, `,"etag":`...), result.Tag.String())
			if withBodies && shown(i) {
				out = append(append(append(out, `,"body":`...), result.Root...), result.Children...)
			}
		}
		if out = append(out, '}'); len(out) > flushAt {
			x.put(out)
			out = out[:0]
		}
	}
	x.put(append(out, "]}\n"...))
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
