package main

import (
	"cmp"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
)

const (
	records = 10_000
	crowd   = 64
	// bulkSize lets two requests hold as many operations as the crowd has in flight.
	bulkSize = crowd / 2

	writing     = "Write a field"
	editingLine = "Edit a line"
	reading     = "Read"
	alone       = "One client writes"
	listingPage = "List 100, 1 client"
	adjusting   = "Hot order: adjust"
	merging     = "Hot order: merge"
	retrying    = "Hot order: retry"

	viaSDK     = "Orderlock, Go SDK"
	viaLight   = "Orderlock, light client"
	viaMinimal = "Orderlock, minimal answers"
	viaBulk    = "Orderlock, bulk 2 × 32"
)

// peers compares each interface of Orderlock with etcd, and shows the other stores beside them.
func peers(l *lab) error {
	server, err := l.startOrderlock()
	if err != nil {
		return err
	}
	ours, err := server.seed(l, "Orderlock", records)
	if err != nil {
		return err
	}
	// Reading every order leaves them in the server's memory, as the other stores have theirs.
	if err := cmp.Or(l.settle(server.database), ours.readAll(l)); err != nil {
		return err
	}
	// The document stores hold the very JSON that Orderlock answers with.
	c := &client{ctx: l.ctx}
	if _, err := server.get(c, 0); err != nil {
		return err
	}
	document := strings.TrimSpace(c.answer.String())

	others := []*peer{newEtcd(l, document), newPeer("plain recipe", l.startPlain), newValkey(l, document), newMongoDB(l, document)}
	etcd := others[0]
	trials, err := server.trialsAgainst(l, etcd, ours)
	if err != nil {
		return err
	}
	books := []*ledger{ours}
	for _, other := range others {
		other.compareWith(etcd)
		if !other.isInstalled() {
			log.Printf("%s is not on the PATH, so %s is left out", other.program, other.book.name)
			continue
		}
		trials = append(trials, other.trials...)
		if chosen := l.choose(trials); other == etcd || slices.ContainsFunc(chosen, other.runs) {
			if err := other.start(); err != nil {
				return err
			}
			books = append(books, other.book)
		}
	}
	workloads := []string{writing, editingLine, reading, alone, adjusting, merging, retrying}
	slices.SortStableFunc(trials, func(a, b *trial) int {
		return cmp.Compare(slices.Index(workloads, a.workload), slices.Index(workloads, b.workload))
	})
	if trials, err = l.alternate(trials); err != nil {
		return err
	}
	if err := l.audit(books...); err != nil {
		return err
	}

	fmt.Printf("%d orders of %d bytes; %d operations in flight; medians of %d rounds of %v. No store lost an update.\n\n",
		records, len(document), crowd, *rounds, *duration)
	printTrials(trials, "× etcd")
	return drawChart(*chart, trials, writing, reading)
}

// trialsAgainst returns Orderlock's trials. It always checks the key and the
// rules, writes history and search data, and flushes before it answers. The SDK
// also gives each write an idempotency key, and decodes each whole answer.
//
// etcd has no lines, so an edit of one is compared with its write of the
// document. It cannot add or merge, so the hot order is compared with its retry loop.
func (o *orderlock) trialsAgainst(l *lab, etcd *peer, book *ledger) ([]*trial, error) {
	sdk, err := o.sdk()
	if err != nil {
		return nil, err
	}
	hot, err := o.hotTrials(l, sdk)
	if err != nil {
		return nil, err
	}
	writes, reads, retries := etcd.trial(writing), etcd.trial(reading), etcd.trial(retrying)
	inBulk := func(workload string, op func(*client) error) *trial {
		return &trial{workload: workload, contender: viaBulk, clients: 2, weight: bulkSize, style: lightMinimal, op: op, server: o.pid}
	}
	inTransactions := inBulk(writing, o.writeMany(book, "/transactions", "writes"))
	inTransactions.contender = "Orderlock, transactions 2 × 32"
	return slices.Concat(
		against(writes, 1.5,
			o.trial(writing, viaSDK, httpStyle{}, book.through(sdk).write),
			o.trial(writing, viaLight, light, book.write),
			o.trial(writing, viaMinimal, lightMinimal, book.write)),
		against(writes, 2.5, inBulk(writing, o.writeMany(book, "/bulk", "requests"))),
		against(writes, 0, inTransactions, o.trial(writing, "Orderlock, net/http", httpStyle{}, book.write)),
		against(writes, 1.2,
			o.trial(editingLine, viaLight, light, book.editLine(o)),
			o.trial(editingLine, viaMinimal, lightMinimal, book.editLine(o))),
		against(reads, 2, o.trial(reading, viaSDK, httpStyle{}, book.through(sdk).read)),
		against(reads, 0, o.trial(reading, viaLight, light, book.read), inBulk(reading, o.readMany(book))),
		against(etcd.trial(alone), 1,
			o.trial(alone, viaSDK, httpStyle{}, book.through(sdk).write).withClients(1),
			o.trial(alone, viaLight, light, book.write).withClients(1)),
		against(retries, 25, hot[adjusting]...),
		against(retries, 15, hot[merging]...),
		against(retries, 0, o.trial(retrying, viaLight, light, book.increment)),
	), nil
}

// peer is another store. Its trials exist before it is started, so that -only can leave it out.
type peer struct {
	// program, if set, must be on the PATH.
	program string
	launch  func(*ledger) (pid int, err error)
	book    *ledger
	trials  []*trial
}

// newPeer returns a peer with the trials that every store can do. launch gives the ledger its store and its tags.
func newPeer(name string, launch func(*ledger) (pid int, err error)) *peer {
	book := newLedger(name, nil, make([]string, records+1))
	return &peer{launch: launch, book: book, trials: []*trial{
		{workload: writing, contender: name, clients: crowd, style: light, op: book.write},
		{workload: reading, contender: name, clients: crowd, style: light, op: book.read},
		{workload: alone, contender: name, clients: 1, style: light, op: book.write},
		{workload: retrying, contender: name, clients: crowd, style: light, op: book.increment},
	}}
}

// trial returns the peer's first trial of a workload.
func (p *peer) trial(workload string) *trial {
	return p.trials[slices.IndexFunc(p.trials, func(t *trial) bool { return t.workload == workload })]
}

func (p *peer) runs(t *trial) bool { return slices.Contains(p.trials, t) }

func (p *peer) compareWith(etcd *peer) {
	for _, t := range p.trials {
		if t.workload == adjusting {
			t.yardstick = etcd.trial(retrying)
		} else {
			t.yardstick = etcd.trial(t.workload)
		}
	}
}

func (p *peer) isInstalled() bool {
	_, err := exec.LookPath(p.program)
	return p.program == "" || err == nil
}

func (p *peer) start() error {
	pid, err := p.launch(p.book)
	for _, t := range p.trials {
		t.server = pid
	}
	return err
}
