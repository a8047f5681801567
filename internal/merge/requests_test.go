package merge_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/merge"
	"github.com/orderlock/orderlock/internal/orders"
)

// The properties in this file start from bodies as people send them: with rows
// that lack their ids, twin SKUs, addresses and changes of currency.

type object = map[string]any

// story is a base, and the edits that two clerks make of it.
type story struct {
	base, theirs, yours aggregate.Aggregate
	// resend makes your edit anew, as a repeated request does.
	resend func() aggregate.Aggregate
}

func apply(t *rapid.T, edit aggregate.Edit, on aggregate.Aggregate, actor string) aggregate.Aggregate {
	result, err := edit.On(on, aggregate.Author{Actor: actor})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func encode(t *rapid.T, body object) []byte {
	text, err := json.Marshal(body)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func drawStory(t *rapid.T) story {
	kind := rapid.SampledFrom([]*aggregate.Kind{orders.Kind, orders.Kind, customers.Kind}).Draw(t, "kind")
	body := object{"name": "Shop", "addresses": drawRows(t, kind, nil)}
	if kind == orders.Kind {
		body = object{"currency": "USD", "shipping": 9, "lines": drawRows(t, kind, nil)}
	}
	base := apply(t, aggregate.Create(encode(t, body)), kind.New(), "clerk-a")
	*aggregate.MetaOf(base) = aggregate.Meta{ID: 1, Tag: etag.Tag{Version: 1, Nonce: "a"}}

	theirs, yours := aggregate.Patch(encode(t, drawPatch(t, base))), aggregate.Patch(encode(t, drawPatch(t, base)))
	resend := func() aggregate.Aggregate { return apply(t, yours, base, "clerk-a") }
	return story{base, apply(t, theirs, base, "clerk-b"), resend(), resend}
}

func drawPatch(t *rapid.T, base aggregate.Aggregate) object {
	list, rows := rowsOf(t, base)
	patch := object{}
	if rapid.IntRange(0, 3).Draw(t, "rows") > 0 {
		patch[list] = drawRows(t, base.Kind(), rows)
	}
	if base.Kind() == orders.Kind {
		for _, member := range rapid.SliceOfN(rapid.SampledFrom([]string{"currency", "shipping", "discount", "note", "billing_address"}), 0, 2).Draw(t, "members") {
			patch[member] = rapid.SampledFrom(map[string][]any{
				"currency": {"JPY", "EUR"}, "shipping": {1, 2}, "discount": {1, 2}, "note": {"a", "b"},
				"billing_address": {object{"city": "Leeds"}, object{"city": "York"}},
			}[member]).Draw(t, member)
		}
	}
	return patch
}

// drawRows edits a list of rows, and leaves out some of their ids.
func drawRows(t *rapid.T, kind *aggregate.Kind, old []object) []object {
	value := func(label string) int { return rapid.IntRange(1, 3).Draw(t, label) }
	var rows []object
	for _, row := range old {
		if rapid.Bool().Draw(t, "without its id") {
			delete(row, "id")
		}
		switch edit := rapid.IntRange(0, 6).Draw(t, "edit"); {
		case edit == 0:
			continue
		case edit < 4 && kind == customers.Kind:
			row["city"] = fmt.Sprint(value("city"))
		case edit == 1:
			row["name"] = fmt.Sprint(value("name"))
		case edit < 4:
			row[[]string{"quantity", "unit_price"}[edit-2]] = value("number")
		}
		rows = append(rows, row)
	}
	for range rapid.IntRange(0, 2).Draw(t, "additions") {
		row := object{"city": fmt.Sprint(value("city"))}
		if kind == orders.Kind {
			row = object{"sku": fmt.Sprint(value("sku")), "quantity": value("quantity"), "unit_price": value("price")}
		}
		rows = slices.Insert(rows, rapid.IntRange(0, len(rows)).Draw(t, "place"), row)
	}
	return rows
}

func rowsOf(t *rapid.T, a aggregate.Aggregate) (list string, rows []object) {
	var lists struct {
		Lines     []object `json:"lines"`
		Addresses []object `json:"addresses"`
	}
	if err := json.Unmarshal(aggregate.NewSnapshot(a).JSON(), &lists); err != nil {
		t.Fatal(err)
	}
	if a.Kind() == orders.Kind {
		return "lines", lists.Lines
	}
	return "addresses", lists.Addresses
}

func choose(conflicts []merge.Conflict, side func() merge.Side) map[string]merge.Side {
	choices := map[string]merge.Side{}
	for _, c := range conflicts {
		choices[c.Path] = side()
	}
	return choices
}

// countSKUs counts an order's lines by SKU.
func countSKUs(a aggregate.Aggregate) map[string]int {
	counts := map[string]int{}
	for _, l := range a.(*orders.Order).Lines {
		counts[l.SKU]++
	}
	return counts
}

// Unless a person chooses to keep both, a merge holds no more lines of a product
// than one of its sides does, and no row that neither side has.
func TestNoRowIsDoubled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawStory(t)
		open := merge.ThreeWay(s.base, s.theirs, s.yours, nil)
		merged := merge.ThreeWay(s.base, s.theirs, s.yours, choose(open.Conflicts, func() merge.Side { return merge.Theirs })).Merged

		_, rows := rowsOf(t, merged)
		_, theirs := rowsOf(t, s.theirs)
		_, yours := rowsOf(t, s.yours)
		ids := map[any]bool{}
		for _, row := range rows {
			hasID := func(other object) bool { return other["id"] == row["id"] }
			if ids[row["id"]] || !slices.ContainsFunc(theirs, hasID) && !slices.ContainsFunc(yours, hasID) {
				t.Fatalf("the row %v is there twice, or is from neither side", row)
			}
			ids[row["id"]] = true
		}
		if merged.Kind() != orders.Kind || len(open.Conflicts) > 0 {
			return
		}
		for sku, count := range countSKUs(merged) {
			if count > max(countSKUs(s.theirs)[sku], countSKUs(s.yours)[sku]) {
				t.Fatalf("%d lines have the SKU %s", count, sku)
			}
		}
	})
}

func TestEveryConflictCanBeResolvedEitherWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawStory(t)
		conflicts := merge.ThreeWay(s.base, s.theirs, s.yours, nil).Conflicts
		for _, side := range []merge.Side{merge.Yours, merge.Theirs} {
			choices := choose(conflicts, func() merge.Side { return side })
			settled := merge.ThreeWay(s.base, s.theirs, s.resend(), choices)
			if len(settled.Conflicts) > 0 || len(settled.Resolved) != len(choices) || settled.Contradiction != nil {
				t.Fatalf("%v left %+v, %v", choices, settled.Conflicts, settled.Contradiction)
			}
		}
	})
}

func TestARepeatedMergeChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawStory(t)
		first := merge.ThreeWay(s.base, s.theirs, s.yours, nil)
		if len(first.Conflicts) > 0 {
			return
		}
		again := merge.ThreeWay(s.base, first.Merged, s.resend(), nil)
		if changes := aggregate.Diff(first.Merged, again.Merged); len(changes) > 0 || len(again.Conflicts) > 0 {
			t.Fatalf("the repeat changes %+v, and has the conflicts %+v", changes, again.Conflicts)
		}
	})
}

// amountsOf lists an order's amounts, each with its place and its currency.
func amountsOf(a aggregate.Aggregate) []string {
	o := a.(*orders.Order)
	amounts := []string{fmt.Sprint("shipping ", o.Shipping, o.Currency), fmt.Sprint("discount ", o.Discount, o.Currency)}
	for _, l := range o.Lines {
		amounts = append(amounts, fmt.Sprint(l.ID, " ", l.UnitPrice, o.Currency))
	}
	return amounts
}

func TestNoAmountChangesItsCurrency(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawStory(t)
		if s.base.Kind() != orders.Kind {
			return
		}
		choices := choose(merge.ThreeWay(s.base, s.theirs, s.yours, nil).Conflicts, func() merge.Side {
			return rapid.SampledFrom([]merge.Side{merge.Yours, merge.Theirs}).Draw(t, "side")
		})
		settled := merge.ThreeWay(s.base, s.theirs, s.yours, choices)
		if settled.Contradiction != nil {
			return
		}
		written := slices.Concat(amountsOf(s.base), amountsOf(s.theirs), amountsOf(s.yours))
		for _, amount := range amountsOf(settled.Merged) {
			if !slices.Contains(written, amount) {
				t.Fatalf("with %v, nobody wrote %s", choices, amount)
			}
		}
	})
}

func TestRowsSentBackWithoutIDsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stored := drawStory(t).theirs
		list, rows := rowsOf(t, stored)
		for _, row := range rows {
			if rapid.Bool().Draw(t, "without its id") {
				delete(row, "id")
			}
		}
		if changes := aggregate.Diff(stored, apply(t, aggregate.Patch(encode(t, object{list: rows})), stored, "clerk-a")); len(changes) > 0 {
			t.Fatalf("%v changes %+v", rows, changes)
		}
	})
}
