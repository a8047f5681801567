package store_test

import (
	"cmp"
	"context"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// update is the arguments of a conditional UPDATE.
type update struct {
	id, version   int64
	tag           string
	leasesChecked bool
}

const changes = `{"tag":"bbbbbbbbb","note":"new","customer_id":null}`

var statements = map[string]func(context.Context, store.Queries, update) ([]int64, error){
	"UpdateOrder": func(ctx context.Context, q store.Queries, u update) ([]int64, error) {
		return q.UpdateOne(ctx, u.id, u.version, u.tag, u.leasesChecked, changes)
	},
	"UpdateOrders": func(ctx context.Context, q store.Queries, u update) ([]int64, error) {
		return q.UpdateMany(ctx, u.leasesChecked, []int64{u.id}, []int64{u.version}, []string{u.tag}, []int64{1}, []string{changes})
	},
}

func TestBothConditionalUpdatesAgree(t *testing.T) {
	url := testdb.Migrated(t)
	db, err := postgres.Open(url)
	must(t, err)
	defer db.Close()
	script, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer script.Close(t.Context())
	_, err = script.Exec(t.Context(), "ALTER TABLE orders ADD owners text; INSERT INTO customers (id, name) VALUES (1, 'Shop')")
	must(t, err)

	// Each order has the tag aaaaaaaaa at version 7, so only its id tells it from those of earlier cases.
	insert := func(ctx context.Context, tx *postgres.Tx, lease string) (id int64, err error) {
		err = tx.QueryRow(ctx, `INSERT INTO orders (version, tag, currency, note, customer_id, shipping, metadata, owners, leased_until)
			VALUES (7, 'aaaaaaaaa', 'USD', 'old', 1, 499, '{"a":"b"}', 'kept', now() + $1::text::interval) RETURNING id`, lease).Scan(&id)
		return id, err
	}
	table := func(t *testing.T) (rows map[int64]map[string]any) {
		t.Helper()
		must(t, script.QueryRow(t.Context(), "SELECT jsonb_object_agg(id, orders) FROM orders").Scan(&rows))
		return rows
	}

	for _, c := range []struct {
		name    string
		sent    update
		lease   string
		matches bool
	}{
		{"current", update{version: 7, tag: "aaaaaaaaa"}, "-1 hour", true},
		{"stale version", update{version: 6, tag: "aaaaaaaaa"}, "-1 hour", false},
		{"later version", update{version: 8, tag: "aaaaaaaaa"}, "-1 hour", false},
		{"stale tag", update{version: 7, tag: "ccccccccc"}, "-1 hour", false},
		{"no such order", update{id: -1, version: 7, tag: "aaaaaaaaa"}, "-1 hour", false},
		{"leased", update{version: 7, tag: "aaaaaaaaa"}, "1 hour", false},
		{"leased and checked", update{version: 7, tag: "aaaaaaaaa", leasesChecked: true}, "1 hour", true},
		{"leased, checked and stale", update{version: 6, tag: "aaaaaaaaa", leasesChecked: true}, "1 hour", false},
	} {
		for name, run := range statements {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				ctx, sent := t.Context(), c.sent
				must(t, db.InTx(ctx, postgres.TxOptions{}, func(tx *postgres.Tx) error {
					id, err := insert(ctx, tx, c.lease)
					sent.id = cmp.Or(sent.id, id)
					return err
				}))
				want := table(t)
				var matched, wantMatched []int64
				must(t, db.InTx(ctx, postgres.TxOptions{}, func(tx *postgres.Tx) (err error) {
					matched, err = run(ctx, orders.Table.Queries(tx.Conn), sent)
					return err
				}))
				if c.matches {
					wantMatched = []int64{sent.id}
					maps.Copy(want[sent.id], map[string]any{"version": 8.0, "tag": "bbbbbbbbb", "note": "new", "customer_id": nil})
				}
				if got := table(t); !slices.Equal(matched, wantMatched) || !reflect.DeepEqual(got, want) {
					t.Errorf("it matched %v and left\n%v\nwant %v and\n%v", matched, got, wantMatched, want)
				}
			})
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
