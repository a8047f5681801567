package invoicing_test

import (
	"encoding/json"
	"testing"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func ship(c *client, o *response, lineID string, quantity any) *response {
	return write(c, o, "POST", "/shipments", shipment(lineID, quantity))
}

func TestAnOrderShipsInParts(t *testing.T) {
	_, a := start(t)
	o := create(a, confirmed, lines(line(), line(M{"id": lineB, "quantity": json.Number("0.3")})))
	o = ship(a, o, lineA, 4).Want(200).Has("shipment_status", "partial")
	o = ship(a, o, lineB, json.Number("0.1")).Want(200).Has("lines.*.shipped_quantity", []json.Number{"4", "0.1"})
	ship(a, o, lineB, json.Number("0.200001")).Want(409, "rule_violation")
	o = wantExact(t, ship(a, o, lineB, json.Number("0.2")).Want(200)).Has("shipment_status", "full").Has("status", "confirmed")

	first := "/shipments/" + o.Str("shipments.0.id")
	a.Delete(pathOf(o) + first).Want(428)
	o = wantExact(t, write(a, o, "DELETE", first, nil).Want(200)).Has("shipment_status", "partial").Has("lines.0.shipped_quantity", 0)
	write(a, o, "DELETE", first, nil).Want(404, "not_found")
	a.Post(pathOf(o)+"/shipments", shipment(lineA, 1), apitest.Key("no-tag")).Want(428)
	write(a, o, "DELETE", "/lines/"+lineA, nil).Want(200).Has("shipment_status", "full")
}

func TestOnlyAConfirmedOrShippedOrderShips(t *testing.T) {
	_, a := start(t)
	paid := payments(payment("charge", 6000))
	shipped := M{"shipments": []M{shipment(lineA, 1)}}
	completed := create(a, M{"status": "completed"}, paid, shipped)
	for _, o := range []*response{create(a), create(a, M{"status": "cancelled"}), completed} {
		ship(a, o, lineA, 1).Want(409, "rule_violation")
	}
	write(a, completed, "DELETE", "/shipments/"+completed.Str("shipments.0.id"), nil).Want(409, "rule_violation")
	ship(a, create(a, M{"status": "shipped"}), lineA, 1).Want(200)

	a.Post("/orders", order(shipped)).Want(409, "rule_violation")
	a.Post("/orders", order(shipped, M{"status": "cancelled"})).Want(409, "rule_violation")
	a.Post("/orders", order(confirmed, M{"shipments": []M{shipment(lineA, 3), shipment(lineA, 2)}})).Want(409, "rule_violation")
}

func TestPutAndPatchKeepShipments(t *testing.T) {
	_, a := start(t)
	o := ship(a, create(a, confirmed), lineA, 3).Want(200)
	for _, method := range []string{"PUT", "PATCH"} {
		write(a, o, method, "", order()).Want(200).Has("", o.Get(""))
		write(a, o, method, "", o.Body).Want(200).Has("", o.Get(""))
		write(a, o, method, "", order(M{"shipments": []M{}})).Want(422, "invalid")
		write(a, o, method, "", order(M{"shipments": []M{with(shipment(lineA, 2), M{"id": o.Str("shipments.0.id")})}})).Want(422, "invalid")
	}
	write(a, o, "PATCH", "/lines/"+lineA, M{"quantity": 3}).Want(200).Has("shipment_status", "full")
}

func TestAMergeKeepsAShipmentThatItDidNotSee(t *testing.T) {
	_, a := start(t)
	base := create(a, confirmed)
	shipped := ship(a, base, lineA, 3).Want(200)
	a.Post(pathOf(base)+"/merge", M{"base_etag": base.ETag(), "edited": with(base.Object(), M{"note": "x"})}).Want(200).
		Has("note", "x").Has("shipments", shipped.Get("shipments")).Has("lines.0.shipped_quantity", 3)
}

func TestOneTransactionCannotBothShipAndCut(t *testing.T) {
	_, a := start(t)
	o := create(a, confirmed)
	shipping, cutting := entry(o, "POST", "/shipments", shipment(lineA, 3)), entry(o, "PATCH", "/lines/"+lineA, M{"quantity": 2})
	a.Post("/transactions", writes(shipping, cutting)).Want(409, "rule_violation")
	a.Post("/transactions", writes(cutting, shipping)).Want(409, "rule_violation")
	a.Post("/transactions", writes(shipping, shipping)).Want(409, "rule_violation")
	unchanged(a, o)
}
