package program

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// connection is one client's own TCP connection. Unlike an http.Client, it
// never hides a cut by dialling again.
type connection struct {
	net.Conn
	t       *testing.T
	answers *bufio.Reader
}

func dial(t *testing.T, s *apitest.Server) *connection {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return &connection{Conn: conn, t: t, answers: bufio.NewReader(conn)}
}

func (c *connection) send(text string) {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	must(c.t, err)
}

// finish sends the rest of a request, which must get a whole answer with status 200.
func (c *connection) finish(text string) (tag string, closing bool) {
	c.t.Helper()
	c.send(text)
	answer, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		c.t.Fatalf("the server cut a request that it had taken: %v", err)
	}
	defer answer.Body.Close()
	if body, err := io.ReadAll(answer.Body); err != nil || answer.StatusCode != http.StatusOK {
		c.t.Fatalf("got %s, %v: %s", answer.Status, err, body)
	}
	return answer.Header.Get("ETag"), answer.Close
}

// noteRequest returns the text of a PATCH that sets an order's note.
func noteRequest(s *apitest.Server, path, tag string, note int) string {
	body := fmt.Sprintf(`{"note": "%d"}`, note)
	return fmt.Sprintf("PATCH %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nIf-Match: %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, s.Token("clerk-a", "writer"), tag, len(body), body)
}

func wantCleanExit(t *testing.T, s *apitest.Server) {
	t.Helper()
	if code := s.Wait(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
}

func TestShutdownUnderLoadAnswersEveryRequestThatItTook(t *testing.T) {
	const clients = 32
	s := apitest.Start(t)
	a := s.As("clerk-a")
	// Until this one is used, the server stays, however slow the other clients are.
	straggler := dial(t, s)

	var writing atomic.Int64
	type acknowledged struct{ path, tag string }
	load := apitest.Go(t, func() []acknowledged {
		return apitest.Together(t, clients, func(int) acknowledged {
			order := a.Post("/orders", apitest.Order(1)).Want(201)
			conn, tag := dial(t, s), order.ETag()
			for n, closing := 0, false; !closing; n++ {
				tag, closing = conn.finish(noteRequest(s, order.Location(), tag, n))
				if n == 5 {
					writing.Add(1)
				}
			}
			return acknowledged{order.Location(), tag}
		})
	})
	apitest.Eventually(t, "every client to be writing", func() bool { return writing.Load() == clients })
	s.Terminate()
	written := load.Wait()
	straggler.finish("GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
	wantCleanExit(t, s)

	// Were a write applied and not answered, or answered and lost, the tags would differ.
	next := s.Serve().As("clerk-a")
	for _, last := range written {
		next.Get(last.path).Want(200).Has("etag", last.tag)
	}
}

func TestShutdownAnswersARequestThatIsStillArriving(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reused     bool
		sentBefore string // The request is sent up to this text before the signal.
	}{
		"nothing on a new connection":          {false, "PATCH"},
		"half a header on a new connection":    {false, "If-Match"},
		"half a header on a reused connection": {true, "If-Match"},
		"half a body":                          {true, `"note"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := apitest.Start(t)
			order := s.As("clerk-a").Post("/orders", apitest.Order(1)).Want(201)
			conn, tag := dial(t, s), order.ETag()
			if c.reused {
				tag, _ = conn.finish(noteRequest(s, order.Location(), tag, 1))
			}
			// Connections are accepted in order, so an answer on a later one shows that ours was.
			dial(t, s).finish("GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
			request := noteRequest(s, order.Location(), tag, 2)
			split := strings.Index(request, c.sentBefore)
			conn.send(request[:split])

			s.Terminate()
			s.WaitLog("waiting for requests")
			if _, closing := conn.finish(request[split:]); !closing {
				t.Error("the answer does not tell the client to close the connection")
			}
			wantCleanExit(t, s)
		})
	}
}
