package main

import (
	"errors"
	"fmt"
	"sync/atomic"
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
		var refused atomic.Int64
		t := &trial{clients: clients, op: func(c *client) error {
			err := book.write(c)
			for ; errors.Is(err, errOverloaded); err = book.write(c) {
				refused.Add(1)
				time.Sleep(time.Second)
			}
			return err
		}}
		began := time.Now()
		if _, err := l.alternate([]*trial{t}); err != nil {
			return err
		}
		m := t.median()
		fmt.Printf("| %s | %s | %s | %s | %.0f |\n", grouped(float64(clients)), grouped(m.rate), millis(m.p99),
			grouped(float64(refused.Load())/time.Since(began).Seconds()), peakMB(server.pid))
	}
	return book.audit(l)
}
