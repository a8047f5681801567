import assert from "node:assert/strict";
import { test } from "node:test";
import { OrderlockError } from "@orderlock/sdk";
import { conflictOf, dropped, failure, newDesk } from "./desk.js";

const allowed = { allowRefundDue: true };

async function refusalOf(call: Promise<unknown>): Promise<OrderlockError> {
  const error = await failure(call);
  assert.ok(error instanceof OrderlockError, String(error));
  return error;
}

test("shipments are decided on one version", async () => {
  const { order, line } = await newDesk();
  const confirmed = await order.save({ status: "confirmed" });
  const parcel = { carrier: "DHL", items: [{ line_id: line, quantity: 1.5 }] };
  const shipped = await confirmed.addShipment(parcel);
  assert.deepEqual([shipped.value.shipment_status, shipped.value.lines[0]?.shipped_quantity], ["partial", 1.5]);
  const id = shipped.value.shipments[0]?.id ?? "";

  await assert.rejects((await conflictOf(confirmed.addShipment(parcel))).merge(), /cannot be merged/);
  await assert.rejects((await conflictOf(confirmed.removeShipment(id))).merge(), /cannot be merged/);
  const { rule, problem } = await refusalOf(shipped.addShipment(parcel));
  assert.deepEqual([rule, problem?.line_id, problem?.quantity, problem?.shipped_quantity], ["shipped_above_quantity", line, 2, 3]);
  assert.equal((await shipped.removeShipment(id)).value.shipment_status, "none");
});

test("a webhook's payment needs no tag, and is recorded once", async () => {
  const { a, order } = await newDesk();
  const charge = { kind: "charge", amount: 3000, reference: "ch-1" } as const;
  const { rule, problem } = await refusalOf(a.orders.addPaymentByReference(order.id, charge));
  assert.deepEqual([rule, problem?.balance, problem?.currency], ["negative_balance", -500, "USD"]);

  const key = crypto.randomUUID();
  for (let delivery = 0; delivery < 2; delivery++) {
    const { value } = await a.orders.addPaymentByReference(order.id, charge, { ...allowed, key });
    assert.deepEqual([value.payment_status, value.payments.length], ["overpaid", 1]);
  }
  assert.equal((await refusalOf(a.orders.addPaymentByReference(order.id, charge, allowed))).code, "duplicate");
});

test("allowRefundDue reaches a create, an added line, an adjustment and a payment", async () => {
  const { a, line } = await newDesk();
  const lines = [{ id: crypto.randomUUID(), sku: line, quantity: 2, unit_price: 1000 }];
  const { id } = await a.orders.create({ currency: "USD", lines, payments: [{ kind: "charge", amount: 2001 }] }, allowed);
  await a.orders.addLine(id, { name: "Voucher", quantity: 1, unit_price: -10 }, allowed);
  const cut = await a.orders.adjust(id, lines[0]?.id ?? "", -0.1, allowed);
  assert.equal((await cut.addPayment({ kind: "charge", amount: 1000 }, allowed)).value.totals.balance, -1111);
});

test("allowRefundDue carries into merge and resolve", async () => {
  const { order, current } = await newDesk();
  const paid = await order.addPayment({ kind: "charge", amount: 2500 });
  await (await current()).save({ note: "theirs" });

  assert.equal((await refusalOf((await conflictOf(paid.save({ discount: 100 }))).merge())).rule, "negative_balance");
  const mergeable = await conflictOf(paid.save({ discount: 100 }, allowed));
  assert.equal((await mergeable.merge()).value.totals.balance, -100);

  const stale = await conflictOf(paid.save({ discount: 200 }, allowed));
  const collision = await conflictOf(stale.merge());
  assert.equal((await collision.resolve({ "/discount": "yours" })).value.totals.balance, -200);
});

test("a preview gives the server's totals, and writes nothing", async () => {
  const { order, current, faults } = await newDesk();
  const { totals } = await order.preview({ prices_include_tax: true, tax_rate_ppm: 200000 });
  assert.deepEqual([totals.total, totals.taxes], [2500, [{ rate_ppm: 200000, net: 2083, tax: 417 }]]);
  assert.deepEqual((await current()).value, order.value);

  await (await current()).save({ discount: 100 });
  await assert.rejects((await conflictOf(order.preview({ discount: 200 }))).resolve({ "/discount": "yours" }), /cannot be merged/);

  faults.push(dropped, dropped, dropped, dropped, dropped);
  await assert.rejects(order.preview({ note: "lost" }), TypeError);
});
