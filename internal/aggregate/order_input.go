package aggregate

import (
	"slices"

	"github.com/bojanz/currency"

	"github.com/orderlock/orderlock/internal/form"
)

func (o *Order) read(in *input) {
	currencyWas, lines := o.Currency, o.Lines
	for _, a := range []*Address{o.ShippingAddress, o.BillingAddress} {
		if a != nil {
			in.countries = append(in.countries, a.Country)
		}
	}
	var stated []statedTotal
	if in.mode == replacing {
		*o = Order{Identity: o.Identity, Audit: o.Audit, Status: o.Status, Payments: o.Payments}
	}
	in.Object(func(name string) {
		switch name {
		case "reference":
			in.Text(&o.Reference, MaxText)
		case "customer_id":
			o.CustomerID = nil
			if !in.Null() {
				o.CustomerID = new(int64)
				in.Int(o.CustomerID, 1, MaxAmount)
			}
		case "status":
			if in.mode == patching || !in.Null() {
				form.Choice(in.Reader, &o.Status, Statuses...)
			}
		case "currency":
			// Checked only when it changes: a code can be withdrawn while orders hold it.
			if in.RequiredText(&o.Currency, MaxText) && o.Currency != currencyWas && !currency.IsValid(o.Currency) {
				in.Fail("must be an ISO 4217 code in capitals, such as USD")
			}
		case "note":
			in.Text(&o.Note, maxNote)
		case "metadata":
			in.metadata(&o.Metadata)
		case "shipping_address":
			in.address(&o.ShippingAddress)
		case "billing_address":
			in.address(&o.BillingAddress)
		case "lines":
			o.Lines = readRows(in, lines, MaxLines, in.newLine)
		case "discount":
			in.OptionalInt(&o.Discount, 0, MaxAmount)
		case "shipping":
			in.OptionalInt(&o.Shipping, 0, MaxAmount)
		case "tax_rate_ppm":
			in.OptionalInt(&o.TaxRatePPM, 0, million)
		case "payments":
			in.payments(&o.Payments)
		case "totals":
			stated = in.totals(&o.Totals)
		case "payment_status":
			in.Skip()
		default:
			in.bookkeeping(name, o.ID)
		}
	}, in.required("currency", "lines", len(lines))...)

	if len(stated) > 0 && !in.Failed() {
		o.Derive()
		for _, s := range stated {
			in.checkStated("/totals/"+s.name, s.value, *s.computed)
		}
	}
}

// statedTotal is what an importer says that one of the totals comes to.
type statedTotal struct {
	name     string
	value    int64
	computed *int64
}

// totals are checked in a create, so that an importer learns of a difference.
// Later they are those of the edited version, and mean nothing.
func (in *input) totals(t *Totals) (stated []statedTotal) {
	if in.mode != creating {
		in.Skip()
		return nil
	}
	if in.Null() {
		return nil
	}
	members := map[string]*int64{
		"subtotal": &t.Subtotal, "tax": &t.Tax, "total": &t.Total, "credited": &t.Credited, "paid": &t.Paid, "balance": &t.Balance,
	}
	in.Object(func(name string) {
		s := statedTotal{name: name, computed: members[name]}
		if s.computed == nil {
			in.Unknown()
		} else if !in.Null() && in.Int(&s.value, -MaxAmount, MaxAmount) {
			stated = append(stated, s)
		}
	})
	return stated
}

func (in *input) checkStated(pointer string, stated, computed int64) {
	if stated != computed {
		in.FailBelow(pointer, "is %d, but the other members make it %d", stated, computed)
	}
}

func (in *input) newLine() (l Line) {
	in.line(&l, "sku", "quantity", "unit_price")
	return l
}

func (in *input) line(l *Line, required ...string) {
	var total int64
	var totalStated bool
	in.Object(func(name string) {
		switch name {
		case "id":
			in.rowID(&l.ID)
		case "sku":
			in.RequiredText(&l.SKU, MaxText)
		case "name":
			in.Text(&l.Name, MaxText)
		case "quantity":
			in.Int(&l.Quantity, 1, MaxAmount)
		case "unit_price":
			in.Int(&l.UnitPrice, 0, MaxAmount)
		case "total":
			if in.mode != creating {
				in.Skip()
			} else if !in.Null() {
				totalStated = in.Int(&total, -MaxAmount, MaxAmount)
			}
		default:
			in.Unknown()
		}
	}, required...)

	if totalStated && !in.Failed() {
		l.derive()
		in.checkStated("/total", total, l.Total)
	}
}

// payments are imported with a new order. Later they may only be sent back.
func (in *input) payments(dst *[]Payment) {
	var given []Payment
	if !in.Null() {
		given = readRows(in, *dst, MaxPayments, in.newPayment)
	}
	if in.mode == creating {
		*dst = given
		return
	}
	if !slices.EqualFunc(given, *dst, func(a, b Payment) bool {
		a.CreatedBy, a.CreatedAt = b.CreatedBy, b.CreatedAt
		return a == b
	}) {
		in.Fail("cannot be changed here; leave them out, and add one with POST /orders/{id}/payments")
	}
}

func (in *input) newPayment() Payment {
	p := Payment{CreatedBy: in.author.Actor, CreatedAt: in.author.At}
	in.Object(func(name string) {
		switch name {
		case "id":
			in.rowID(&p.ID)
		case "kind":
			form.Choice(in.Reader, &p.Kind, Charge, Refund, Credit)
		case "amount":
			in.Int(&p.Amount, 1, MaxAmount)
		case "method":
			in.Text(&p.Method, MaxText)
		case "reference":
			in.Text(&p.Reference, MaxText)
		case "created_at":
			in.createdAt()
		case "created_by":
			in.Skip()
		default:
			in.Unknown()
		}
	}, "kind", "amount")
	return p
}
