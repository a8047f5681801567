package orders

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
)

// CSV has a row for each line, and one for an order without lines. It is made for spreadsheets.
var CSV = Format{"text/csv; charset=utf-8", "orders.csv", `"the export broke off here`, beginCSV}

// The names of the cells that orderCells and lineCells give.
var (
	orderColumns = strings.Fields(`order_id version reference status payment_status shipment_status placed_at customer_id email note
		currency prices_include_tax subtotal discount shipping tax rounding total credited paid balance`)
	lineColumns = strings.Fields(`line_id sku name quantity shipped_quantity unit unit_price price_per line_discount tax_rate_ppm line_total`)
)

func beginCSV(w io.Writer) (func(*Order) error, error) {
	// Without a byte order mark, Excel misreads accents.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return nil, err
	}
	// The rows gather in a buffer of their own, so that w gets only whole orders.
	var rows bytes.Buffer
	out := csv.NewWriter(&rows)
	send := func() error {
		out.Flush()
		_, err := rows.WriteTo(w)
		return err
	}
	// A buffer takes every row, so only send can fail.
	_ = out.Write(slices.Concat(orderColumns, lineColumns))
	var row []string
	return func(o *Order) error {
		row = o.orderCells(row[:0])
		if len(o.Lines) == 0 {
			_ = out.Write(append(row, make([]string, len(lineColumns))...))
		}
		for i := range o.Lines {
			row = o.lineCells(row[:len(orderColumns)], &o.Lines[i])
			_ = out.Write(row)
		}
		return send()
	}, send()
}

func (o *Order) orderCells(row []string) []string {
	customer, t := "", &o.Totals
	if o.CustomerID.Valid {
		customer = intCell(o.CustomerID.Value)
	}
	row = append(row, intCell(o.ID), intCell(o.Tag.Version), textCell(o.Reference), string(o.Status), o.PaymentStatus, o.ShipmentStatus,
		o.PlacedAt.Format(time.RFC3339Nano), customer, textCell(o.Email), textCell(o.Note), textCell(o.Currency), strconv.FormatBool(o.PricesIncludeTax))
	for _, amount := range [...]int64{t.Subtotal, o.Discount, o.Shipping, t.Tax, o.Rounding, t.Total, t.Credited, t.Paid, t.Balance} {
		row = append(row, o.amountCell(amount))
	}
	return row
}

func (o *Order) lineCells(row []string, l *Line) []string {
	rate := o.TaxRatePPM
	if l.TaxRatePPM.Valid {
		rate = l.TaxRatePPM.Value
	}
	return append(row, l.ID.String(), textCell(l.SKU), textCell(l.Name), l.Quantity.String(), l.ShippedQuantity.String(), textCell(l.Unit),
		o.amountCell(l.UnitPrice), intCell(l.PricePer), o.amountCell(l.Discount), intCell(rate), o.amountCell(l.Total))
}

func intCell(n int64) string { return strconv.FormatInt(n, 10) }

// amountCell writes minor units as major ones.
func (o *Order) amountCell(amount int64) string {
	digits, _ := currency.GetDigits(o.Currency) // none for a code that a script has made up
	return apd.New(amount, -int32(digits)).Text('f')
}

// textCell keeps a spreadsheet from taking text for a formula, by the apostrophe that marks text there.
func textCell(text string) string {
	if start := strings.TrimLeft(text, " \n"); start != "" && strings.IndexByte("=+-@\t\r", start[0]) >= 0 {
		return "'" + text
	}
	return text
}
