package commit_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/commit"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/orders"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

type (
	Read  = commit.Read
	Write = commit.Write
)

// The orders that the tests decide on.
const (
	free = iota + 1
	other
	leased
	missing
)

var (
	currentTag = etag.Tag{Version: 2, Nonce: "bbbbbbbbb"}
	fresh      = etag.List{Tags: []etag.Tag{currentTag}}
	stale      = etag.List{Tags: []etag.Tag{{Version: 1, Nonce: "aaaaaaaaa"}}}
)

func keyOf(id int64) aggregate.Key { return aggregate.Key{Kind: orders.Kind, ID: id} }

func patch(id int64, ifMatch etag.List, body string) Write {
	return Write{Key: keyOf(id), Conditions: etag.Conditions{IfMatch: ifMatch}, Edit: aggregate.Patch([]byte(body)), Whole: true}
}

func remove(id int64) Write {
	return Write{Key: keyOf(id), Conditions: etag.Conditions{IfMatch: fresh}}
}

func create(body string) Write { return Write{Key: keyOf(0), Edit: aggregate.Create([]byte(body))} }

func withToken(w Write, token string) Write {
	w.LeaseToken = token
	return w
}

func replace(id int64, body string) Write {
	w := patch(id, fresh, body)
	w.Edit, w.Replaces = aggregate.Replace([]byte(body)), true
	return w
}

func loadOrders(t *testing.T) store.States {
	t.Helper()
	current := store.States{}
	for _, id := range []int64{free, other, leased} {
		body := `{"currency":"USD","note":"old","lines":[{"sku":"A","quantity":1,"unit_price":100}]}`
		value, err := aggregate.Create([]byte(body)).On(orders.Kind.New(), aggregate.Author{})
		if err != nil {
			t.Fatal(err)
		}
		aggregate.MetaOf(value).ID, aggregate.MetaOf(value).Tag = id, currentTag
		current[keyOf(id)] = &store.State{Snapshot: aggregate.NewSnapshot(value)}
	}
	current[keyOf(leased)].Leases = []byte(`[{"mode":"exclusive","holder":"clerk-a","via":"","token":"right"}]`)
	return current
}

// decideOn decides a unit for clerk-a, and checks that the loaded versions are left as they were.
func decideOn(t *testing.T, reads []Read, writes []Write) (*commit.Plan, error) {
	t.Helper()
	current := loadOrders(t)
	// A refusal looks up its details only when it is sent, so this history needs no database.
	s := &store.Store{History: history.New(nil, aggregate.Kinds{orders.Kind}, nil)}
	p, err := commit.Decide(s, &commit.Unit{Caller: auth.Caller{Actor: "clerk-a"}, Reads: reads, Writes: writes, Entries: true}, current)
	for key, st := range current {
		if now := aggregate.NewSnapshot(st.Value).JSON(); !slices.Equal(now, st.JSON()) {
			t.Errorf("deciding changed the loaded %s to %s", key, now)
		}
	}
	return p, err
}

// Most cases have several faults, of which the first in the promised sequence must be named.
func TestDecideRefuses(t *testing.T) {
	const invalid, unlawful, note = `{"note":1,"status":"completed"}`, `{"status":"completed"}`, `{"note":"new"}`
	for _, c := range []struct {
		name   string
		reads  []Read
		writes []Write
		want   problem.Code
		entry  string
	}{
		{"existence before the lease", nil, []Write{withToken(patch(missing, stale, invalid), "wrong")}, problem.NotFound, "write 0"},
		{"the lease before the version", nil, []Write{patch(leased, stale, invalid)}, problem.Locked, "write 0"},
		{"a lost lease before the version", nil, []Write{withToken(patch(free, stale, invalid), "wrong")}, problem.LeaseLost, "write 0"},
		{"a lease excuses no stale version", nil, []Write{withToken(patch(leased, stale, note), "right")}, problem.VersionConflict, "write 0"},
		{"no version before the body", nil, []Write{patch(free, etag.List{}, invalid)}, problem.PreconditionRequired, "write 0"},
		{"a star is no version", nil, []Write{patch(free, etag.List{Any: true}, note)}, problem.PreconditionRequired, "write 0"},
		{"the version before the body", nil, []Write{patch(free, stale, invalid)}, problem.VersionConflict, "write 0"},
		{"a stale no-op", nil, []Write{patch(free, stale, `{}`)}, problem.VersionConflict, "write 0"},
		{"the body before the rules", nil, []Write{patch(free, fresh, invalid)}, problem.Invalid, "write 0"},
		{"the rules", nil, []Write{patch(free, fresh, unlawful)}, problem.RuleViolation, "write 0"},
		{"reads before writes", []Read{{Key: keyOf(other), IfMatch: stale}}, []Write{patch(missing, fresh, note)}, problem.VersionConflict, "read 0"},
		{"a read of nothing", []Read{{Key: keyOf(missing), IfMatch: stale}}, nil, problem.NotFound, "read 0"},
		{"a read's lease before its version", []Read{{Key: keyOf(leased), IfMatch: stale}}, nil, problem.Locked, "read 0"},
		{"a read without a version", []Read{{Key: keyOf(free), IfMatch: fresh}, {Key: keyOf(other)}}, nil, problem.PreconditionRequired, "read 1"},
		{"each write's version", nil, []Write{patch(free, fresh, note), patch(free, stale, note)}, problem.VersionConflict, "write 1"},
		{"a write after a delete", nil, []Write{remove(free), patch(free, fresh, note)}, problem.Deleted, "write 1"},
		{"a PUT over an earlier write", nil, []Write{patch(free, fresh, note), replace(free, `{"currency":"USD","lines":[]}`)}, problem.Invalid, "write 1"},
		{"invariants at the last write", nil, []Write{patch(free, fresh, `{"discount":101}`), patch(free, fresh, note)}, problem.RuleViolation, "write 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := decideOn(t, c.reads, c.writes)
			p := problem.From(err)
			if p == nil || p.Index == nil {
				t.Fatalf("got %v, want %s at %s", err, c.want, c.entry)
			}
			if entry := fmt.Sprint(p.Entry, " ", *p.Index); p.Code != c.want || entry != c.entry {
				t.Errorf("got %s at %s (%v), want %s at %s", p.Code, entry, err, c.want, c.entry)
			}
		})
	}
}

func TestDecidePlans(t *testing.T) {
	set := func(id int64, body string) Write { return patch(id, fresh, body) }
	for _, c := range []struct {
		name   string
		writes []Write
		want   []string
	}{
		{"one write", []Write{set(free, `{"note":"new"}`)}, []string{"updated 1 /note"}},
		{"under a lease", []Write{withToken(set(leased, `{"note":"new"}`), "right")}, []string{"updated 3 /note"}},
		{"a no-op", []Write{set(free, `{"note":"old"}`)}, nil},
		{"a write that is undone", []Write{set(free, `{"note":"new"}`), set(free, `{"note":"old"}`)}, nil},
		{"a no-op beside a change", []Write{set(free, `{}`), set(other, `{"shipping":1}`)}, []string{"updated 2 /shipping"}},
		{
			"writes to one aggregate make one version",
			[]Write{set(free, `{"note":"new"}`), set(other, `{"note":"new"}`), set(free, `{"shipping":1}`)},
			[]string{"updated 2 /note", "updated 1 /note /shipping"},
		},
		{"an invariant is broken and mended", []Write{set(free, `{"discount":101}`), set(free, `{"discount":5}`)}, []string{"updated 1 /discount"}},
		{"a delete after a write", []Write{set(free, `{"note":"new"}`), remove(free)}, []string{"deleted 1"}},
		{"creates stay apart", []Write{create(`{"currency":"USD"}`), create(`{"currency":"EUR"}`)}, []string{"created 0", "created 0"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, err := decideOn(t, nil, c.writes)
			if err != nil {
				t.Fatal(err)
			}
			if got := p.Changes(); !slices.Equal(got, c.want) {
				t.Errorf("the changes are %q, want %q", got, c.want)
			}
			if !p.NoOpsEndAtLoaded() {
				t.Error("a write that changes nothing does not end at the loaded version")
			}
		})
	}
}
