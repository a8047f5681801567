package released

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// Headers holds one line for each header's name.
type Headers map[string]string

// Request can be stored as JSON and sent again, byte for byte.
type Request struct {
	Token   string  `json:"token"`
	Method  string  `json:"method"`
	Path    string  `json:"path"`
	Headers Headers `json:"headers,omitempty"`
	Body    string  `json:"body,omitempty"`
}

// Answer holds what a program may rely on in a response.
type Answer struct {
	Status  int            `json:"status"`
	Headers Headers        `json:"headers,omitempty"`
	Body    map[string]any `json:"body,omitempty"`
}

// ETag returns that header.
func (a Answer) ETag() string { return a.Headers["ETag"] }

// Location returns that header.
func (a Answer) Location() string { return a.Headers["Location"] }

// Send returns the answer to a request, whatever its status.
func (s *Server) Send(r Request) Answer {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), r.Method, s.url+r.Path, strings.NewReader(r.Body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+r.Token)
	if r.Body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer func() { _ = response.Body.Close() }()

	answer := Answer{Status: response.StatusCode, Headers: Headers{}}
	for _, name := range []string{"ETag", "Location", "Idempotent-Replayed"} {
		if value := response.Header.Get(name); value != "" {
			answer.Headers[name] = value
		}
	}
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	if len(body) > 0 {
		must(s.t, json.Unmarshal(body, &answer.Body))
	}
	return answer
}

// Succeed is like Send, but ends the test unless the status is 2xx.
func (s *Server) Succeed(r Request) Answer {
	s.t.Helper()
	answer := s.Send(r)
	if answer.Status >= http.StatusMultipleChoices {
		s.t.Fatalf("the released server answered %s %s with %d %v", r.Method, r.Path, answer.Status, answer.Body)
	}
	return answer
}
