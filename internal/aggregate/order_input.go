package aggregate

import (
	"slices"

	"github.com/bojanz/currency"

	"github.com/orderlock/orderlock/internal/form"
)

func (o *Order) read(in *input) {
	currencyWas := o.Currency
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
			if in.mode != creating || !in.Null() {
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
			o.Lines = readRows(in, MaxLines, in.newLine)
		case "discount":
			in.OptionalInt(&o.Discount, 0, MaxAmount)
		case "shipping":
			in.OptionalInt(&o.Shipping, 0, MaxAmount)
		case "tax_rate_ppm":
			in.OptionalInt(&o.TaxRatePPM, 0, million)
		case "payments":
			in.payments(&o.Payments)
		case "totals", "payment_status":
			in.Skip()
		default:
			in.bookkeeping(name, o.ID)
		}
	}, in.required("currency", "lines")...)
}

func (in *input) newLine() (l Line) {
	in.line(&l, "sku", "quantity", "unit_price")
	mint(&l.ID)
	return l
}

func (in *input) line(l *Line, required ...string) {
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
			in.Skip()
		default:
			in.Unknown()
		}
	}, required...)
}

// payments are imported with a new order. Later they may only be sent back.
func (in *input) payments(dst *[]Payment) {
	var given []Payment
	if !in.Null() {
		given = readRows(in, MaxPayments, in.newPayment)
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
		case "created_by", "created_at":
			in.Skip()
		default:
			in.Unknown()
		}
	}, "kind", "amount")
	mint(&p.ID)
	return p
}
