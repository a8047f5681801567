package orders

import (
	"fmt"
	"slices"
	"strings"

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
	link(c.Row, inLine && c.Field == "sku", inLine,
		"one side made this line another product, and the other edited it")
	return decisions
}

// Caveat implements aggregate.MergeRules. It warns of what Reconcile may do.
func (*Order) Caveat(c aggregate.Change, theirs, yours aggregate.Aggregate) string {
	their, your := theirs.(*Order), yours.(*Order)
	// A line that only one side has brings its price with it.
	has := func(o *Order) bool {
		return slices.ContainsFunc(o.Lines, func(l Line) bool { return strings.HasSuffix(c.Row, l.ID.String()) })
	}
	if their.Currency == your.Currency || !c.Has(inCurrency) && (c.Row == "" || has(their) && has(your)) {
		return ""
	}
	return fmt.Sprintf("theirs is in %s and yours in %s, so the side that you choose keeps its currency and all its amounts,"+
		" and lines that only the other side priced are dropped", their.Currency, your.Currency)
}

// Reconcile implements aggregate.MergeRules. An amount means nothing without its
// currency, so if the sides differ in that, the order takes one side's currency and
// only amounts that were written in it. The side is the one that all the choices agree with.
func (*Order) Reconcile(sides aggregate.Sides) (aggregate.Aggregate, error) {
	merged, theirs, yours := sides.Merged.(*Order), sides.Theirs.(*Order), sides.Yours.(*Order)
	if theirs.Currency == yours.Currency {
		if theirs.Currency == sides.Base.(*Order).Currency {
			return merged, nil
		}
		// A line that they removed comes back from the base, whose amounts are in the old currency.
		restored := rowPaths(aggregate.Diff(theirs, merged), func(c aggregate.Change) bool { return c.From == nil })
		return aggregate.Carry(merged, yours, merged, func(c aggregate.Change) bool { return c.Has(inCurrency) && restored[c.Row] }), nil
	}
	first, second := theirs, yours
	if merged.Currency != theirs.Currency {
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
		first.Currency, second.Currency)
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
