package program

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestACrowdAtOneOrderIsTurnedAwayPastItsQueue(t *testing.T) {
	const admitted, extra = 2049, 20 // one at the lock, and 2,048 behind it
	s := apitest.Start(t)
	a := s.As("clerk-a")
	line := a.Post("/orders", apitest.Order(1)).Want(201).Line(0)
	other := a.Post("/orders", apitest.Order(0)).Want(201)
	script := s.Hold("SELECT FROM orders WHERE id = 1 FOR UPDATE")

	var refused atomic.Int64
	crowd := apitest.Go(t, func() []*apitest.Response {
		return apitest.Together(t, admitted+extra, func(int) *apitest.Response {
			answer := a.Patch(line, M{"quantity": 3}, apitest.IfMatch("1"))
			if answer.Status == http.StatusServiceUnavailable && answer.Header.Get("Retry-After") != "" {
				refused.Add(1)
			}
			return answer
		})
	})
	apitest.Eventually(t, "the excess to be refused", func() bool { return refused.Load() >= extra })
	a.Patch(other.Location(), M{"note": "unhindered"}, apitest.IfMatch(other.ETag())).Want(200)
	script.Rollback()
	if tally := apitest.Tally(crowd.Wait()); tally[200] != 1 {
		t.Errorf("want one write to win, got %v", tally)
	}
}

func TestSlowSendersHoldBoundedMemory(t *testing.T) {
	s := apitest.Start(t)
	a := s.As("clerk-a")
	order := a.Post("/orders", apitest.Order(0)).Want(201)

	// Four bodies that never end, of which 36 MiB can hold two.
	const declared, sent = 16 << 20, 15 << 20
	answers := make(chan int, 4)
	var senders []net.Conn
	for range cap(answers) {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
		must(t, err)
		senders = append(senders, conn)
		go func() {
			if answer, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
				_ = answer.Body.Close()
				answers <- answer.StatusCode
			}
		}()
		// A refusal may cut this short.
		_, _ = fmt.Fprintf(conn, "POST /transactions HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
			s.Token("clerk-a", "writer"), declared, strings.Repeat(" ", sent))
	}
	for range 2 {
		if status := <-answers; status != http.StatusServiceUnavailable {
			t.Errorf("a body past the bound got %d", status)
		}
	}
	a.Patch(order.Location(), M{"note": "small writes go on"}, apitest.IfMatch(order.ETag())).Want(200)

	for _, conn := range senders {
		must(t, conn.Close())
	}
	large := `{"writes": []}` + strings.Repeat(" ", sent)
	apitest.Eventually(t, "the memory to be given back", func() bool {
		answer, err := a.Try(t.Context(), "POST", "/transactions", large)
		return err == nil && answer.Status == http.StatusOK
	})
}

func TestAFloodOfBadTokensTakesOneConnection(t *testing.T) {
	s := apitest.Start(t)
	token := s.Token("clerk-a", "writer")
	keys := s.Hold("LOCK api_keys")
	flood := apitest.Go(t, func() []*apitest.Response {
		return apitest.Together(t, 300, func(i int) *apitest.Response { return s.Bearer(fmt.Sprint("olk_", i)).Get("/orders/1") })
	})
	s.WaitBlocked(1)
	s.Bearer("not even shaped like a token").Get("/me").Want(401)
	s.Anonymous().Get("/readyz").Want(200)
	const waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'api_keys'::regclass"
	if n := apitest.Scalar[int](s.Env, waiting); n != 1 {
		t.Errorf("%d connections are looking up tokens", n)
	}
	keys.Rollback()
	if tally := apitest.Tally(flood.Wait()); tally[401]+tally[503] != 300 {
		t.Errorf("got %v", tally)
	}
	s.Bearer(token).Get("/me").Want(200)
}
