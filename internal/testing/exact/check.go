package exact

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
)

// derived has the members of an order's JSON that the server computes.
type derived struct {
	Totals         Totals `json:"totals"`
	PaymentStatus  string `json:"payment_status"`
	ShipmentStatus string `json:"shipment_status"`
	Lines          []struct {
		Total           *big.Int    `json:"total"`
		ShippedQuantity json.Number `json:"shipped_quantity"`
	} `json:"lines"`
}

// Check reports each derived member of an order's JSON that does not follow from its other members.
func Check(document []byte) error {
	var o Order
	if err := json.Unmarshal(document, &o); err != nil {
		return err
	}
	return o.Check(document)
}

// Check reports each derived member of an order's JSON that does not follow from o.
func (o Order) Check(document []byte) error {
	var shown derived
	if err := json.Unmarshal(document, &shown); err != nil {
		return err
	}
	if len(shown.Lines) != len(o.Lines) {
		return fmt.Errorf("there are %d lines, want %d", len(shown.Lines), len(o.Lines))
	}
	totals := o.Totals()
	err := errors.Join(
		compare("totals", shown.Totals, totals),
		compare("payment_status", shown.PaymentStatus, o.paymentStatus(totals)),
		compare("shipment_status", shown.ShipmentStatus, o.shipmentStatus()))
	for i, l := range o.Lines {
		err = errors.Join(err,
			compare(fmt.Sprintf("line %d's total", i), shown.Lines[i].Total, l.Total()),
			compare(fmt.Sprintf("line %d's shipped_quantity", i), rational(shown.Lines[i].ShippedQuantity), o.shipped(l)))
	}
	return err
}

func compare(name string, got, want any) error {
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		return fmt.Errorf("%s is %s, want %s", name, g, w)
	}
	return nil
}

func (o Order) paymentStatus(t Totals) string {
	switch {
	case t.Balance.Sign() < 0:
		return "overpaid"
	case o.sumOf("charge").Sign() > 0 && t.Paid.Sign() == 0:
		return "refunded"
	case t.Balance.Sign() == 0 && len(o.Lines) > 0 && o.Status != "cancelled":
		return "paid"
	case t.Paid.Sign() > 0:
		return "partial"
	default:
		return "unpaid"
	}
}

func (o Order) shipmentStatus() string {
	if len(o.Shipments) == 0 {
		return "none"
	}
	for _, l := range o.Lines {
		if o.shipped(l).Cmp(rational(l.Quantity)) < 0 {
			return "partial"
		}
	}
	return "full"
}

func (o Order) shipped(l Line) *big.Rat {
	sum := new(big.Rat)
	for _, s := range o.Shipments {
		for _, item := range s.Items {
			if item.LineID == l.ID {
				sum.Add(sum, rational(item.Quantity))
			}
		}
	}
	return sum
}
