package apitest

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// Log is what a server has written to standard error.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Entry is one JSON line of a log.
type Entry map[string]any

// String returns a member as text.
func (e Entry) String(name string) string { return fmt.Sprint(e[name]) }

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Find returns the entries so far that have this message and these members:
// Find("retrying", "sqlstate", "40001"). The log trails the responses, so use
// Server.WaitLog for an entry that must appear.
func (l *Log) Find(msg string, pairs ...any) []Entry {
	var found []Entry
	for line := range strings.Lines(l.String()) {
		var entry Entry
		if json.Unmarshal([]byte(line), &entry) == nil && entry["msg"] == msg && entry.has(pairs) {
			found = append(found, entry)
		}
	}
	return found
}

func (e Entry) has(pairs []any) bool {
	for i := 0; i < len(pairs); i += 2 {
		if e.String(fmt.Sprint(pairs[i])) != fmt.Sprint(pairs[i+1]) {
			return false
		}
	}
	return true
}

func (l *Log) tail(n int) string {
	lines := strings.SplitAfter(l.String(), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "")
}
