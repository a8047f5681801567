package main

import (
	"fmt"
	"net/http"
	"time"
)

// overload raises the number of writers far past what the server can use. Only
// successes count, and a client that is turned away waits as Retry-After asks.
func overload(l *lab) error {
	server, err := l.startOrderlock()
	if err != nil {
		return err
	}
	book, err := server.seed(l, "Orderlock", records)
	if err != nil {
		return err
	}
	fmt.Println("| Clients | Writes a second | p99, ms | 503s a second | Peak memory so far, MB |\n|--:|--:|--:|--:|--:|")
	for _, clients := range []int{16, 64, 256, 640, 2560, 8000} {
		t := &trial{workload: writing, contender: fmt.Sprint(clients, " clients"), clients: clients, op: book.write}
		// The transport opens spare connections, and the server closes one that
		// has sent nothing for 10 seconds. So each round starts with none.
		t.around = func() (func(), error) {
			transport = &http.Transport{MaxIdleConnsPerHost: clients, MaxConnsPerHost: clients, DisableCompression: true}
			return transport.CloseIdleConnections, nil
		}
		began := time.Now()
		if _, err := l.alternate([]*trial{t}); err != nil {
			return err
		}
		m := t.summary()
		fmt.Printf("| %s | %s | %s | %s | %.0f |\n", grouped(float64(clients)), grouped(m.rate), millis(m.p99),
			grouped(float64(server.refused.Swap(0))/time.Since(began).Seconds()), peakMB(server.pid))
	}
	return l.audit(book)
}
