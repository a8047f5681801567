package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
)

// scale compares Orderlock with itself: on a large database, beside a locked
// order, and at SERIALIZABLE.
func scale(l *lab) error {
	const baseline = "10,000 orders"
	type subject struct {
		*orderlock
		book *ledger
	}
	subjects := make([]subject, 3)
	for i, setup := range []struct {
		name, isolation string
		count           int
	}{
		{baseline, "read-committed", records},
		{grouped(float64(*large)) + " orders", "read-committed", *large},
		{"SERIALIZABLE, where any 412 would end the run", "serializable", records},
	} {
		server, err := l.startOrderlock("--isolation", setup.isolation)
		if err != nil {
			return err
		}
		subjects[i] = subject{server, newLedger(setup.name, server, make([]string, setup.count+1))}
	}
	small, big, strict := subjects[0], subjects[1], subjects[2]
	if err := cmp.Or(small.createOrders(l, small.book.tags), strict.createOrders(l, strict.book.tags)); err != nil {
		return err
	}

	// As many orders in use as the small database holds: the newest, or one from each page of the table.
	newest := func(i int) int { return *large - records + i }
	scattered := func(i int) int { return i * (*large / records) }
	inUse := func(workload, which string, record func(int) int, op func(*client, int) error) *trial {
		return &trial{
			workload: workload, contender: big.book.name + ", " + which + " in use", clients: crowd,
			op: func(c *client) error { return op(c, record(c.pick(records))) },
			// Other trials have pushed these orders out of the server's memory.
			around: func() (func(), error) {
				return func() {}, forEach(l.ctx, 3*records, crowd, func(c *client, i int) error { return big.book.readRecord(c, record(i%records)) })
			},
		}
	}
	trials := []*trial{
		{workload: writing, contender: baseline, clients: crowd, op: small.book.write},
		inUse(writing, "the newest 10,000", newest, big.book.writeRecord),
		inUse(writing, "a scattered 10,000", scattered, big.book.writeRecord),
		{workload: writing, contender: big.book.name + ", all in use", clients: crowd, op: big.book.write},
		{workload: writing, contender: "one order locked in SQL, 16 more clients waiting on it", clients: crowd, op: small.book.write,
			around: func() (func(), error) { return small.lockHotOrder(l, small.book) }},
		{workload: writing, contender: strict.book.name, clients: crowd, op: strict.book.write},
		{workload: writing, contender: "256 clients", clients: 256, op: small.book.write},
		{workload: reading, contender: baseline, clients: crowd, op: small.book.read},
		inUse(reading, "the newest 10,000", newest, big.book.readRecord),
		inUse(reading, "a scattered 10,000", scattered, big.book.readRecord),
		{workload: reading, contender: big.book.name + ", all in use", clients: crowd, op: big.book.read},
		small.listing(baseline, ""),
		big.listing(big.book.name+", first page", ""),
		big.listing(big.book.name+", last page", "?cursor=a"+strconv.FormatInt(int64(*large-200), 36)),
		big.listing(big.book.name+", by a rare status", "?status=confirmed&cursor=a"+strconv.FormatInt(int64(*large/2), 36)),
		big.listing(big.book.name+", by customer", "?customer_id="+strconv.Itoa(*large/2000)),
	}
	// Seeding the large database takes minutes, so it is done only for a trial that needs it.
	if slices.ContainsFunc(trials, func(t *trial) bool {
		return strings.HasPrefix(t.contender, big.book.name) && l.wants(t.workload, t.contender)
	}) {
		if err := cmp.Or(big.createOrders(l, big.book.tags), l.settle(big.database)); err != nil {
			return err
		}
	}
	trials, err := l.alternate(trials)
	if err != nil {
		return err
	}
	for _, s := range subjects {
		if err := s.book.audit(l); err != nil {
			return err
		}
	}
	printTrials(trials, "× first row", func(t *trial) *trial { return find(trials, t.workload, baseline) })

	var bytes float64
	err = l.sql(small.database, `SELECT (pg_total_relation_size('revisions') + pg_total_relation_size('feed'))::float8 / count(*) FROM revisions`, &bytes)
	fmt.Printf("\nThe server's peak memory: %.0f MB with 256 clients, and %.0f MB on the large database.\n", peakMB(small.pid), peakMB(big.pid))
	fmt.Printf("A revision takes %s bytes, with its indexes and its share of the feed.\n", grouped(bytes))
	return err
}

func (o *orderlock) listing(contender, query string) *trial {
	return &trial{workload: listingPage, contender: contender, clients: 1, op: func(c *client) error {
		_, err := o.send(c, http.MethodGet, "/orders"+query, "")
		return err
	}}
}

// lockHotOrder holds a row lock as a script would, while more clients try to write that order.
func (o *orderlock) lockHotOrder(l *lab, book *ledger) (release func(), err error) {
	conn, err := pgx.Connect(l.ctx, o.database)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(l.ctx, "BEGIN; SELECT FROM orders WHERE id = "+strconv.Itoa(book.hot()+1)+" FOR UPDATE")
	var waiting sync.WaitGroup
	for range 16 {
		waiting.Go(func() { _ = book.increment(&client{ctx: l.ctx}) }) // the audit checks what became of them
	}
	return func() {
		_ = conn.Close(context.WithoutCancel(l.ctx))
		waiting.Wait()
	}, err
}
