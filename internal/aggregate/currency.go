package aggregate

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/problem"
)

// Sides are the versions that went into a merge, and what a person chose.
type Sides struct {
	Base, Theirs, Yours Aggregate
	// Chosen holds, for each path that was in conflict, Theirs or Yours.
	Chosen map[string]Aggregate
}

// Reconcile makes the result of a merge consistent where one member gives others
// their meaning. An amount means nothing without its currency, so if the sides
// differ in that, the order takes one side's currency and only amounts that were
// written in it. The side is the one that all the choices agree with.
func Reconcile(merged Aggregate, sides Sides) (Aggregate, error) {
	o, ok := merged.(*Order)
	if !ok {
		return merged, nil
	}
	first, second := sides.Theirs.(*Order), sides.Yours.(*Order)
	if first.Currency == second.Currency {
		if first.Currency != sides.Base.(*Order).Currency {
			o.repriceRestoredLines(first, second)
		}
		return merged, nil
	}
	if o.Currency != first.Currency {
		first, second = second, first
	}
	for _, side := range []*Order{first, second} {
		if result := o.inCurrencyOf(side); !overrules(Diff(o, result), side, sides.Chosen) {
			return result, nil
		}
	}
	return nil, problem.At("/resolutions", "would mix amounts in %s and in %s; choose one side for the currency and for all amounts",
		first.Currency, second.Currency)
}

// repriceRestoredLines is for two sides that changed to the same currency. A line
// that they removed comes back from the base, whose price is in the old one.
func (o *Order) repriceRestoredLines(theirs, yours *Order) {
	kept, written := rowIndex[Line]{rows: theirs.Lines}, rowIndex[Line]{rows: yours.Lines}
	for i, l := range o.Lines {
		if _, ok := kept.find(l.ID, i); !ok {
			j, _ := written.find(l.ID, i)
			o.Lines[i].UnitPrice = yours.Lines[j].UnitPrice
		}
	}
	o.Derive()
}

// inCurrencyOf returns the order with the currency and the amounts of side. A
// line that side lacks has no price in that currency, and is left out.
func (o *Order) inCurrencyOf(side *Order) *Order {
	result := o.Clone().(*Order)
	result.Currency, result.Discount, result.Shipping = side.Currency, side.Discount, side.Shipping
	prices := make(map[uuid.UUID]int64, len(side.Lines))
	for _, l := range side.Lines {
		prices[l.ID] = l.UnitPrice
	}
	result.Lines = slices.DeleteFunc(result.Lines, func(l Line) bool {
		_, priced := prices[l.ID]
		return !priced
	})
	for i, l := range result.Lines {
		result.Lines[i].UnitPrice = prices[l.ID]
	}
	result.Derive()
	return result
}

// overrules reports whether changes in favour of side undo a choice of the other side.
func overrules(changes []Change, side Aggregate, chosen map[string]Aggregate) bool {
	against, rowsAgainst := map[string]bool{}, map[string]bool{}
	for path, choice := range chosen {
		if choice != side {
			against[path], rowsAgainst[path[:strings.LastIndexByte(path, '/')]] = true, true
		}
	}
	return slices.ContainsFunc(changes, func(c Change) bool {
		return against[c.Path] || against[c.Row] || rowsAgainst[c.Path]
	})
}
