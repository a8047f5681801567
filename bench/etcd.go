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

// etcd is called through its own gRPC client. A tag is a key's mod revision.
type etcd struct {
	kv       clientv3.KV
	document string
}

func (l *lab) startEtcd(document string, count int) (*ledger, error) {
	addr := l.freeAddr()
	if _, err := l.start(addr, nil, os.Args[0], "serve-etcd", filepath.Join(l.dir, "etcd"), addr, l.freeAddr()); err != nil {
		return nil, err
	}
	kv, err := clientv3.New(clientv3.Config{Endpoints: []string{addr}, Context: l.ctx})
	if err != nil {
		return nil, err
	}
	return l.fill("etcd", etcd{kv, document}, count, "0")
}

// fill makes the records of a store whose put creates one when given the tag absent.
func (l *lab) fill(name string, s store, count int, absent string) (*ledger, error) {
	tags := make([]string, count+1)
	return newLedger(name, s, tags), forEach(l.ctx, len(tags), 64, func(c *client, i int) (err error) {
		tags[i], err = s.put(c, i, absent, 0)
		return err
	})
}

func (e etcd) put(c *client, record int, tag string, counter int64) (string, error) {
	key := orderPath(record)
	revision, _ := strconv.ParseInt(tag, 10, 64)
	answer, err := e.kv.Txn(c.ctx).
		If(clientv3.Compare(clientv3.ModRevision(key), "=", revision)).
		Then(clientv3.OpPut(key, withCounter(e.document, counter))).Commit()
	if err != nil {
		return "", err
	}
	if !answer.Succeeded {
		return "", errConflict
	}
	return strconv.FormatInt(answer.Header.Revision, 10), nil
}

// get is linearizable, which is etcd's default.
func (e etcd) get(c *client, record int) (string, error) {
	answer, err := e.kv.Get(c.ctx, orderPath(record))
	if err != nil {
		return "", err
	}
	c.answer.Reset()
	c.answer.Write(answer.Kvs[0].Value)
	return strconv.FormatInt(answer.Kvs[0].ModRevision, 10), nil
}
