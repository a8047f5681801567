package http

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/paging"
)

const (
	jsonType       = "application/json"
	mergePatchType = "application/merge-patch+json"
)

// Shared between responses, and never changed.
var (
	jsonHeader = []string{jsonType}
	// A cache may keep an answer, but must ask before it shows it.
	revalidate = []string{"private, no-cache, no-transform"}
)

// begin sends the status and headers of a success.
func (x *request) begin(status int) {
	x.Header()["Cache-Control"] = revalidate
	if key := x.caller.IdempotencyKey; key != nil && key.Replayed {
		x.Header().Set("Idempotent-Replayed", "true")
	}
	if status != http.StatusNoContent && status != http.StatusNotModified {
		x.Header()["Content-Type"] = jsonHeader
	}
	x.WriteHeader(status)
}

// put writes part of a body. If the caller has gone, there is nobody to tell.
func (x *request) put(data []byte) { _, _ = x.Write(data) } //nolint:gosec // Every body is JSON or a file of our own, and is marked nosniff.

func (x *request) send(status int, parts ...[]byte) error {
	if err := x.admitAnswer(lengthOf(parts)); err != nil {
		delete(x.Header(), "ETag")
		return err
	}
	x.setLength(parts)
	x.begin(status)
	x.putLine(parts)
	return nil
}

func (x *request) setLength(parts [][]byte) {
	x.Header()["Content-Length"] = []string{strconv.Itoa(lengthOf(parts))}
}

func lengthOf(parts [][]byte) int {
	length := len(newline)
	for _, part := range parts {
		length += len(part)
	}
	return length
}

// putLine ends the body with a newline, for people at a terminal.
func (x *request) putLine(parts [][]byte) {
	for _, part := range parts {
		x.put(part)
	}
	x.put(newline)
}

var newline = []byte{'\n'}

func (x *request) sendJSON(status int, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return x.send(status, body)
}

func (x *request) sendNothing(status int) error {
	x.begin(status)
	return nil
}

// sendDone answers 204, unless the work has failed.
func (x *request) sendDone(err error) error {
	if err != nil {
		return err
	}
	return x.sendNothing(http.StatusNoContent)
}

func (x *request) setETag(s *aggregate.Snapshot) { x.Header()["ETag"] = []string{s.ETag} }

func (x *request) sendSnapshot(status int, s *aggregate.Snapshot) error {
	x.setETag(s)
	root, lists := s.Parts()
	return x.send(status, root, lists)
}

// sendList answers with the page that the query asks for.
func sendList[T any](x *request, fetch func(paging.Page) (paging.List[T], error)) error {
	page, err := x.page()
	if err != nil {
		return err
	}
	list, err := search(x, func() (paging.List[T], error) { return fetch(page) })
	if err != nil {
		return err
	}
	var next *string
	if list.Next != 0 {
		next = new(encodeCursor(page, list.Next, list.NextRank))
	}
	return x.sendJSON(http.StatusOK, struct {
		Items []T     `json:"items"`
		Next  *string `json:"next_cursor"`
	}{list.Items, next})
}
