package orders

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

var nextStatuses = map[Status][]Status{
	Draft:     {Confirmed, Cancelled},
	Confirmed: {Shipped, Cancelled},
	Shipped:   {Completed},
}

// allowRefundDue lets a write leave a negative balance, so that money which has moved can be recorded.
const allowRefundDue = "allow_refund_due"

// Waivers implements aggregate.Rules.
func (*Order) Waivers() []string { return []string{allowRefundDue} }

// violation returns the refusal for one of the order's rules. Its amounts are in the order's currency.
func (o *Order) violation(rule string, members problem.Members, format string, args ...any) error {
	p := problem.Violation(rule, members, format, args...)
	p.Members["currency"] = o.Currency
	return p
}

// CheckStep implements aggregate.Rules: the status moves one step, and what is
// frozen stays as it is.
func (o *Order) CheckStep(before aggregate.Aggregate) error {
	old := before.(*Order)
	if next := nextStatuses[old.Status]; o.Status != old.Status && !slices.Contains(next, o.Status) {
		members := problem.Members{"order_status": old.Status, "requested_status": o.Status}
		if len(next) == 0 {
			return old.violation("status_step", members, "The status %s is final.", old.Status)
		}
		return old.violation("status_step", members, "The status cannot go from %s to %s, only to %s.", old.Status, o.Status, jsonbody.OneOf(next))
	}
	if len(o.Shipments) != len(old.Shipments) && old.Status != Confirmed && old.Status != Shipped {
		return old.errShipmentStatus()
	}
	if old.Status != Draft && old.Status != Confirmed {
		for _, change := range aggregate.Diff(old, o) {
			if !change.Has(neverFreezes) {
				return old.violation("frozen", problem.Members{"member": change.Path, "order_status": old.Status},
					"%s cannot change once the order is %s.", change.Path, old.Status)
			}
		}
	}
	if frozen := aggregate.ChangedField(old, o, freezesAtPayment); frozen != nil && len(old.Payments) > 0 {
		return old.violation("frozen_by_payment", problem.Members{"member": "/" + frozen.Name}, "/%s cannot change once the order has a payment.", frozen.Name)
	}
	if old.Status == Cancelled && o.Totals.Credited != old.Totals.Credited {
		return old.violation("credit_on_cancelled", nil, "A cancelled order owes nothing, so it cannot be credited.")
	}
	return nil
}

// CheckResult implements aggregate.Rules. A script can leave an order that breaks
// these rules; an edit that makes it no worse must pass, or none could repair it.
func (o *Order) CheckResult(start aggregate.Aggregate, waived []string) error {
	old := start.(*Order)
	if o.lacksLines() && (!old.lacksLines() || o.Status != old.Status) && len(o.Shipments) == 0 {
		return o.violation("needs_line", problem.Members{"order_status": o.Status}, "A %s order needs at least one line.", o.Status)
	}
	return cmp.Or(o.checkTotals(old), o.checkPaymentsDistinct(old), o.checkShipments(old), o.checkDiscounts(old),
		o.checkBalance(old, slices.Contains(waived, allowRefundDue)))
}

func (o *Order) lacksLines() bool {
	return len(o.Lines) == 0 && o.Status != Draft && o.Status != Cancelled
}

// checkTotals refuses the totals that an edit has pushed past, or further past, the limit on amounts.
func (o *Order) checkTotals(old *Order) error {
	var failed []problem.Field
	check := func(name string, now, was int64) {
		if max(now, -now) > max(was, -was, aggregate.MaxInt) {
			failed = append(failed, problem.Field{Path: "/totals/" + name, Message: fmt.Sprintf("would pass the limit of %d minor units", aggregate.MaxInt)})
		}
	}
	now, was := o.Totals, old.Totals
	check("subtotal", now.gross, was.gross)
	check("total", now.Total, was.Total)
	check("credited", now.Credited, was.Credited)
	check("paid", now.Paid, was.Paid)
	if len(failed) == 0 {
		check("balance", now.Balance, was.Balance)
		check("taxes", now.largestTaxed(), was.largestTaxed())
	}
	if len(failed) > 0 {
		return problem.Fields(failed...)
	}
	return nil
}

func (t Totals) largestTaxed() int64 {
	largest := max(t.Tax, -t.Tax)
	for _, each := range t.Taxes {
		largest = max(largest, each.Net, -each.Net, each.Tax, -each.Tax)
	}
	return largest
}

func (o *Order) checkDiscounts(old *Order) error {
	excess := func(discount, worth int64) int64 { return max(discount-max(worth, 0), 0) }
	var before map[uuid.UUID]int64
	for i := range o.Lines {
		l := &o.Lines[i]
		if excess(l.Discount, l.worth()) == 0 {
			continue
		}
		if before == nil {
			before = map[uuid.UUID]int64{}
			for _, was := range old.Lines {
				before[was.ID] = excess(was.Discount, was.worth())
			}
		}
		if excess(l.Discount, l.worth()) > before[l.ID] {
			return o.violation("line_discount_above_worth", problem.Members{"line_id": l.ID, "discount": l.Discount, "worth": l.worth()},
				"The discount at /lines/%d/discount, %d, would be more than the line is worth, %d.", i, l.Discount, l.worth())
		}
	}
	if excess(o.Discount, o.Totals.Subtotal) > excess(old.Discount, old.Totals.Subtotal) {
		return o.violation("discount_above_subtotal", problem.Members{"discount": o.Discount, "subtotal": o.Totals.Subtotal},
			"The discount, %d, would be more than the subtotal, %d.", o.Discount, o.Totals.Subtotal)
	}
	return nil
}

func (o *Order) checkBalance(old *Order, refundMayBeDue bool) error {
	const hint = " To record that a refund is due, send allow_refund_due=true."
	switch now, was := o.Totals, old.Totals; {
	case now.Paid < min(was.Paid, now.Total, 0): // a negative total is paid out as a refund
		return o.violation("refund_above_paid", problem.Members{"paid": was.Paid}, "Refunds would be %d more than charges.", -now.Paid)
	case o.Status == Cancelled && now.Paid > 0 && (old.Status != Cancelled || now.Paid > was.Paid) && !refundMayBeDue:
		return o.violation("refund_before_cancelling", problem.Members{"paid": now.Paid},
			"A cancelled order owes nothing, so the %d paid must be refunded first."+hint, now.Paid)
	case now.Balance < min(was.Balance, 0) && !refundMayBeDue:
		return o.violation("negative_balance", problem.Members{"balance": now.Balance, "total": now.Total, "credited": now.Credited, "paid": now.Paid},
			"The balance would be %d: the total is %d, with %d credited and %d paid."+hint, now.Balance, now.Total, now.Credited, now.Paid)
	case o.Status == Completed && old.Status != Completed && (now.Balance > 0 || now.Balance < 0 && old.ID != 0): // an import may be overpaid
		return o.violation("balance_before_completing", problem.Members{"balance": now.Balance}, "Completing an order needs a zero balance, not %d.", now.Balance)
	}
	return nil
}

func (o *Order) checkPaymentsDistinct(old *Order) error {
	if len(o.Payments) == len(old.Payments) {
		return nil
	}
	seen := make(map[[2]string]bool, len(o.Payments))
	for i, p := range o.Payments {
		key := [2]string{p.Kind, aggregate.Tidy(p.Reference)}
		if i >= len(old.Payments) && p.Reference != "" && seen[key] {
			return problem.New(problem.Duplicate, "The order already has a %s with the reference %q.", p.Kind, p.Reference)
		}
		seen[key] = true
	}
	return nil
}

// RefuseAddition implements aggregate.Rules. Whoever confirmed an order saw all its lines.
// A payment is a decision made on a balance, unless a reference shows that the money has moved.
func (o *Order) RefuseAddition(list string, result func() aggregate.Aggregate) string {
	if list == "lines" {
		if o.Status != Draft {
			return "Only a draft takes additions without If-Match."
		}
		return ""
	}
	if next, valid := result().(*Order); valid && next.Payments[len(next.Payments)-1].Reference == "" {
		return "Only a payment with a reference may leave out If-Match."
	}
	return ""
}

// CheckDelete implements aggregate.Rules.
func (o *Order) CheckDelete() error {
	switch {
	case o.Status != Draft && o.Status != Cancelled:
		return o.violation("not_deletable", problem.Members{"order_status": o.Status},
			"Only a draft or cancelled order can be deleted, and this one is %s.", o.Status)
	case len(o.Payments) > 0:
		return o.violation("has_payments", nil, "An order with payments cannot be deleted.")
	case len(o.Shipments) > 0:
		return o.violation("has_shipments", nil, "An order with shipments cannot be deleted.")
	}
	return nil
}
