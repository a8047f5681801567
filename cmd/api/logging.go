package main

import (
	"bufio"
	"io"
	"sync"
	"time"
)

// How long a line may wait for others. A system call for each request's line
// would cost a tenth of a read.
const logDelay = 10 * time.Millisecond

// logBuffer gathers lines, and writes them shortly after the first.
type logBuffer struct {
	mu      sync.Mutex
	out     *bufio.Writer
	pending bool
}

func newLogBuffer(out io.Writer) *logBuffer {
	return &logBuffer{out: bufio.NewWriterSize(out, 64<<10)}
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.pending {
		b.pending = true
		time.AfterFunc(logDelay, b.flush)
	}
	return b.out.Write(line)
}

func (b *logBuffer) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending = false
	_ = b.out.Flush() // there is nowhere to report a failure to log
}
