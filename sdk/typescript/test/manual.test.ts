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
