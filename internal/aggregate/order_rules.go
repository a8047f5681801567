package aggregate

import (
	"slices"

	"github.com/orderlock/orderlock/internal/form"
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

// CheckStep implements Aggregate: the status moves one step, and what is
// frozen stays as it is.
func (o *Order) CheckStep(before Aggregate) error {
	old := before.(*Order)
	// Here too, so that a long transaction stops at the write that passes a limit.
	if err := o.checkSize(old); err != nil {
		return err
	}
	if next := nextStatuses[old.Status]; o.Status != old.Status && !slices.Contains(next, o.Status) {
		if len(next) == 0 {
			return violation("The status %s is final.", old.Status)
		}
		return violation("The status cannot go from %s to %s, only to %s.", old.Status, o.Status, form.OneOf(next))
	}
	closed := old.Status != Draft && old.Status != Confirmed
	if !closed && len(old.Payments) == 0 {
		return nil
	}
	for _, change := range Diff(old, o) {
		switch change.Member {
		case "status", "note", "metadata", "reference", "payments":
		case "currency", "customer_id":
			if !closed {
				return violation("%s cannot change once the order has a payment.", change.Path)
			}
			fallthrough
		default:
			if closed {
				return violation("%s cannot change once the order is %s.", change.Path, old.Status)
			}
		}
	}
	if old.Status == Cancelled && o.Totals.Credited != old.Totals.Credited {
		return violation("A cancelled order owes nothing, so it cannot be credited.")
	}
	return nil
}

// CheckResult implements Aggregate. A script can leave an order that breaks
// these rules; an edit that makes it no worse must pass, or none could repair it.
func (o *Order) CheckResult(start Aggregate) error {
	old := start.(*Order)
	if err := o.checkSize(old); err != nil {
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

func (o *Order) checkSize(old *Order) error {
	var l limits
	l.check("/lines", "lines", int64(len(o.Lines)), int64(len(old.Lines)), MaxLines)
	l.check("/payments", "payments", int64(len(o.Payments)), int64(len(old.Payments)), MaxPayments)
	l.check("/metadata", "keys", int64(len(o.Metadata)), int64(len(old.Metadata)), MaxMetadata)
	l.check("/totals/subtotal", "minor units", o.Totals.Subtotal, old.Totals.Subtotal, MaxAmount)
	l.check("/totals/total", "minor units", o.Totals.Total, old.Totals.Total, MaxAmount)
	l.check("/totals/credited", "minor units", o.Totals.Credited, old.Totals.Credited, MaxAmount)
	l.check("/totals/paid", "minor units", o.Totals.Paid, old.Totals.Paid, MaxAmount)
	return l.err()
}

func (o *Order) checkPaymentsDistinct(old *Order) error {
	for i := len(old.Payments); i < len(o.Payments); i++ {
		added := o.Payments[i]
		for _, p := range o.Payments[:i] {
			if p.ID == added.ID {
				return problem.New(problem.Duplicate, "The order already has a payment with the id %s.", p.ID)
			}
			if p.Reference != "" && p.Reference == added.Reference && p.Kind == added.Kind {
				return problem.New(problem.Duplicate, "The order already has a %s with the reference %q.", p.Kind, p.Reference)
			}
		}
	}
	return nil
}

// CheckDelete implements Aggregate.
func (o *Order) CheckDelete() error {
	switch {
	case o.Status != Draft && o.Status != Cancelled:
		return violation("Only a draft or cancelled order can be deleted, and this one is %s.", o.Status)
	case len(o.Payments) > 0:
		return violation("An order with payments cannot be deleted.")
	}
	return nil
}
