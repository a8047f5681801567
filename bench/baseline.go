package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const baselineBuild, currentBuild = "baseline", "current"

// build is one build of Orderlock, on its own copy of the orders.
type build struct {
	*orderlock
	book *ledger
}

// workload is something that both builds are timed at.
type workload struct {
	name    string
	clients int
	op      func(build) func(*client) error
}

var (
	atEachSize = []workload{
		{writing, crowd, func(b build) func(*client) error { return b.book.write }},
		{editingLine, crowd, func(b build) func(*client) error { return b.book.editLine(b) }},
		{reading, crowd, func(b build) func(*client) error { return b.book.read }},
	}
	atSmallSize = []workload{
		{alone, 1, func(b build) func(*client) error { return b.book.write }},
		{"412", crowd, build.writeStale},
		{listingPage, 1, func(b build) func(*client) error { return b.listing("", "").op }},
	}
	// Creating makes the database grow, so it is timed after the others.
	growing = []workload{{"Create", crowd, build.create}}
)

// compareBuilds compares the current build with the one that -baseline names.
func compareBuilds(l *lab) error {
	if *baselineProgram == "" {
		return errors.New("the baseline suite needs -baseline, the path of another build of Orderlock")
	}
	// This server only runs the PostgreSQL that both builds use.
	if _, err := l.startOrderlock(); err != nil {
		return err
	}
	small, err := l.compareAt(records, slices.Concat(atEachSize, atSmallSize), growing)
	if err != nil {
		return err
	}
	big, err := l.compareAt(*large, atEachSize)
	if err != nil {
		return err
	}
	trials := slices.Concat(small, big)
	fmt.Printf("\n%d clients unless stated; medians of %d rounds of %v. Neither build lost an update.\n\n", crowd, *rounds, *duration)
	printTrials(trials, "× baseline")
	return nil
}

// compareAt times both builds on so many orders, one group of workloads after
// another. If -only selects none of them, it seeds nothing.
func (l *lab) compareAt(count int, groups ...[]workload) ([]*trial, error) {
	title := func(w workload) string { return w.name + ", " + grouped(float64(count)) + " orders" }
	if !slices.ContainsFunc(slices.Concat(groups...), func(w workload) bool {
		return l.wants(title(w), baselineBuild) || l.wants(title(w), currentBuild)
	}) {
		return nil, nil
	}
	builds, err := l.startBuilds(count)
	if err != nil {
		return nil, err
	}
	var timed []*trial
	for _, group := range groups {
		var trials []*trial
		for _, w := range group {
			var pair []*trial
			for _, b := range builds {
				pair = append(pair, b.trial(title(w), b.book.name, httpStyle{}, w.op(b)).withClients(w.clients))
			}
			trials = append(trials, against(pair[0], 0, pair...)...)
		}
		if trials, err = l.alternate(trials); err != nil {
			return nil, err
		}
		timed = append(timed, trials...)
	}
	for _, b := range builds {
		if err := l.audit(b.book); err != nil {
			return nil, err
		}
		l.stop(b.pid)
	}
	return timed, nil
}

// startBuilds seeds a database with the baseline build, lets the current build
// migrate a copy, and starts each on its own.
func (l *lab) startBuilds(count int) ([]build, error) {
	original, tags, err := l.seedWithBaseline(count)
	if err != nil {
		return nil, err
	}
	migrated, err := l.copyDatabase(original)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if _, err := l.command(*program, migrated, "migrate"); err != nil {
		return nil, err
	}
	fmt.Printf("Migrating %s orders took %.2f s.\n", grouped(float64(count)), time.Since(began).Seconds())
	if err := l.settle(migrated); err != nil {
		return nil, err
	}

	var builds []build
	for _, setup := range []struct{ name, program, database string }{
		{baselineBuild, *baselineProgram, original},
		{currentBuild, *program, migrated},
	} {
		if err := l.warm(setup.database); err != nil {
			return nil, err
		}
		server, err := l.serve(setup.program, setup.database)
		if err != nil {
			return nil, err
		}
		b := build{server, newLedger(setup.name, server, slices.Clone(tags))}
		// This makes the ledger's tag of the hot order stale, for writeStale.
		if err := b.book.increment(&client{ctx: l.ctx}); err != nil {
			return nil, err
		}
		builds = append(builds, b)
	}
	return builds, nil
}

// seedWithBaseline returns a database that no server is using, and the tags of its orders.
func (l *lab) seedWithBaseline(count int) (database string, tags []string, err error) {
	if database, err = l.newDatabase(); err != nil {
		return "", nil, err
	}
	server, err := l.serve(*baselineProgram, database)
	if err != nil {
		return "", nil, err
	}
	defer l.stop(server.pid)
	tags = make([]string, count+1)
	return database, tags, cmp.Or(server.createOrders(l, tags), l.settle(database))
}

func (b build) create() func(*client) error {
	body := orderBody(5, "")
	return func(c *client) error {
		_, err := b.send(c, http.MethodPost, "/orders", body)
		return err
	}
}

func (b build) writeStale() func(*client) error {
	hot := b.book.hot()
	return func(c *client) error { return b.sendStale(c, orderPath(hot), b.book.tags[hot]) }
}
