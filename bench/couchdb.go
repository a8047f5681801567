package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
)

const couchSettings = `[couchdb]
single_node = true
database_dir = %[1]s
view_index_dir = %[1]s
[chttpd]
bind_address = 127.0.0.1
port = %[2]s
[admins]
bench = bench
[log]
level = error
`

// The node needs a name, and has no cluster to listen for.
const couchVM = "-name couchdb@127.0.0.1\n-setcookie bench\n-start_epmd false\n-dist_listen false\n+K true\n+A 16\n+SDio 16\n+Bd -noinput\n"

type couchDB struct {
	*service
	document string
}

// startCouchDB runs the program at path, with its own defaults.ini and no other settings of its installation.
func (l *lab) startCouchDB(path, document string, count int) (*ledger, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	addr := l.freeAddr()
	_, port, _ := net.SplitHostPort(addr)
	settings, vm := filepath.Join(l.dir, "couchdb.ini"), filepath.Join(l.dir, "couchdb.args")
	if err := errors.Join(
		os.WriteFile(settings, fmt.Appendf(nil, couchSettings, filepath.Join(l.dir, "couchdb"), port), 0o600),
		os.WriteFile(vm, []byte(couchVM), 0o600),
	); err != nil {
		return nil, err
	}
	defaults := filepath.Join(filepath.Dir(path), "..", "etc", "default.ini")
	if _, err := l.start(addr, []string{"HOME=" + l.dir, "COUCHDB_ARGS_FILE=" + vm, "COUCHDB_INI_FILES=" + defaults + " " + settings}, path); err != nil {
		return nil, err
	}
	db := couchDB{&service{url: "http://" + addr, authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte("bench:bench"))}, document}
	if err := l.await(func() error {
		_, err := db.send(&client{ctx: l.ctx}, http.MethodPut, "/orders", "")
		return err
	}); err != nil {
		return nil, err
	}
	return l.fill("CouchDB", db, count, "")
}

func (db couchDB) put(c *client, record int, tag string, counter int64) (string, error) {
	var headers []string
	if tag != "" {
		headers = []string{"If-Match", tag}
	}
	return db.send(c, http.MethodPut, orderPath(record), withCounter(db.document, counter), headers...)
}

func (db couchDB) get(c *client, record int) (string, error) {
	return ordersAPI{db.service}.get(c, record)
}
