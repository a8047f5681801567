package search_test

import (
	"fmt"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func TestTheFeedStartsAtATimeAndCarriesDocuments(t *testing.T) {
	o := open(t)
	first := o.order()
	second := o.write(first, "PATCH", "", M{"note": "second"}).Want(200)
	o.Exec("UPDATE order_lines SET quantity = 5")
	third := o.clerk.Get(first.Location()).Want(200)
	customer := o.clerk.Post("/customers", M{"name": "Mill"}).Want(201)
	o.write(third, "DELETE", "", nil).Want(204)

	documents := []any{first.Get(""), second.Get(""), third.Get(""), customer.Get(""), nil}
	all := o.clerk.Get("/changes?include=document&since=2000-01-01").Want(200).Has("items.*.document", documents)
	for i := range documents {
		since := "/changes?" + query("since", all.Str(fmt.Sprint("items.", i, ".modified_at")))
		page := o.clerk.Get(since+"&include=document&limit=1").Want(200).Has("items.*.document", documents[i:i+1])
		o.clerk.Get("/changes?include=document&after="+page.Str("next_cursor")).Want(200).Has("items.*.document", documents[i+1:])
	}
	o.clerk.Get("/changes?order_id=1&"+query("since", third.Str("modified_at"))).Want(200).Has("items.*.version", []int{3, 4})
	if _, found := o.clerk.Get("/changes").Want(200).Lookup("items.0.document"); found {
		t.Error("an item has a document that nobody asked for")
	}

	end := o.clerk.Get("/changes?since=2999-01-01").Want(200).Has("items", []any{})
	later := o.order()
	o.clerk.Get("/changes?after="+end.Str("next_cursor")).Want(200).Has("items.*.etag", []string{later.ETag()})
}

// The feed is in the order of commits, and so its times need not rise.
func TestSinceMissesNoChangeThatCommittedBeforeAnOlderOne(t *testing.T) {
	o := open(t)
	var slow []*apitest.Held
	for range 4 {
		slow = append(slow, o.Hold("INSERT INTO orders (currency) VALUES ('EUR')"))
	}
	quick := o.order()
	o.clerk.Get("/changes").Want(200).Has("items.*.etag", []string{quick.ETag()})
	for _, script := range slow {
		script.Commit()
		o.clerk.Get("/changes").Want(200)
	}
	o.clerk.Get("/changes?"+query("since", quick.Str("modified_at"))).Want(200).Has("items.0.etag", quick.ETag())
}
