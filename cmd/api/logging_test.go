package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// disk takes as many bytes as it has room for.
type disk struct {
	text strings.Builder
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	n := min(len(p), d.room)
	d.room -= n
	d.text.Write(p[:n])
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

// logAcrossAFullDisk logs the lines while the disk has only so much room, and
// then a line "last" with room to spare. It returns what reached the disk.
func logAcrossAFullDisk(t *testing.T, room int, lines ...string) string {
	t.Helper()
	out := &disk{room: room}
	synctest.Test(t, func(*testing.T) {
		buffer := &logBuffer{out: out}
		for _, line := range lines {
			_, _ = fmt.Fprintln(buffer, line)
		}
		time.Sleep(2 * logDelay)
		synctest.Wait()
		out.room = 1 << 30
		_, _ = fmt.Fprintln(buffer, "last")
		time.Sleep(2 * logDelay)
	})
	return out.text.String()
}

func TestTheLogResumesWhereAWriteFailed(t *testing.T) {
	const want = "first\nsecond\nlast\n"
	for room := range len(want) {
		if got := logAcrossAFullDisk(t, room, "first", "second"); got != want {
			t.Errorf("after a failure at byte %d the log is %q, want %q", room, got, want)
		}
	}
}

func TestALongOutageLosesWholeLinesAndCountsThem(t *testing.T) {
	lines := make([]string, 3000)
	for i := range lines {
		lines[i] = fmt.Sprintf("%099d", i)
	}
	got := strings.Split(logAcrossAFullDisk(t, 150, lines...), "\n")
	kept, notice, last := got[:len(got)-3], got[len(got)-3], got[len(got)-2]
	for i, line := range kept {
		if line != lines[i] {
			t.Fatalf("line %d is %q", i, line)
		}
	}
	var lost struct{ Count int }
	if err := json.Unmarshal([]byte(notice), &lost); err != nil || len(kept)+lost.Count != len(lines) || last != "last" {
		t.Errorf("%d of %d lines were kept, and then came %q and %q", len(kept), len(lines), notice, last)
	}
}
