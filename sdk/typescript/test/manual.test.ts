// The examples of docs/sdks.md.
import assert from "node:assert/strict";
import { test } from "node:test";
import { type Loaded, Orderlock, type Schemas } from "@orderlock/sdk";
import { admin, newDesk, server } from "./desk.js";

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

async function confirmPaid(client: Orderlock) {
  const weekAgo = new Date(Date.now() - 7 * 24 * 3600 * 1000);
  for await (const order of client.orders.listFull({ status: "draft", payment_status: ["paid", "overpaid"], placed_from: weekAgo })) {
    await order.save({ status: "confirmed" });
  }
}

async function saveUnpaid(client: Orderlock, file: WritableStream<Uint8Array>) {
  const csv = await client.orders.exportCsv({ payment_status: ["unpaid"] });
  await csv.pipeTo(file);
}

async function undoLastDiscount(client: Orderlock, order: Loaded<"order">) {
  for await (const { version, action } of client.orders.revisions(order.id, { path: "/discount", sort: "desc" })) {
    if (action === "updated") return order.revert(version);
  }
  return order;
}

async function forget(admin: Orderlock, email: string) {
  for await (const customer of admin.customers.listFull({ email })) await customer.erase();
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

test("the manual's search and export work", async () => {
  const { a, order, current } = await newDesk();
  await order.addPayment({ kind: "charge", amount: 2500 });
  const unpaid = await a.orders.create({ currency: "USD", reference: "PO-UNPAID" });
  await confirmPaid(a);
  assert.deepEqual([(await current()).value.status, (await a.orders.get(unpaid.id)).value.status], ["confirmed", "draft"]);

  const file = new TransformStream<Uint8Array, Uint8Array>();
  const [text] = await Promise.all([new Response(file.readable).text(), saveUnpaid(a, file.writable)]);
  assert.match(text, /PO-UNPAID/);
});

test("the manual's undoing and erasure work", async () => {
  const { a, order, current } = await newDesk();
  const customer = await a.customers.create({ name: "Example Ltd", email: "orders@example.com" });
  const noted = await (await discountTenPercent(a, order.id)).save({ note: "ring twice", customer_id: customer.id });
  const { value } = await undoLastDiscount(a, noted);
  assert.deepEqual([value.discount, value.note], [0, "ring twice"]);

  await forget(admin, customer.value.email);
  assert.deepEqual([(await a.customers.get(customer.id)).value.name, (await current()).value.note], ["erased", ""]);
});
