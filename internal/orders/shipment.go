package orders

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/problem"
)

// Shipment is goods that have left. It shares the order's version, so nobody can
// ship a line while somebody else cuts it.
type Shipment struct {
	aggregate.Row
	Carrier   string
	Tracking  string
	ShippedAt time.Time
	Items     Items
}

// The most items in one shipment, and in all of an order's.
const (
	maxShipmentItems = 1000
	maxOrderItems    = 10_000
)

var shipments = aggregate.Children("shipments", func(o *Order) *[]Shipment { return &o.Shipments },
	aggregate.ListOptions[Shipment]{RowName: "shipment", Limit: 1000, Traits: aggregate.ByRouteOnly | neverFreezes, Check: checkShipment},
	aggregate.Field("carrier", func(s *Shipment) *string { return &s.Carrier }, text),
	aggregate.Field("tracking", func(s *Shipment) *string { return &s.Tracking }, text, personal),
	aggregate.Field("shipped_at", func(s *Shipment) *time.Time { return &s.ShippedAt }, aggregate.Time(), aggregate.Kept),
	aggregate.Field("items", func(s *Shipment) *Items { return &s.Items }, itemsType, required),
)

func checkShipment(in *aggregate.Input, s, old *Shipment) {
	if old != nil {
		return
	}
	if s.ShippedAt.IsZero() {
		s.ShippedAt = in.Now()
	}
	seen := make(map[uuid.UUID]bool, s.Items.len())
	for _, l := range in.Draft().(*Order).Lines {
		seen[l.ID] = false
	}
	for i, item := range s.Items.all() {
		if repeated, exists := seen[item.LineID]; !exists {
			in.FaultBelow(fmt.Sprintf("/items/%d/line_id", i), "must be the id of one of the order's lines")
		} else if repeated {
			in.FaultBelow(fmt.Sprintf("/items/%d/line_id", i), "repeats that of an earlier item")
		}
		seen[item.LineID] = true
	}
}

// Item is how much of one line a shipment holds.
type Item struct {
	LineID   uuid.UUID `json:"line_id"`
	Quantity Quantity  `json:"quantity"`
}

// Items is a list of Item. It is packed into a string, so that it can be compared with ==.
type Items string

const itemBytes = 16 + 8 + 4

func packItems(items []Item) Items {
	packed, _ := binary.Append(nil, binary.BigEndian, items) // fails only on a type without a fixed size
	return Items(packed)
}

func (items Items) len() int { return len(items) / itemBytes }

func (items Items) all() iter.Seq2[int, Item] {
	return func(yield func(int, Item) bool) {
		for i := range items.len() {
			var packed [itemBytes]byte
			copy(packed[:], items[i*itemBytes:])
			quantity := Quantity{int64(binary.BigEndian.Uint64(packed[16:])), int32(binary.BigEndian.Uint32(packed[24:]))}
			if !yield(i, Item{uuid.UUID(packed[:16]), quantity}) {
				return
			}
		}
	}
}

// itemsType is a jsonb column.
var itemsType = aggregate.Type[Items]{
	Read: readItems,
	Append: func(buf []byte, items Items) []byte {
		var list []Item
		for _, item := range items.all() {
			list = append(list, item)
		}
		return aggregate.AppendArray(buf, list, func(buf []byte, item Item) []byte {
			buf = aggregate.AppendID(append(buf, `{"line_id":`...), item.LineID)
			return append(appendQuantity(append(buf, `,"quantity":`...), item.Quantity), '}')
		})
	},
	Scan: func(column []byte) (Items, error) {
		var list []Item
		err := json.Unmarshal(aggregate.JSONBText(column), &list)
		return packItems(list), err
	},
	Decode: func(dec *jsontext.Decoder, dst *Items) error {
		var list []Item
		err := json.UnmarshalDecode(dec, &list)
		*dst = packItems(list)
		return err
	},
	Check: func(in *aggregate.Input, items, _ *Items) {
		if *items == "" {
			in.Fault("must have at least one item")
		}
	},
}

func readItems(in *aggregate.Input, dst *Items) {
	var list []Item
	in.Array(maxShipmentItems, func(int) {
		var item Item
		in.Object(func(name string) {
			var id string
			switch name {
			case "line_id":
				in.Text(&id, aggregate.MaxText)
				item.LineID, _ = uuid.Parse(id) // what is no id names no line, which checkShipment reports
			case "quantity":
				readQuantity(in.Reader, &item.Quantity)
			default:
				in.Unknown()
			}
		}, "line_id", "quantity")
		list = append(list, item)
	})
	*dst = packItems(list)
}

// shipped sums the shipments by line. It is nil if there are none.
func (o *Order) shipped() map[uuid.UUID]Quantity {
	if len(o.Shipments) == 0 {
		return nil
	}
	sums := map[uuid.UUID]Quantity{}
	for _, s := range o.Shipments {
		for _, item := range s.Items.all() {
			sums[item.LineID] = sums[item.LineID].plus(item.Quantity)
		}
	}
	return sums
}

func (o *Order) deriveShipped() {
	shipped, copied := o.shipped(), false
	o.ShipmentStatus = "full"
	for i := range o.Lines {
		sum := shipped[o.Lines[i].ID]
		if o.Lines[i].ShippedQuantity != sum {
			if !copied { // other versions share the list
				o.Lines, copied = slices.Clone(o.Lines), true
			}
			o.Lines[i].ShippedQuantity = sum
		}
		if sum.compare(o.Lines[i].Quantity) < 0 {
			o.ShipmentStatus = "partial"
		}
	}
	if len(shipped) == 0 {
		o.ShipmentStatus = "none"
	}
}

// unshipped returns what is left to ship of each line that has shipped. It is negative
// where more has shipped than there is, and a line that is gone has nothing.
func (o *Order) unshipped() map[uuid.UUID]Quantity {
	left := o.shipped()
	for id, sum := range left {
		left[id] = sum.negated()
	}
	for i := range o.Lines {
		if sum, ok := left[o.Lines[i].ID]; ok {
			left[o.Lines[i].ID] = sum.plus(o.Lines[i].Quantity)
		}
	}
	return left
}

func (o *Order) itemCount() (count int) {
	for _, s := range o.Shipments {
		count += s.Items.len()
	}
	return count
}

// checkShipments is the invariant that spans lines and shipments: no line has shipped more than its quantity.
func (o *Order) checkShipments(old *Order) error {
	switch {
	case len(o.Shipments) == 0:
		return nil
	case o.itemCount() > max(old.itemCount(), maxOrderItems):
		return problem.At("/shipments", "would pass the limit of %d items", maxOrderItems)
	case o.Status == Cancelled && (old.Status != Cancelled || len(old.Shipments) == 0):
		return o.violation("has_shipments", nil, "An order with shipments cannot be cancelled.")
	case o.Status == Draft && (old.Status != Draft || len(old.Shipments) == 0):
		return o.errShipmentStatus()
	}
	now, before := o.unshipped(), old.unshipped()
	for _, s := range o.Shipments {
		for _, item := range s.Items.all() {
			if left := now[item.LineID]; left.Whole < 0 && left.compare(before[item.LineID]) < 0 {
				shipped := o.shipped()[item.LineID]
				quantity := shipped.plus(left)
				members := problem.Members{"line_id": item.LineID, "quantity": quantity, "shipped_quantity": shipped}
				if !quantity.positive() {
					return o.violation("shipped_above_quantity", members, "Line %s has shipped %s, so it cannot be removed.", item.LineID, shipped)
				}
				return o.violation("shipped_above_quantity", members, "Line %s would have shipped %s, with a quantity of %s.", item.LineID, shipped, quantity)
			}
		}
	}
	return nil
}

func (o *Order) errShipmentStatus() error {
	return o.violation("shipment_needs_confirmed", problem.Members{"order_status": o.Status},
		"Shipments need a confirmed or shipped order, and this one is %s.", o.Status)
}
