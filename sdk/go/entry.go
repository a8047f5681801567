package orderlock

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// maxEntryBody keeps large edits out of a bulk, whose other calls would wait for them.
const maxEntryBody = 16 << 10

// entry is a request in the form that POST /bulk takes. It can also be sent alone.
type entry struct {
	Method         string          `json:"method"`
	Path           string          `json:"path"`
	IfMatch        string          `json:"if_match,omitempty"`
	Key            string          `json:"idempotency_key,omitempty"`
	LeaseToken     string          `json:"lease_token,omitempty"`
	AllowRefundDue bool            `json:"allow_refund_due,omitempty"`
	Body           json.RawMessage `json:"body,omitempty"`

	// aggregate is the start of Path that names the order or customer.
	aggregate string
}

// headers returns the members that are headers of a lone request, by their names there.
func (e *entry) headers() map[string]*string {
	return map[string]*string{"If-Match": &e.IfMatch, "Idempotency-Key": &e.Key, "Lease-Token": &e.LeaseToken}
}

// request returns the entry as a request of its own. server ends with a slash.
func (e *entry) request(ctx context.Context, server string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, e.Method, server+e.Path[1:], bytes.NewReader(e.Body))
	if err != nil {
		return nil, err
	}
	if e.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range e.headers() {
		if *value != "" {
			request.Header.Set(name, *value)
		}
	}
	if e.AllowRefundDue {
		request.URL.RawQuery = refundDueQuery
	}
	return request, nil
}

// adopt takes over what options did to the entry's request, which was like
// before until then. It reports false if they did more than an entry can say,
// such as naming another actor or adding a header.
func (e *entry) adopt(before, after *http.Request) bool {
	target := *after.URL
	if target.RawQuery == refundDueQuery {
		e.AllowRefundDue, target.RawQuery = true, ""
	}
	if target != *before.URL || after.Method != before.Method || after.Host != before.Host || after.Body != before.Body || after.Close {
		return false
	}
	rest := after.Header.Clone()
	for name, member := range e.headers() {
		if *member = rest.Get(name); *member != "" && len(rest[name]) == 1 {
			delete(rest, name)
		}
	}
	if rest.Get("Content-Type") == before.Header.Get("Content-Type") {
		delete(rest, "Content-Type")
	}
	return len(rest) == 0
}

// fitsInBulk reports whether the entry is small, and means the same in JSON as it would in headers.
func (e *entry) fitsInBulk() bool {
	return len(e.Body) <= maxEntryBody && isPlainText(e.IfMatch) && isPlainText(e.Key) && isPlainText(e.LeaseToken)
}

// isPlainText excludes what HTTP would trim or refuse, and what JSON would replace.
func isPlainText(value string) bool {
	const maxLength = 1 << 10
	return len(value) <= maxLength && strings.TrimSpace(value) == value &&
		!strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
}
