package search_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// order is what the filters look at, as the order's own GET shows it.
type order struct {
	ID                             int64
	ETag, Status, Reference, Email string
	PaymentStatus                  string    `json:"payment_status"`
	CustomerID                     int64     `json:"customer_id"`
	PlacedAt                       time.Time `json:"placed_at"`
	ModifiedAt                     time.Time `json:"modified_at"`
	Metadata                       map[string]string
	Lines                          []line
	customer                       customer
}

type (
	line     struct{ SKU string }
	customer struct{ Name, Email string }
)

func (o *office) readOrders() (all []order) {
	o.t.Helper()
	customers := map[int64]customer{}
	for id := range int64(customerCount) {
		customers[id+1] = decode[customer](o.t, o.fetch(fmt.Sprint("/customers/", id+1)))
	}
	for _, id := range apitest.Scalar[[]int64](o.Env, "SELECT array_agg(id ORDER BY id) FROM orders") {
		each := decode[order](o.t, o.fetch(fmt.Sprint("/orders/", id)))
		each.customer = customers[each.CustomerID]
		all = append(all, each)
	}
	return all
}

// filter is a piece of a query, and the same condition in Go.
type filter struct {
	query string
	keeps func(order) bool
}

// filters each draw a value, mostly one that the given order has.
var filters = []func(r *rand.Rand, like order) filter{
	func(r *rand.Rand, like order) filter {
		list := slices.Compact([]string{like.Status, pick(r, statuses)}[:1+r.IntN(2)])
		return filter{query("status", strings.Join(list, ",")), func(o order) bool { return slices.Contains(list, o.Status) }}
	},
	func(r *rand.Rand, like order) filter {
		other := pick(r, []string{"unpaid", "partial", "paid", "refunded", "overpaid"})
		list := slices.Compact([]string{other, like.PaymentStatus}[:1+r.IntN(2)])
		return filter{query("payment_status", strings.Join(list, ",")), func(o order) bool { return slices.Contains(list, o.PaymentStatus) }}
	},
	func(r *rand.Rand, like order) filter {
		id := cmp.Or(like.CustomerID, 1+r.Int64N(customerCount+1))
		return filter{query("customer_id", fmt.Sprint(id)), func(o order) bool { return o.CustomerID == id }}
	},
	func(_ *rand.Rand, like order) filter {
		reference := cmp.Or(like.Reference, "Acme")
		return filter{query("reference", reference), func(o order) bool { return o.Reference == reference }}
	},
	func(r *rand.Rand, _ order) filter {
		sku := pick(r, skus)
		return filter{query("sku", sku), func(o order) bool { return slices.Contains(o.Lines, line{sku}) }}
	},
	func(r *rand.Rand, _ order) filter {
		key, value := skewed(r, keys), pick(r, values)
		return filter{query("metadata_key", key, "metadata_value", value), func(o order) bool {
			stored, found := o.Metadata[key]
			return found && stored == value
		}}
	},
	func(r *rand.Rand, _ order) filter {
		from := placedAt(r)
		return filter{query("placed_from", spell(r, from)), func(o order) bool { return !o.PlacedAt.Before(from) }}
	},
	func(r *rand.Rand, _ order) filter {
		before := placedAt(r)
		return filter{query("placed_before", spell(r, before)), func(o order) bool { return o.PlacedAt.Before(before) }}
	},
	func(r *rand.Rand, like order) filter {
		from := like.ModifiedAt.Add(time.Duration(r.IntN(2)) * time.Microsecond)
		return filter{query("modified_from", spell(r, from)), func(o order) bool { return !o.ModifiedAt.Before(from) }}
	},
	func(r *rand.Rand, like order) filter {
		text := []rune(cmp.Or(pick(r, like.texts()), pick(r, words)))
		start := strings.TrimSpace(string(text[:1+r.IntN(1+r.IntN(len(text)))]))
		start = pick(r, []string{start, strings.ToUpper(start), strings.ToLower(start)})
		return filter{query("q", start), func(o order) bool {
			return slices.ContainsFunc(o.texts(), func(s string) bool { return strings.HasPrefix(strings.ToLower(s), strings.ToLower(start)) })
		}}
	},
}

// texts returns what q is compared with.
func (o order) texts() []string {
	return []string{o.Reference, o.Email, o.customer.Name, o.customer.Email}
}

// spell writes a time as a date if it is midnight, or else with some offset.
func spell(r *rand.Rand, at time.Time) string {
	if at.Equal(at.Truncate(24*time.Hour)) && r.IntN(2) == 0 {
		return at.Format(time.DateOnly)
	}
	return at.In(time.FixedZone("", pick(r, []int{0, 19800, -28800}))).Format(time.RFC3339Nano)
}

func TestSearchAndExportAgreeWithAPlainFilter(t *testing.T) {
	o, r := open(t), rand.New(rand.NewPCG(1, 2))
	o.populate(r)
	all := o.readOrders()

	searches := [][]int{{}, {}}
	for i := range filters {
		searches = append(searches, []int{i}, []int{i}, []int{i})
		for j := range i {
			searches = append(searches, []int{i, j})
		}
		searches = append(searches, r.Perm(len(filters))[:3+r.IntN(3)])
	}
	found := 0
	for _, search := range searches {
		like, want, conditions := pick(r, all), slices.Clone(all), ""
		for _, i := range search {
			f := filters[i](r, like)
			want, conditions = slices.DeleteFunc(want, func(o order) bool { return !f.keeps(o) }), conditions+"&"+f.query
		}
		o.checkSearch(r, conditions, want)
		found += min(len(want), 1)
	}
	if found < len(searches)/2 {
		t.Errorf("only %d of %d searches should find anything, which shows too little", found, len(searches))
	}
}

// checkSearch lists the orders in each of the four sequences, and exports them in one.
func (o *office) checkSearch(r *rand.Rand, conditions string, want []order) {
	o.t.Helper()
	exported := r.IntN(4)
	for i, sequence := range []string{"order_by=id", "sort=desc", "order_by=placed_at&sort=asc", "order_by=placed_at&sort=desc"} {
		slices.SortFunc(want, func(a, b order) int {
			if strings.Contains(sequence, "placed_at") && !a.PlacedAt.Equal(b.PlacedAt) {
				return a.PlacedAt.Compare(b.PlacedAt)
			}
			return cmp.Compare(a.ID, b.ID)
		})
		if strings.Contains(sequence, "desc") {
			slices.Reverse(want)
		}
		limit := pick(r, []int{1 + len(want)/8, 1 + len(want)/2, max(len(want), 1), 500})
		path := fmt.Sprint("/orders?", sequence, conditions, "&limit=", limit, pick(r, []string{"", "", "&include=full"}))
		if got := o.listIDs(path); !slices.Equal(got, idsOf(want)) {
			o.t.Fatalf("%s lists\n%v, want\n%v", path, got, idsOf(want))
		}
		if i != exported {
			continue
		}
		path = "/orders/export?" + sequence + conditions
		got := records[order](o.t, o.fetch(path))
		if !slices.EqualFunc(got, want, func(a, b order) bool { return a.ID == b.ID && a.ETag == b.ETag && slices.Equal(a.Lines, b.Lines) }) {
			o.t.Fatalf("%s gives\n%v, want these, as their GETs show them:\n%v", path, idsOf(got), idsOf(want))
		}
	}
}

func idsOf(orders []order) (ids []int64) {
	for _, each := range orders {
		ids = append(ids, each.ID)
	}
	return ids
}
