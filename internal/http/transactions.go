package http

import (
	"net/http"
	"strconv"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/form"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/problem"
)

const (
	maxTransactionEntries = 1000
	maxBatchWrites        = 10_000
	// Past this, an answer shows each aggregate only once.
	maxRepeatedBodyBytes = 16 << 20
)

func (a *API) transaction(x *exchange) error {
	var reads, writes []entry
	if err := x.envelope(maxUnitBody, func(r *form.Reader, name string) {
		switch name {
		case "reads":
			if !r.Null() {
				reads = readEntries(r, maxTransactionEntries, false)
			}
		case "writes":
			writes = readEntries(r, maxTransactionEntries, true)
		default:
			r.Unknown()
		}
	}, "writes"); err != nil {
		return err
	}
	if len(reads)+len(writes) > maxTransactionEntries {
		return problem.At("", "must have at most %d reads and writes together", maxTransactionEntries)
	}
	return a.commitEntries(x, nil, reads, writes)
}

func (a *API) orderBatch(x *exchange, customer aggregate.Key) error {
	var writes []entry
	wait := maxWaitSeconds
	if err := x.number("wait_seconds", &wait, 0, maxWaitSeconds); err != nil {
		return err
	}
	if err := x.envelope(maxUnitBody, func(r *form.Reader, name string) {
		switch name {
		case "writes":
			writes = readEntries(r, maxBatchWrites, true)
		case "wait_seconds":
			_ = r.Null() || r.Int(&wait, 0, maxWaitSeconds)
		default:
			r.Unknown()
		}
	}, "writes"); err != nil {
		return err
	}
	return a.commitEntries(x, &orders.Range{CustomerID: customer.ID, Wait: time.Duration(wait) * time.Second}, nil, writes)
}

func (a *API) commitEntries(x *exchange, batch *orders.Range, reads, writes []entry) (err error) {
	// Ignoring one of these would leave the writes less guarded than their sender thinks.
	for _, name := range []string{"If-Match", "If-None-Match", "Lease-Token"} {
		if x.request.Header[name] != nil {
			return badHeader(name, "has no meaning here; each entry carries its own if_match and lease_token")
		}
	}
	unit := &orders.Unit{
		Caller: x.caller, Entries: true, Range: batch, BodySize: x.bodySize,
		Reads: make([]orders.Read, len(reads)), Writes: make([]orders.Write, len(writes)),
	}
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
	receipt, err := x.settled(a.Service.Commit(x.ctx(), unit))
	if err != nil {
		return err
	}
	x.sendResults(statuses, receipt.Results, batch == nil)
	return nil
}

// sendResults streams the results. Their bodies are JSON already, and many may
// be the same large order, so they are neither encoded again nor gathered.
func (x *exchange) sendResults(statuses []int, results []*orders.Snapshot, withBodies bool) {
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
func shownBodies(results []*orders.Snapshot) (shown func(index int) bool, size int) {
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
