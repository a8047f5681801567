package http

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// A stream holds a snapshot and a connection, so its reader must keep up.
const (
	maxStreams = 2
	// Short streams take turns. Behind long ones, a further one is soon refused.
	streamQueueTime = time.Second
	// The reader may fall this far behind minStreamRate, which is in bytes a second.
	maxStall      = 30 * time.Second
	minStreamRate = 100_000
	maxStreamTime = time.Hour
)

// sendStream answers with what produce writes. A failure before the first bytes have gone out is an
// ordinary problem. After that, the body ends with torn, and the connection is cut. Either shows
// that it is not complete, also through a proxy that hides the other.
func (x *request) sendStream(mediaType, fileName, torn string, produce func(context.Context, io.Writer) error) error {
	out := &stream{x: x, mediaType: mediaType, fileName: fileName}
	if x.Request.Method == http.MethodHead {
		out.begin()
		return nil
	}
	if err := x.awaitFor(streamQueueTime, x.api.admission.streams, 1); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(x.ctx(), maxStreamTime)
	defer cancel()
	buffered := bufio.NewWriterSize(out, 64<<10)
	err := produce(ctx, buffered)
	if err == nil {
		out.begin()
		err = buffered.Flush()
	}
	if err == nil || !out.begun {
		return err
	}
	x.release(x.api.admission.streams)
	x.cause = err
	_, _ = buffered.WriteString(torn)
	_ = errors.Join(buffered.Flush(), http.NewResponseController(x).Flush()) // the reader may have gone
	panic(http.ErrAbortHandler)
}

type stream struct {
	x                   *request
	mediaType, fileName string
	begun               bool
	// behind is how much longer the reader has taken than minStreamRate allows.
	behind time.Duration
}

func (s *stream) begin() {
	if s.begun {
		return
	}
	s.begun = true
	s.x.Header().Set("Content-Type", s.mediaType)
	s.x.Header().Set("Content-Disposition", `attachment; filename="`+s.fileName+`"`)
	s.x.Header().Set("Cache-Control", "no-store")
	s.x.WriteHeader(http.StatusOK)
}

func (s *stream) Write(p []byte) (int, error) {
	s.begin()
	began := time.Now()
	_ = http.NewResponseController(s.x).SetWriteDeadline(began.Add(maxStall - s.behind)) // net/http always supports it
	n, err := s.x.Write(p)
	s.behind = max(s.behind+time.Since(began)-time.Duration(n)*time.Second/minStreamRate, 0)
	return n, err
}
