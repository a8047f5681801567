package orders

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/problem"
)

// Decisions implements aggregate.MergeRules. Whoever confirmed an order had not seen
// the new price, and whoever set the price did not know that it was confirmed.
func (*Order) Decisions(c aggregate.Change) (decisions []aggregate.Decision) {
	link := func(name string, decides, restsOn bool, reason string) {
		if decides || restsOn {
			decisions = append(decisions, aggregate.Decision{Name: name, Decides: decides, Reason: reason})
		}
	}
	goods := c.Member == "lines" && !c.Has(neverFreezes) || c.Member == "shipping_address" || c.Member == "billing_address"
	inLine := c.Member == "lines" && c.Field != ""

	link("status", c.Member == "status", c.Has(money) || goods || c.Member == "currency",
		"one side changed the status, and the other the money, lines or addresses")
	link("currency", c.Member == "currency", c.Has(money),
		"one side changed the currency, and the other an amount")
	link("tax", c.Member == "shipping_address", c.Has(taxRate),
		"one side changed the shipping address, and the other the tax rate")
	link("gross", c.Member == "prices_include_tax", c.Has(inCurrency) && c.Member != "currency" || c.Member == "lines" && c.Path == c.Row && c.To != nil,
		"one side changed whether prices include tax, and the other an amount")
	link("unit "+c.Row, inLine && c.Field == "unit", inLine && (c.Field == "quantity" || c.Field == "unit_price" || c.Field == "price_per"),
		"one side changed this line's unit, and the other its quantity or price")
	link("price "+c.Row, inLine && c.Field == "price_per", inLine && c.Field == "unit_price",
		"one side changed how many units this line's price is for, and the other that price")
	link("destination", c.Member == "shipments", c.Member == "shipping_address",
		"one side shipped, and the other changed the shipping address")
	const shippedReason = "one side shipped this line, and the other changed its product or unit"
	link("shipped "+c.Row, false, inLine && (c.Field == "sku" || c.Field == "unit"), shippedReason)
	for _, item := range shippedItems(c) {
		link("shipped /lines/"+item.LineID.String(), true, false, shippedReason)
	}
	link(c.Row, inLine && c.Field == "sku", inLine,
		"one side made this line another product, and the other edited it")
	return decisions
}

// shippedItems returns the items of the shipment that a change adds, if it adds one.
func shippedItems(c aggregate.Change) []Item {
	var added struct {
		Items []Item `json:"items"`
	}
	if c.Member == "shipments" && c.Field == "" && c.To != nil {
		_ = json.Unmarshal(c.To, &added) // the server has just written it
	}
	return added.Items
}

// basis is what an order's amounts are written in.
func (o *Order) basis() string {
	if o.PricesIncludeTax {
		return o.Currency + " with tax"
	}
	return o.Currency
}

// Caveat implements aggregate.MergeRules. It warns of what Reconcile may do.
func (*Order) Caveat(c aggregate.Change, theirs, yours aggregate.Aggregate) string {
	their, your := theirs.(*Order), yours.(*Order)
	theirLine, yourLine := their.lineAt(c.Row), your.lineAt(c.Row)
	// A line that only one side has brings its price with it.
	onBothSides := theirLine != nil && yourLine != nil
	if their.basis() == your.basis() || !c.Has(inCurrency) && (c.Row == "" || onBothSides) {
		if onBothSides {
			if members := measure(theirLine, yourLine); slices.Contains(members, c.Field) {
				return "the side that you choose keeps the line's " + strings.Join(members, ", ") + " together"
			}
		}
		return ""
	}
	return fmt.Sprintf("theirs is in %s and yours in %s, so the side that you choose keeps its currency and all its amounts,"+
		" and lines that only the other side priced are dropped", their.basis(), your.basis())
}

// lineAt returns the line with this path, or nil.
func (o *Order) lineAt(path string) *Line {
	id, _ := uuid.Parse(strings.TrimPrefix(path, "/lines/")) // what is no id matches no line
	if i := slices.IndexFunc(o.Lines, func(l Line) bool { return l.ID == id }); i >= 0 {
		return &o.Lines[i]
	}
	return nil
}

// measure returns the members that mean something else on two sides of a line, and so cannot be mixed.
func measure(theirs, yours *Line) []string {
	switch {
	case theirs.Unit != yours.Unit:
		return []string{"quantity", "unit", "unit_price", "price_per"}
	case theirs.PricePer != yours.PricePer:
		return []string{"unit_price", "price_per"}
	}
	return nil
}

// keepMeasures gives each line whose measure was in conflict the whole measure of the chosen side.
func keepMeasures(sides aggregate.Sides) (aggregate.Aggregate, error) {
	theirs, yours := sides.Theirs.(*Order), sides.Yours.(*Order)
	from := map[string]aggregate.Aggregate{}
	for _, chosenPath := range slices.Sorted(maps.Keys(sides.Chosen)) {
		row, side := path.Dir(chosenPath), sides.Chosen[chosenPath]
		theirLine, yourLine := theirs.lineAt(row), yours.lineAt(row)
		if theirLine == nil || yourLine == nil {
			continue
		}
		members := measure(theirLine, yourLine)
		if !slices.Contains(members, path.Base(chosenPath)) {
			continue
		}
		for _, member := range members {
			if earlier := from[row+"/"+member]; earlier != nil && earlier != side {
				return nil, problem.At("/resolutions", "would mix two measures of %s; choose one side for its %s", row, strings.Join(members, ", "))
			}
			from[row+"/"+member] = side
		}
	}
	merged := sides.Merged
	if len(from) == 0 {
		return merged, nil
	}
	for _, side := range []aggregate.Aggregate{theirs, yours} {
		merged = aggregate.Carry(merged, side, merged, func(c aggregate.Change) bool { return from[c.Path] == side })
	}
	return merged, nil
}

// Reconcile implements aggregate.MergeRules. An amount means nothing without its
// basis, so if the sides differ in that, the order takes one side's basis and
// only amounts that were written in it. The side is the one that all the choices agree with.
func (*Order) Reconcile(sides aggregate.Sides) (aggregate.Aggregate, error) {
	measured, err := keepMeasures(sides)
	if err != nil {
		return nil, err
	}
	merged, theirs, yours := measured.(*Order), sides.Theirs.(*Order), sides.Yours.(*Order)
	if theirs.basis() == yours.basis() {
		if theirs.basis() == sides.Base.(*Order).basis() {
			return merged, nil
		}
		// A line that they removed comes back from the base, whose amounts are in the old currency.
		restored := rowPaths(aggregate.Diff(theirs, merged), func(c aggregate.Change) bool { return c.From == nil })
		return aggregate.Carry(merged, yours, merged, func(c aggregate.Change) bool { return c.Has(inCurrency) && restored[c.Row] }), nil
	}
	first, second := theirs, yours
	if merged.basis() != theirs.basis() {
		first, second = yours, theirs
	}
	for _, side := range []*Order{first, second} {
		// A line that the side lacks has no price in its currency, and is left out.
		result := aggregate.Carry(merged, side, merged, func(c aggregate.Change) bool {
			return c.Has(inCurrency) || c.Member == "lines" && c.Path == c.Row && c.To == nil
		})
		if !overrules(aggregate.Diff(merged, result), side, sides.Chosen) {
			return result, nil
		}
	}
	return nil, problem.At("/resolutions", "would mix amounts in %s and in %s; choose one side for the currency and for all amounts",
		first.basis(), second.basis())
}

// rowPaths returns the paths of the whole rows among the changes that match.
func rowPaths(changes []aggregate.Change, match func(aggregate.Change) bool) map[string]bool {
	paths := map[string]bool{}
	for _, c := range changes {
		if c.Path == c.Row && match(c) {
			paths[c.Path] = true
		}
	}
	return paths
}

// overrules reports whether changes in favour of side undo a choice of the other side.
func overrules(changes []aggregate.Change, side aggregate.Aggregate, chosen map[string]aggregate.Aggregate) bool {
	against, rowsAgainst := map[string]bool{}, map[string]bool{}
	for path, choice := range chosen {
		if choice != side {
			steps := strings.SplitN(path, "/", 4)
			against[path], rowsAgainst[strings.Join(steps[:min(3, len(steps))], "/")] = true, true
		}
	}
	return slices.ContainsFunc(changes, func(c aggregate.Change) bool {
		return against[c.Path] || against[c.Row] || rowsAgainst[c.Path]
	})
}
