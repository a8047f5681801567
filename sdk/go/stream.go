package orderlock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// ErrBrokenExport means that an export ended before its last order. Start it again.
var ErrBrokenExport = errors.New("orderlock: the export broke off")

func broken(cause error) error {
	if errors.Is(cause, ErrBrokenExport) {
		return cause
	}
	return fmt.Errorf("%w: %w", ErrBrokenExport, cause)
}

// open returns an export as soon as it begins. An export may take any time, so
// the timeout bounds the wait for its start, and then each wait for more.
func (s *sender) open(request *http.Request) result {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(s.config.Timeout, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()
	client := *s.client
	client.Timeout = 0
	response, err := client.Do(request.WithContext(ctx)) //nolint:bodyclose // The stream closes it.
	if err != nil {
		cancel(nil)
		return failed(err)
	}
	if response.StatusCode != http.StatusOK {
		defer cancel(nil)
		return readResult(request, response)
	}
	response.Body = &stream{body: response.Body, cancel: cancel, timer: timer, timeout: s.config.Timeout}
	return result{response: response}
}

// stream is the body of an export. It reports io.EOF only after a whole record.
type stream struct {
	body     io.ReadCloser
	cancel   context.CancelCauseFunc
	timer    *time.Timer // runs only while a Read waits
	timeout  time.Duration
	inRecord bool
}

func (s *stream) Read(buffer []byte) (int, error) {
	s.timer.Reset(s.timeout)
	n, err := s.body.Read(buffer)
	s.timer.Stop()
	if n > 0 {
		s.inRecord = buffer[n-1] != '\n'
	}
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		return n, broken(err)
	case s.inRecord:
		// A proxy can hide an aborted connection, but not the half record before it.
		return n, broken(io.ErrUnexpectedEOF)
	default:
		return n, io.EOF
	}
}

func (s *stream) Close() error {
	defer s.cancel(nil)
	return s.body.Close()
}
