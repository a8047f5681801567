package commit_test

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/metrics"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/testing/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// stores returns a store that has seen that the tables are plain, and one that has to allow for the owner's triggers.
func stores(t *testing.T) (plain, extended *store.Store) {
	t.Helper()
	db, err := postgres.Open(testdb.Migrated(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	open := func() *store.Store {
		return store.New(db, postgres.ReadCommitted, metrics.New(), slog.Default(), customers.Table, orders.Table)
	}
	plain = open()
	if _, err := plain.WatchSchema(t.Context()); err != nil {
		t.Fatal(err)
	}
	return plain, open()
}

// at edits an order at a version, which may be one that an earlier unit makes.
func at(id, version int64, body string) Write {
	return patch(id, etag.List{Tags: []etag.Tag{{Version: version}}}, body)
}

func mergeFrom(base etag.Tag, body string) Write {
	w := patch(free, etag.List{}, body)
	w.Merge = &commit.Merge{Base: base}
	return w
}

// each makes a unit of each write.
func each(writes ...Write) (units []*commit.Unit) {
	for _, w := range writes {
		units = append(units, &commit.Unit{Writes: []Write{w}})
	}
	return units
}

func TestDecideInTurn(t *testing.T) {
	const note, shipping, reference = `{"note":"new"}`, `{"shipping":1}`, `{"reference":"R"}`
	const noteAlone = `updated 1: v2+1=v3 by clerk-a "note":"new"`
	removeAt3 := Write{Key: keyOf(free), Conditions: at(free, 3, "").Conditions}
	plain, extended := stores(t)
	for _, c := range []struct {
		name              string
		units             []*commit.Unit
		ordered, extended bool
		verdicts, tables  []string
		rest              int
	}{
		{
			name: "each write has a version, and the tables one change", units: each(at(free, 2, note), at(free, 3, shipping), at(free, 4, `{"note":"newer"}`)),
			verdicts: []string{"v3", "v4", "v5"}, tables: []string{`updated 1: v2+3=v5 by clerk-c "note":"newer","shipping":1`},
		},
		{
			name: "the second of two from one version is stale", units: each(at(free, 2, note), at(free, 2, shipping)),
			verdicts: []string{"v3", "version_conflict"}, tables: []string{noteAlone},
		},
		{
			name: "refusals and no-ops leave no trace", units: each(at(free, 2, note), at(free, 3, `{"discount":101}`), at(free, 3, note), at(free, 3, shipping)),
			verdicts: []string{"v3", "rule_violation", "v3", "v4"}, tables: []string{`updated 1: v2+2=v4 by clerk-d "note":"new","shipping":1`},
		},
		{
			name: "a write that is undone still counts", units: each(at(free, 2, note), at(free, 3, `{"note":"old"}`)),
			verdicts: []string{"v3", "v4"}, tables: []string{"updated 1: v2+2=v4 by clerk-b"},
		},
		{
			name:     "a row that comes and goes is never stored",
			units:    each(at(free, 2, `{"lines":[{"sku":"B","quantity":1,"unit_price":1}]}`), at(free, 3, `{"lines":[]}`)),
			verdicts: []string{"v3", "v4"}, tables: []string{"updated 1: v2+2=v4 by clerk-b, lines: 0 added, 0 edited, 1 removed"},
		},
		{
			name: "each order has its own chain", units: each(at(free, 2, note), at(other, 2, note), at(other, 3, shipping)),
			verdicts: []string{"v3", "v3", "v4"}, tables: []string{noteAlone, `updated 2: v2+2=v4 by clerk-c "note":"new","shipping":1`},
		},
		{
			name:     "a transaction's read sees the writes before it",
			units:    append(each(at(free, 2, note)), &commit.Unit{Reads: []Read{{Key: keyOf(free), IfMatch: fresh}}, Writes: []Write{at(other, 2, note)}}),
			verdicts: []string{"v3", "version_conflict"}, tables: []string{noteAlone},
		},
		{
			name: "a lease outlasts its holder's write", units: each(withToken(at(leased, 2, note), "right"), at(leased, 3, shipping)),
			verdicts: []string{"v3", "locked"}, tables: []string{`updated 3: v2+1=v3 by clerk-a "note":"new"`},
		},
		{
			name: "merges meet the writes before them", units: each(at(free, 2, note), mergeFrom(currentTag, shipping), mergeFrom(currentTag, `{"note":"mine"}`)),
			verdicts: []string{"v3", "v4", "merge_conflict"}, tables: []string{`updated 1: v2+2=v4 by clerk-b "note":"new","shipping":1`},
		},
		{
			name: "others pass a merge that needs its history", units: each(mergeFrom(stale.Tags[0], note), at(free, 2, shipping)),
			verdicts: []string{"needs history", "v3"}, tables: []string{`updated 1: v2+1=v3 by clerk-b "shipping":1`},
		},
		{
			name: "the entries of its own bulk do not", units: each(mergeFrom(stale.Tags[0], note), at(free, 2, shipping), at(free, 2, note)), ordered: true,
			verdicts: []string{"needs history", "undecided", "undecided"},
		},
		{
			name: "a write after a delete finds nothing", units: each(remove(free), at(free, 2, note)),
			verdicts: []string{"v3", "not_found"}, tables: []string{"deleted 1: v2+1=v3 by clerk-a"},
		},
		{
			name: "a delete waits for the write before it", units: each(at(free, 2, note), removeAt3, at(other, 2, note)),
			verdicts: []string{"v3", "undecided", "undecided"}, tables: []string{noteAlone}, rest: 2,
		},
		{
			name: "a constrained member waits for the write before it", units: each(at(free, 2, note), at(free, 3, reference)),
			verdicts: []string{"v3", "undecided"}, tables: []string{noteAlone}, rest: 1,
		},
		{
			name: "a write waits for a constrained member", units: each(at(free, 2, reference), at(free, 3, note)),
			verdicts: []string{"v3", "undecided"}, tables: []string{`updated 1: v2+1=v3 by clerk-a "reference":"R"`}, rest: 1,
		},
		{
			name: "the owner's triggers see every version", units: each(at(free, 2, note), at(free, 2, shipping)), extended: true,
			verdicts: []string{"v3", "undecided"}, tables: []string{noteAlone}, rest: 1,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := plain
			if c.extended {
				s = extended
			}
			for i, u := range c.units {
				u.Caller = auth.Caller{Actor: fmt.Sprintf("clerk-%c", 'a'+i)}
			}
			got := commit.DecideInTurn(s, c.units, c.ordered, loadOrders(t))
			if !slices.Equal(got.Verdicts, c.verdicts) || !slices.Equal(got.Tables, c.tables) || got.Rest != c.rest {
				t.Errorf("got  %q, %q and %d left,\nwant %q, %q and %d", got.Verdicts, got.Tables, got.Rest, c.verdicts, c.tables, c.rest)
			}
		})
	}
}
