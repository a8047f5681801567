package main

import (
	"bytes"
	"io"
	"log/slog"
	"sync"
	"time"
)

const (
	// How long a line may wait for others. A system call for each request's line
	// would cost a tenth of a read.
	logDelay = 10 * time.Millisecond
	// How many bytes may wait before they have to be written.
	logBufferSize = 64 << 10
)

// logBuffer gathers lines, and writes them shortly after the first.
//
// What a failed write leaves over is sent with the next line, so a line that
// was cut short is completed. Once the buffer is full and until it is written,
// new lines are dropped whole, and the log later says how many.
type logBuffer struct {
	out io.Writer

	mu        sync.Mutex
	unwritten bytes.Buffer
	dropped   int
	scheduled bool
}

// Write takes one whole line.
func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unwritten.Len() >= logBufferSize || b.dropped > 0 {
		if err := b.writeOut(); err != nil {
			b.dropped++
			return 0, err
		}
	}
	if !b.scheduled {
		b.scheduled = true
		time.AfterFunc(logDelay, b.flush)
	}
	return b.unwritten.Write(line)
}

func (b *logBuffer) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.scheduled = false
	_ = b.writeOut() // The next line brings another attempt.
}

// writeOut empties the buffer as far as it can. The caller holds the mutex.
func (b *logBuffer) writeOut() error {
	if _, err := b.unwritten.WriteTo(b.out); err != nil || b.dropped == 0 {
		return err
	}
	slog.New(slog.NewJSONHandler(&b.unwritten, nil)).Error("log lines were lost", "count", b.dropped)
	b.dropped = 0
	return b.writeOut()
}
