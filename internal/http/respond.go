package http

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/orders"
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
func (x *exchange) begin(status int) {
	x.Header()["Cache-Control"] = revalidate
	if status != http.StatusNoContent && status != http.StatusNotModified {
		x.Header()["Content-Type"] = jsonHeader
	}
	x.WriteHeader(status)
}

// put writes part of a body. If the caller has gone, there is nobody to tell.
func (x *exchange) put(data []byte) { _, _ = x.Write(data) }

func (x *exchange) send(status int, parts ...[]byte) error {
	if err := x.admitAnswer(lengthOf(parts)); err != nil {
		delete(x.Header(), "ETag")
		return err
	}
	x.setLength(parts)
	x.begin(status)
	x.putLine(parts)
	return nil
}

func (x *exchange) setLength(parts [][]byte) {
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
func (x *exchange) putLine(parts [][]byte) {
	for _, part := range parts {
		x.put(part)
	}
	x.put(newline)
}

var newline = []byte{'\n'}

func (x *exchange) sendJSON(status int, v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return x.send(status, body)
}

func (x *exchange) sendNothing(status int) error {
	x.begin(status)
	return nil
}

func (x *exchange) setETag(s *orders.Snapshot) { x.Header()["ETag"] = []string{s.Tag.String()} }

func (x *exchange) sendSnapshot(status int, s *orders.Snapshot) error {
	x.setETag(s)
	return x.send(status, s.Root, s.Children)
}

// settled passes on the outcome of a write, and marks the answer if it is a replay.
func (x *exchange) settled(receipt *orders.Receipt, err error) (*orders.Receipt, error) {
	if err == nil && receipt.Replayed {
		x.Header().Set("Idempotent-Replayed", "true")
	}
	return receipt, err
}

// sendList answers with the page that the query asks for.
func sendList[T any](x *exchange, fetch func(orders.Page) (orders.List[T], error)) error {
	page, err := x.page()
	if err != nil {
		return err
	}
	list, err := search(x, func() (orders.List[T], error) { return fetch(page) })
	if err != nil {
		return err
	}
	var next *string
	if list.Next != 0 {
		next = new(encodeCursor(page, list.Next))
	}
	return x.sendJSON(http.StatusOK, struct {
		Items []T     `json:"items"`
		Next  *string `json:"next_cursor"`
	}{list.Items, next})
}
