package main

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"sync/atomic"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

// mongoDB is one server with no auth, called through its own driver. A write
// sets one field where the version matches, gets no document back, and waits for
// the journal's flush. A read is not decoded. A tag is the document's version.
type mongoDB struct {
	orders   *mongo.Collection
	document bson.D
	added    atomic.Int64
}

func newMongoDB(l *lab, document string) *peer {
	const program = "mongod"
	db := new(mongoDB)
	p := newPeer("MongoDB", func(book *ledger) (int, error) {
		if err := bson.UnmarshalExtJSON([]byte(document), false, &db.document); err != nil {
			return 0, err
		}
		dir, err := os.MkdirTemp(l.dir, "mongodb-")
		if err != nil {
			return 0, err
		}
		addr := l.freeAddr()
		host, port, _ := net.SplitHostPort(addr)
		pid, err := l.start(addr, nil, program, "--bind_ip", host, "--port", port, "--dbpath", dir, "--nounixsocket", "--quiet")
		if err != nil {
			return 0, err
		}
		client, err := mongo.Connect(options.Client().SetHosts([]string{addr}).SetWriteConcern(writeconcern.Journaled()))
		if err != nil {
			return 0, err
		}
		db.orders = client.Database("bench").Collection("orders")
		return pid, book.fill(l, db)
	})
	p.program = program
	p.trials = append(p.trials, &trial{
		workload: adjusting, contender: "MongoDB, $inc", clients: crowd, op: db.adjust, audit: func() error { return db.auditAdjustments(l) },
	})
	return p
}

func (db *mongoDB) put(c *client, record int, tag string, counter int64) (string, error) {
	if tag == "" {
		_, err := db.orders.InsertOne(c.ctx, append(bson.D{{Key: "_id", Value: record}}, db.document...))
		return "1", err
	}
	version, _ := strconv.ParseInt(tag, 10, 64)
	result, err := db.orders.UpdateOne(c.ctx, bson.M{"_id": record, "version": version},
		bson.M{"$set": bson.M{"note": strconv.FormatInt(counter, 10), "version": version + 1}})
	if err == nil && result.MatchedCount == 0 {
		err = errConflict
	}
	return strconv.FormatInt(version+1, 10), err
}

func (db *mongoDB) get(c *client, record int) (string, error) {
	found, err := db.orders.FindOne(c.ctx, bson.M{"_id": record}).Raw()
	if err != nil {
		return "", err
	}
	c.setNote(found.Lookup("note").StringValue())
	return strconv.FormatInt(found.Lookup("version").AsInt64(), 10), nil
}

// adjust adds one to a quantity of the hot order in place, with no key to make a repeat safe.
func (db *mongoDB) adjust(c *client) error {
	db.added.Add(1)
	_, err := db.orders.UpdateByID(c.ctx, records, bson.M{"$inc": bson.M{"lines.0.quantity": 1}})
	return err
}

func (db *mongoDB) auditAdjustments(l *lab) error {
	found, err := db.orders.FindOne(l.ctx, bson.M{"_id": records}).Raw()
	if err != nil {
		return err
	}
	if quantity := found.Lookup("lines", "0", "quantity").AsInt64(); quantity != firstQuantity+db.added.Load() {
		return fmt.Errorf("an update was lost: the quantity is %d after %d were added to %d", quantity, db.added.Load(), firstQuantity)
	}
	return nil
}
