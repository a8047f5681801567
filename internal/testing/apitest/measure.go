package apitest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

// Bare sends a request that must get this status, and returns the answer's
// ETag. It is for benchmarks: checking a large answer against the OpenAPI
// document would cost more than the server's work.
func (s *Server) Bare(t testing.TB, status int, method, path, ifMatch, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + s.Token("clerk-a", "writer")}, "Content-Type": {"application/json"}}
	if ifMatch != "" {
		request.Header.Set("If-Match", ifMatch)
	}
	response, err := s.http.Do(request)
	must(t, err)
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != status {
		t.Fatalf("%s %s: want %d, got %d: %v", method, path, status, response.StatusCode, err)
	}
	return response.Header.Get("ETag")
}

// PeakMB returns the most memory that the server has held, from Linux's /proc.
func (s *Server) PeakMB() float64 {
	s.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	must(s.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	must(s.t, err)
	return kibibytes * 1024 / 1e6
}
