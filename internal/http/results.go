package http

import (
	"net/http"
	"strconv"
	"sync"

	"github.com/orderlock/orderlock/internal/aggregate"
)

// result is the answer to one entry of a transaction, a batch or a bulk.
type result struct {
	status int
	etag   string
	// body is JSON already, in pieces.
	body [][]byte

	id         int64
	location   string
	replayed   bool
	retryAfter int
}

// written returns the result of a write that ended at this version.
func written(status int, version *aggregate.Snapshot, withBody bool) result {
	r := result{status: status}
	if version.Deleted {
		return r
	}
	if r.etag = version.ETag; status == http.StatusCreated {
		r.location = version.Key.Path()
	}
	if withBody {
		root, lists := version.Parts()
		r.body = [][]byte{root, lists}
	}
	return r
}

func (r *result) appendJSON(out []byte) []byte {
	out = strconv.AppendInt(append(out, `{"status":`...), int64(r.status), 10)
	if r.id != 0 {
		out = strconv.AppendInt(append(out, `,"id":`...), r.id, 10)
	}
	if r.etag != "" {
		out = aggregate.AppendText(append(out, `,"etag":`...), r.etag)
	}
	if r.location != "" {
		out = aggregate.AppendText(append(out, `,"location":`...), r.location)
	}
	if r.replayed {
		out = append(out, `,"replayed":true`...)
	}
	if r.retryAfter > 0 {
		out = strconv.AppendInt(append(out, `,"retry_after":`...), int64(r.retryAfter), 10)
	}
	if r.body != nil {
		out = append(out, `,"body":`...)
	}
	for _, part := range r.body {
		out = append(out, part...)
	}
	return append(out, '}')
}

// resultList sends a list of results: a short one whole, and a long one as it is made.
type resultList struct {
	x       *request
	unsent  *[]byte
	count   int
	started bool
}

const resultBufferSize = 128 << 10

var resultBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (x *request) beginResults() *resultList {
	l := &resultList{x: x, unsent: resultBuffers.Get().(*[]byte)}
	*l.unsent = append((*l.unsent)[:0], `{"results":[`...)
	return l
}

func (l *resultList) add(r result) {
	if l.count++; l.count > 1 {
		*l.unsent = append(*l.unsent, ',')
	}
	if *l.unsent = r.appendJSON(*l.unsent); len(*l.unsent) > resultBufferSize {
		l.send()
	}
}

func (l *resultList) send() {
	if !l.started {
		l.started = true
		l.x.begin(http.StatusOK)
	}
	l.x.put(*l.unsent)
	*l.unsent = (*l.unsent)[:0]
}

func (l *resultList) end() {
	if *l.unsent = append(*l.unsent, "]}\n"...); !l.started {
		l.x.Header()["Content-Length"] = []string{strconv.Itoa(len(*l.unsent))}
	}
	if l.send(); cap(*l.unsent) <= 2*resultBufferSize {
		resultBuffers.Put(l.unsent)
	}
}
