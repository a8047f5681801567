package orders

import (
	"fmt"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"

	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

var nextStatuses = map[Status][]Status{
	Draft:     {Confirmed, Cancelled},
	Confirmed: {Shipped, Cancelled},
	Shipped:   {Completed},
}

func violation(format string, args ...any) error {
	return problem.New(problem.RuleViolation, format, args...)
}

// CheckStep implements aggregate.Rules: the status moves one step, and what is
// frozen stays as it is.
func (o *Order) CheckStep(before aggregate.Aggregate) error {
	old := before.(*Order)
	if next := nextStatuses[old.Status]; o.Status != old.Status && !slices.Contains(next, o.Status) {
		if len(next) == 0 {
			return violation("The status %s is final.", old.Status)
		}
		return violation("The status cannot go from %s to %s, only to %s.", old.Status, o.Status, jsonbody.OneOf(next))
	}
	closed := old.Status != Draft && old.Status != Confirmed
	if !closed && len(old.Payments) == 0 {
		return nil
	}
	for _, change := range aggregate.Diff(old, o) {
		switch {
		case closed && !change.Has(neverFreezes):
			return violation("%s cannot change once the order is %s.", change.Path, old.Status)
		case change.Has(freezesAtPayment):
			return violation("%s cannot change once the order has a payment.", change.Path)
		}
	}
	if old.Status == Cancelled && o.Totals.Credited != old.Totals.Credited {
		return violation("A cancelled order owes nothing, so it cannot be credited.")
	}
	return nil
}

// CheckResult implements aggregate.Rules. A script can leave an order that breaks
// these rules; an edit that makes it no worse must pass, or none could repair it.
func (o *Order) CheckResult(start aggregate.Aggregate) error {
	old := start.(*Order)
	if err := o.checkTotals(old); err != nil {
		return err
	}
	if err := o.checkPaymentsDistinct(old); err != nil {
		return err
	}
	now, was := o.Totals, old.Totals
	switch {
	case o.lacksLines() && (!old.lacksLines() || o.Status != old.Status):
		return violation("A %s order needs at least one line.", o.Status)
	case o.Discount-now.Subtotal > max(old.Discount-was.Subtotal, 0):
		return violation("The discount, %d, would be more than the subtotal, %d.", o.Discount, now.Subtotal)
	case now.Paid < min(was.Paid, 0):
		return violation("Refunds would be %d more than charges.", -now.Paid)
	case o.Status == Cancelled && now.Paid > 0 && (old.Status != Cancelled || now.Paid > was.Paid):
		return violation("A cancelled order owes nothing, so the %d paid must be refunded first.", now.Paid)
	case now.Balance < min(was.Balance, 0):
		return violation("The balance would be %d: the total is %d, with %d credited and %d paid.",
			now.Balance, now.Total, now.Credited, now.Paid)
	case o.Status == Completed && old.Status != Completed && now.Balance != 0:
		return violation("Completing an order needs a zero balance, not %d.", now.Balance)
	}
	return nil
}

func (o *Order) lacksLines() bool {
	return len(o.Lines) == 0 && o.Status != Draft && o.Status != Cancelled
}

// checkTotals refuses the totals that an edit has pushed past, or further past, the limit on amounts.
func (o *Order) checkTotals(old *Order) error {
	var failed []problem.Field
	check := func(name string, now, was int64) {
		if now > max(was, aggregate.MaxInt) {
			failed = append(failed, problem.Field{Path: "/totals/" + name, Message: fmt.Sprintf("would pass the limit of %d minor units", aggregate.MaxInt)})
		}
	}
	check("subtotal", o.Totals.Subtotal, old.Totals.Subtotal)
	check("total", o.Totals.Total, old.Totals.Total)
	check("credited", o.Totals.Credited, old.Totals.Credited)
	check("paid", o.Totals.Paid, old.Totals.Paid)
	if len(failed) > 0 {
		return problem.Fields(failed...)
	}
	return nil
}

func (o *Order) checkPaymentsDistinct(old *Order) error {
	if len(o.Payments) == len(old.Payments) {
		return nil
	}
	seen := make(map[[2]string]bool, len(o.Payments))
	for _, p := range o.Payments {
		key := [2]string{p.Kind, p.Reference}
		if p.Reference != "" && seen[key] {
			return problem.New(problem.Duplicate, "The order already has a %s with the reference %q.", p.Kind, p.Reference)
		}
		seen[key] = true
	}
	return nil
}

// RefuseAdditions implements aggregate.Rules. Whoever confirmed an order saw all of it.
func (o *Order) RefuseAdditions() string {
	if o.Status != Draft {
		return "Only a draft takes additions without If-Match."
	}
	return ""
}

// CheckDelete implements aggregate.Rules.
func (o *Order) CheckDelete() error {
	switch {
	case o.Status != Draft && o.Status != Cancelled:
		return violation("Only a draft or cancelled order can be deleted, and this one is %s.", o.Status)
	case len(o.Payments) > 0:
		return violation("An order with payments cannot be deleted.")
	}
	return nil
}
