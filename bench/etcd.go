package main

import (
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
)

// serveEtcd runs one member with its defaults: commits flushed, and no auth.
// Only the quota is raised, since like Orderlock it keeps every revision here.
func serveEtcd(args []string) error {
	config := embed.NewConfig()
	clients, peers := []url.URL{{Scheme: "http", Host: args[1]}}, []url.URL{{Scheme: "http", Host: args[2]}}
	config.Dir, config.LogLevel, config.QuotaBackendBytes = args[0], "error", 8<<30
	config.ListenClientUrls, config.AdvertiseClientUrls = clients, clients
	config.ListenPeerUrls, config.AdvertisePeerUrls = peers, peers
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	return <-server.Err()
}

// etcd is called through its own gRPC client, which packs concurrent calls into
// one connection. It stores the order's JSON as opaque bytes: a write sends the
// whole and gets none back, and nothing is decoded. A tag is a key's mod revision.
type etcd struct {
	kv       clientv3.KV
	document string
}

func newEtcd(l *lab, document string) *peer {
	e := &etcd{document: document}
	p := newPeer("etcd", func(book *ledger) (int, error) {
		addr := l.freeAddr()
		pid, err := l.start(addr, nil, os.Args[0], "serve-etcd", filepath.Join(l.dir, "etcd"), addr, l.freeAddr())
		if err != nil {
			return 0, err
		}
		if e.kv, err = clientv3.New(clientv3.Config{Endpoints: []string{addr}, Context: l.ctx}); err != nil {
			return 0, err
		}
		return pid, book.fill(l, e)
	})
	p.trials = append(p.trials, &trial{workload: writing, contender: "etcd, nested Txn 2 × 32", clients: 2, weight: bulkSize, op: e.writeMany(p.book)})
	return p
}

// conditionalPut returns the two halves of a write. The tag "" gives revision 0, which is that of a missing key.
func (e *etcd) conditionalPut(record int, tag string, counter int64) (clientv3.Cmp, clientv3.Op) {
	key := orderPath(record)
	revision, _ := strconv.ParseInt(tag, 10, 64)
	return clientv3.Compare(clientv3.ModRevision(key), "=", revision), clientv3.OpPut(key, withCounter(e.document, counter))
}

func (e *etcd) put(c *client, record int, tag string, counter int64) (string, error) {
	condition, put := e.conditionalPut(record, tag, counter)
	answer, err := e.kv.Txn(c.ctx).If(condition).Then(put).Commit()
	if err != nil {
		return "", err
	}
	if !answer.Succeeded {
		return "", errConflict
	}
	return strconv.FormatInt(answer.Header.Revision, 10), nil
}

// writeMany is what etcd has that is nearest to /bulk: independent conditional writes, nested in one transaction.
func (e *etcd) writeMany(book *ledger) func(*client) error {
	return func(c *client) error {
		picked, writes := c.pickMany(book.hot(), bulkSize), make([]clientv3.Op, bulkSize)
		for n, i := range picked {
			book.counters[i]++
			condition, put := e.conditionalPut(i, book.tags[i], book.counters[i])
			writes[n] = clientv3.OpTxn([]clientv3.Cmp{condition}, []clientv3.Op{put}, nil)
		}
		answer, err := e.kv.Txn(c.ctx).Then(writes...).Commit()
		if err != nil {
			return err
		}
		for n, i := range picked {
			if !answer.Responses[n].GetResponseTxn().Succeeded {
				return errConflict
			}
			book.tags[i] = strconv.FormatInt(answer.Header.Revision, 10)
		}
		return nil
	}
}

// get is linearizable, which is etcd's default.
func (e *etcd) get(c *client, record int) (string, error) {
	answer, err := e.kv.Get(c.ctx, orderPath(record))
	if err != nil {
		return "", err
	}
	c.answer.Reset()
	c.answer.Write(answer.Kvs[0].Value)
	return strconv.FormatInt(answer.Kvs[0].ModRevision, 10), nil
}
