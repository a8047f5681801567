package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/jackc/pgx/v5"
)

// subject is a server of the scale suite, with its orders.
type subject struct {
	*orderlock
	book *ledger
	sdk  sdkStore
}

// scale compares Orderlock with itself: on a large database, on large orders,
// beside a locked order, and at SERIALIZABLE.
func scale(l *lab) error {
	var subjects []*subject
	for _, setup := range []struct {
		name, isolation string
		count           int
	}{
		{grouped(records) + " orders", "read-committed", records},
		{grouped(float64(*large)) + " orders", "read-committed", *large},
		{"SERIALIZABLE, where any 412 would end the run", "serializable", records},
	} {
		server, err := l.startOrderlock("--isolation", setup.isolation)
		if err != nil {
			return err
		}
		sdk, err := server.sdk()
		if err != nil {
			return err
		}
		subjects = append(subjects, &subject{server, newLedger(setup.name, server, make([]string, setup.count+1)), sdk})
	}
	small, big, strict := subjects[0], subjects[1], subjects[2]
	trials := l.choose(scaleTrials(l, small, big, strict))
	for _, s := range subjects {
		// Seeding the large database takes minutes, so it is done only for a trial that needs it.
		if slices.ContainsFunc(trials, func(t *trial) bool { return t.server == s.pid }) {
			if err := cmp.Or(s.createOrders(l, s.book.tags), l.settle(s.database)); err != nil {
				return err
			}
		}
	}
	trials, err := l.alternate(trials)
	if err != nil {
		return err
	}
	if err := l.audit(small.book, big.book, strict.book); err != nil {
		return err
	}
	if len(trials) > 0 {
		printTrials(trials, "× 10,000 orders")
		var bytes float64
		if err := l.sql(small.database, "SELECT "+historyBytes+" / count(*) FROM revisions", &bytes); err != nil {
			return err
		}
		fmt.Printf("\nThe server's peak memory: %.0f MB on the small database, and %.0f MB on the large one.\n", peakMB(small.pid), peakMB(big.pid))
		fmt.Printf("A revision takes %s bytes, with its indexes and its share of the feed.\n\n", grouped(bytes))
	}
	return compareOrderSizes(l)
}

const historyBytes = `(pg_total_relation_size('revisions') + pg_total_relation_size('feed'))::float8`

// everyWay returns the trials that write, edit and read any of the subject's orders, through each client.
func (s *subject) everyWay(contender string) []*trial {
	return []*trial{
		s.trial(writing, contender+", light client", light, s.book.write),
		s.trial(writing, contender+", Go SDK", httpStyle{}, s.book.through(s.sdk).write),
		s.trial(editingLine, contender+", light client", light, s.book.editLine(s)),
		s.trial(editingLine, contender+", Go SDK", httpStyle{}, s.book.editLine(s.sdk)),
		s.trial(reading, contender+", light client", light, s.book.read),
		s.trial(reading, contender+", Go SDK", httpStyle{}, s.book.through(s.sdk).read),
	}
}

func scaleTrials(l *lab, small, big, strict *subject) (trials []*trial) {
	yardsticks := small.everyWay(small.book.name)
	for i, t := range big.everyWay(big.book.name + ", all in use") {
		trials = append(append(trials, yardsticks[i]), against(yardsticks[i], 0.75, t)...)
	}
	writes, reads, lists := yardsticks[0], yardsticks[4], small.listing(small.book.name, "")

	// As many orders in use as the small database holds: the newest, or one from each page of the table.
	newest := func(i int) int { return *large - records + i }
	scattered := func(i int) int { return i * (*large / records) }
	inUse := func(workload, which string, record func(int) int, op func(*client, int) error) *trial {
		t := big.trial(workload, big.book.name+", "+which+" in use", light, func(c *client) error { return op(c, record(c.pick(records))) })
		// Other trials have pushed these orders out of the server's memory.
		t.around = func() (func(), error) {
			return func() {}, forEach(l.ctx, 3*records, crowd, func(c *client, i int) error { return big.book.readRecord(c, record(i%records)) })
		}
		return t
	}
	// The rest push the newest out of the server's memory, unless it keeps the right ones.
	mostlyNewest := func(workload string, op func(*client, int) error) *trial {
		t := inUse(workload, "mostly the newest 8,000", newest, op)
		t.op = func(c *client) error {
			if rand.IntN(10) == 0 {
				return op(c, c.pick(*large-records))
			}
			return op(c, newest(records-8000+c.pick(8000)))
		}
		return t
	}
	besideLock := small.trial(writing, "one order locked in SQL, 16 more clients waiting on it", light, small.book.write)
	besideLock.around = func() (func(), error) { return small.lockHotOrder(l, small.book) }
	return slices.Concat(trials,
		against(writes, 0,
			inUse(writing, "the newest 10,000", newest, big.book.writeRecord),
			inUse(writing, "a scattered 10,000", scattered, big.book.writeRecord),
			mostlyNewest(writing, big.book.writeRecord),
			besideLock,
			strict.trial(writing, strict.book.name, light, strict.book.write),
			small.trial(writing, "256 clients", light, small.book.write).withClients(256)),
		against(reads, 0,
			inUse(reading, "the newest 10,000", newest, big.book.readRecord),
			inUse(reading, "a scattered 10,000", scattered, big.book.readRecord),
			mostlyNewest(reading, big.book.readRecord)),
		against(lists, 0, lists,
			big.listing(big.book.name+", first page", ""),
			big.listing(big.book.name+", last page", "?cursor=a"+strconv.FormatInt(int64(*large-200), 36)),
			big.listing(big.book.name+", by a rare status", "?status=confirmed&cursor=a"+strconv.FormatInt(int64(*large/2), 36)),
			big.listing(big.book.name+", by customer", "?customer_id="+strconv.Itoa(*large/2000))))
}

func (o *orderlock) listing(contender, query string) *trial {
	return o.trial(listingPage, contender, httpStyle{}, func(c *client) error {
		_, err := o.send(c, http.MethodGet, "/orders"+query, "")
		return err
	}).withClients(1)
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
