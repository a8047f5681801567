import assert from "node:assert/strict";
import { test } from "node:test";
import { type Fault, newDesk, refused, undelivered } from "./desk.js";

const unknown = { name: "UnknownOutcomeError" };

test("a lease does not rule out an attempt that is still on its way", async () => {
  const { b, order, faults, current } = await newDesk();
  const [lease] = await b.orders.lease(order.id);
  const held: Parameters<Fault>[] = [];
  faults.push((...request) => {
    held.push(request);
    return undelivered(...request);
  });
  await assert.rejects(order.save({ note: "late" }), unknown);
  await lease.release();
  for (const request of held) await fetch(...request);
  assert.equal((await current()).value.note, "late");
});

test("a refusal that may pass leaves a lost attempt unknown", async () => {
  const { a, order, line, faults } = await newDesk();
  const statuses = { locked: 423, busy: 423, lease_lost: 409, rule_violation: 409, duplicate: 409, not_found: 404, invalid: 422, unauthenticated: 401, a_future_code: 409, "": 429 };
  for (const [code, status] of Object.entries(statuses)) {
    faults.splice(0, Infinity, undelivered, ...Array<Fault>(4).fill(refused(status, code)));
    await assert.rejects(a.orders.adjust(order.id, line, 1), unknown, code);
  }
});

test("a merge conflict and a missing customer leave a lost attempt unknown", async () => {
  const { order, faults, current } = await newDesk();
  faults.push(undelivered);
  await assert.rejects(order.save({ customer_id: 999 }), unknown);
  await (await current()).save({ note: "theirs" });
  faults.push(undelivered);
  await assert.rejects(order.merge({ note: "mine" }), unknown);
});

test("a refusal that cannot pass settles a lost attempt", async () => {
  const { order, faults, current } = await newDesk();
  faults.push(undelivered);
  await assert.rejects(order.save({ currency: "dollars" }), { code: "invalid" });
  const theirs = await (await current()).save({ note: "theirs" });
  faults.push(undelivered);
  await assert.rejects(order.save({ note: "mine" }), { name: "ConflictError" });
  await theirs.delete();
  faults.push(undelivered);
  await assert.rejects(order.save({ note: "mine" }), { code: "deleted" });
});

test("a server error is an unknown outcome only for a write", async () => {
  const { a, order, faults } = await newDesk();
  for (const [status, code] of [[500, "internal"], [524], [408]] as const) {
    faults.push(refused(status, code), refused(status, code));
    await assert.rejects(order.save({ note: "x" }), unknown);
    await assert.rejects(a.orders.get(order.id, { key: "k" }), { status });
  }
});

test("in a browser, busy may answer a resend that fetch made unseen", async (t) => {
  const { a, order, line, faults } = await newDesk();
  Reflect.set(globalThis, "location", {});
  t.after(() => Reflect.deleteProperty(globalThis, "location"));
  faults.push(async (url, init) => {
    await fetch(url, init);
    return refused(423, "busy")(url, init);
  });
  assert.equal((await a.orders.adjust(order.id, line, 1)).value.lines[0]?.quantity, 3);
});
