// The examples of docs/sdks.md.
import assert from "node:assert/strict";
import { test } from "node:test";
import { type Loaded, Orderlock, type Schemas } from "@orderlock/sdk";
import { newDesk, server } from "./desk.js";

function discountTenPercent(client: Orderlock, id: number) {
  return client.orders.update(id, (order) => {
    if (order.status !== "draft") throw new Error("Only a draft gets the discount.");
    return { discount: Math.floor(order.totals.subtotal / 10) };
  });
}

async function saveNote(order: Loaded<"order">, ask: (conflicts: Schemas["Conflict"][]) => Schemas["Resolutions"]) {
  try {
    return await order.save({ note: "leave at door", billing_address: null });
  } catch (error) {
    if (!order.isConflict(error)) throw error;
    if (error.mergeable) return error.merge();
    if (error.conflicts.length > 0) return error.resolve(ask(error.conflicts));
    throw error;
  }
}

async function confirm(url: string, token: string, id: number) {
  const client = new Orderlock({ url, token });
  const [lease, order] = await client.orders.lease(id, { ttl_seconds: 60 });
  try {
    await order.save({ status: "confirmed" });
  } finally {
    await lease.release();
  }
}

function weigh(client: Orderlock, id: number, kilograms: number) {
  return client.orders.update(
    id,
    ({ lines }) => ({ lines: lines.map((line, i) => (i === 0 ? { ...line, quantity: kilograms } : line)) }),
    { allowRefundDue: true },
  );
}

test("the manual's examples work", async () => {
  const { order, current } = await newDesk();
  await (await current()).save({ note: "call first" });
  await saveNote(order, (conflicts) => Object.fromEntries(conflicts.map(({ path }) => [path, "yours"])));
  await confirm(server.url, server.tokens.clerkA, order.id);
  const { value } = await current();
  assert.deepEqual([value.note, value.status], ["leave at door", "confirmed"]);
});

test("the manual's discount follows a quantity that falls", async () => {
  const { a, b, order, line, sent, faults } = await newDesk();
  await b.orders.adjust(order.id, line, 8);
  faults.push(fetch, async (url, init) => {
    await b.orders.adjust(order.id, line, -9);
    return fetch(url, init);
  });
  const { value } = await discountTenPercent(a, order.id);
  assert.deepEqual([value.lines[0]?.quantity, value.discount, value.totals.total], [1, 125, 1125]);
  assert.deepEqual(sent.map(({ body }) => body), [null, '{"discount":1250}', '{"discount":125}']);
});

test("the manual's weighing keeps every other member of a line", async () => {
  const { a } = await newDesk();
  const cheese = { name: "Cheese", quantity: 0.55, unit: "kg", unit_price: 12000, price_per: 10, discount: 60, tax_rate_ppm: 70000, metadata: { lot: "7" } };
  const order = await a.orders.create({
    currency: "EUR",
    lines: [cheese, { sku: "VOUCHER", quantity: 1, unit_price: -100 }],
    payments: [{ kind: "charge", amount: 542 }],
    totals: { total: 542 },
  });
  const { value } = await weigh(a, order.id, 0.3);
  const [first, second] = order.value.lines;
  assert.deepEqual(value.lines, [{ ...first, quantity: 0.3, total: 300 }, second]);
  assert.equal(value.totals.balance, -321);
});
