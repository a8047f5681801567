package main

import (
	"cmp"
	"fmt"
	"log"
	"os/exec"
	"strings"
)

const (
	records = 10_000
	crowd   = 64

	writing     = "Write a field"
	editingLine = "Edit a line"
	transacting = "100 writes a transaction"
	reading     = "Read"
	alone       = "Write a field, 1 client"
	listingPage = "List 100, 1 client"
	contending  = "Increment one hot order"
)

// peers compares Orderlock with etcd, the plain recipe and CouchDB.
func peers(l *lab) error {
	server, err := l.startOrderlock()
	if err != nil {
		return err
	}
	ours, err := server.seed(l, "Orderlock", records)
	if err != nil {
		return err
	}
	// The document stores hold the very JSON that Orderlock answers with.
	c := &client{ctx: l.ctx}
	if _, err := server.get(c, 0); err != nil {
		return err
	}
	document := strings.TrimSpace(c.answer.String())
	books, err := l.startPeers(document)
	if err != nil {
		return err
	}
	books = append([]*ledger{ours}, books...)

	var trials []*trial
	everyone := func(workload string, clients int, op func(*ledger, *client) error) {
		for _, book := range books {
			trials = append(trials, &trial{workload: workload, contender: book.name, clients: clients, op: func(c *client) error { return op(book, c) }})
		}
	}
	everyone(writing, crowd, (*ledger).write)
	trials = append(trials,
		server.withDirectClient(writing, ours.write),
		&trial{workload: editingLine, contender: ours.name, clients: crowd, op: server.editLine(ours)},
		&trial{workload: transacting, contender: ours.name, clients: crowd, op: server.transact(ours, 100), weight: 100})
	everyone(reading, crowd, (*ledger).read)
	trials = append(trials, server.withDirectClient(reading, ours.read))
	everyone(alone, 1, (*ledger).write)
	everyone(contending, crowd, (*ledger).increment)
	if trials, err = l.alternate(trials); err != nil {
		return err
	}
	for _, book := range books {
		if err := book.audit(l); err != nil {
			return err
		}
	}

	fmt.Printf("%d orders of %d bytes; %d clients; medians of %d rounds of %v. No store lost an update.\n\n",
		records, len(document), crowd, *rounds, *duration)
	printTrials(trials, "× etcd", func(t *trial) *trial {
		// etcd has no lines, and its yardstick for those and for transactions is its single write.
		return cmp.Or(find(trials, t.workload, "etcd"), find(trials, writing, "etcd"))
	})
	return drawChart(*chart, trials, writing, reading)
}

func (l *lab) startPeers(document string) ([]*ledger, error) {
	etcd, err := l.startEtcd(document, records)
	if err != nil {
		return nil, err
	}
	plain, err := l.startPlain(records)
	if err != nil {
		return nil, err
	}
	if path, _ := exec.LookPath("couchdb"); path != "" {
		couch, err := l.startCouchDB(path, document, records)
		return []*ledger{etcd, plain, couch}, err
	}
	log.Print("couchdb is not on the PATH, so it is left out")
	return []*ledger{etcd, plain}, nil
}
