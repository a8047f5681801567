package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

// What the dump holds of customer 1 and their orders, and of the other customers and orders.
var (
	firstCustomersData = []string{
		"Shop", "Corner shop", "shop@example.com", "tier", "Goods in", "High Street", "Leeds", "LS1 1AA", `"Bath"`, `"Ely"`, "York", "Accounts",
		"Ring twice", "call first", "after a script", "by a delegate", "in the outbox", "channel", "gift", "a/b~c",
	}
	othersData = []string{"Café", "Closed", "Stall", "Hull", `"HU1"`, "keyed", "by the second key"}
)

// rows returns every row of every table as text.
func (u *upgraded) rows() string {
	return apitest.Scalar[string](u.Env, `SELECT string_agg(query_to_xml(format('SELECT t::text FROM %s t', oid::regclass), false, false, '')::text, '')
		FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`)
}

func wantNone(t *testing.T, where, text string, data []string) {
	t.Helper()
	for _, value := range data {
		if i := strings.Index(text, value); i >= 0 {
			t.Errorf("%.200s still holds %s: ...%s", where, value, text[max(i-200, 0):i+len(value)])
		}
	}
}

func TestErasureReachesRevisionsInTheReleasedFormat(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	admin, before, all := u.Admin(), u.rows(), slices.Concat(firstCustomersData, othersData)
	for _, value := range all {
		if !strings.Contains(before, value) {
			t.Errorf("the tables lack %s even before the erasure", value)
		}
	}
	erase := func(aggregate string) *apitest.Response {
		if current := admin.Get(aggregate); current.Status == 200 {
			return admin.Post(aggregate+"/erasure", nil, apitest.IfMatch(current.ETag()))
		}
		return admin.Post(aggregate+"/erasure", nil).Want(204)
	}
	erase("/customers/1").Want(423, "locked")
	u.releaseLeases()
	erase("/customers/1").Want(200)
	wantNone(t, "a table", u.rows(), firstCustomersData)

	for _, aggregate := range apitest.Scalar[[]string](u.Env, "SELECT array_agg(DISTINCT format('/%ss/%s', kind, id)) FROM revisions") {
		if r := erase(aggregate); r.Status != 204 {
			r.Want(200)
		}
		changes := admin.Get(aggregate + "/revisions?include=changes").Want(200)
		wantNone(t, changes.String(), string(changes.Body), firstCustomersData)
	}
	wantNone(t, "a table", u.rows(), all)
	wantNone(t, "the feed", string(admin.Get("/changes?include=document&limit=500").Want(200).Body), all)
	for _, e := range u.Exchanges {
		answer := u.send(t, e.Request)
		wantNone(t, answer.String(), string(answer.Body), all)
		if totals := e.Answer.Body["totals"]; totals != nil && strings.Contains(e.Request.Path, "/revisions/") {
			u.wantValue(t, e.Request.Path, answer.Want(200).Object(), M{"totals": totals, "etag": e.Answer.Body["etag"], "lines": e.Answer.Body["lines"]})
		}
	}
}

func TestOldRevisionsShowTheirValuesAndCanBeReverted(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	u.releaseLeases()
	u.eachAggregate(t, func(t *testing.T, clerk *apitest.Client, aggregate string) {
		t.Helper()
		list := clerk.Get(aggregate + "/revisions?include=changes").Want(200)
		list.Has("items.*.changes.*.path", list.Get("items.*.paths"))
	})
	u.clerk.Get("/customers/1/revisions?include=changes&path=/name").Want(200).
		Has("items.*.changes", [][]M{{{"path": "/name", "from": "Shop", "to": "Corner shop"}}})
	u.clerk.Post("/customers/1/revisions/2/revert", nil, apitest.IfMatch(u.Aggregates["/customers/1"])).Want(200).
		Has("name", "Shop").Has("addresses.*.city", []string{"Bath", "Leeds", "Ely"})
}

func TestOldOrdersAreFoundAndHaveTheirTotals(t *testing.T) {
	t.Parallel()
	u := upgrade(t)
	all := u.clerk.Get("/orders").Want(200)
	ids := map[string][]int64{}
	for i, status := range apitest.At[[]string](all, "items.*.payment_status") {
		ids[status] = append(ids[status], all.Int(fmt.Sprint("items.", i, ".id")))
	}
	for status, want := range ids {
		u.clerk.Get("/orders?payment_status="+status).Want(200).Has("items.*.id", want)
	}
	all.Has("items.*.totals.balance", apitest.Scalar[[]int64](u.Env, "SELECT array_agg(balance ORDER BY order_id) FROM order_totals"))
	u.clerk.Get("/orders?sku=E-5&q=IMP").Want(200).Has("items.*.reference", []string{"imported"})
	u.clerk.Get("/orders?metadata_key=gift&metadata_value=yes&q=corner").Want(200).Has("items.*.id", []int{1})
	u.clerk.Get("/changes?since=2000-01-01&limit=1").Want(200).Has("items.0.kind", "customer").Has("items.0.version", 1)
}
