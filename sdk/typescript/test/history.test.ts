import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, collect, conflictOf, dropped, newDesk } from "./desk.js";

test("revisions show what a value was", async () => {
  const { a, order } = await newDesk();
  await (await (await order.save({ note: "first" })).save({ shipping: 500 })).save({ note: "second" });
  assert.equal((await collect(a.orders.revisions(order.id, { limit: 3 }))).length, 4);
  const revisions = await collect(a.orders.revisions(order.id, { path: "/note", include: "changes", sort: "desc", limit: 1 }));
  assert.deepEqual(revisions.map(({ changes }) => changes), [[{ path: "/note", from: "first", to: "second" }], [{ path: "/note", from: "", to: "first" }]]);
});

test("a revert is previewed, and its conflict resolved", async () => {
  const { order, current } = await newDesk();
  const latest = await (await order.save({ note: "first" })).save({ note: "second" });
  const resolutions = { "/note": "yours" } as const;
  assert.equal((await latest.previewRevert(2, { resolutions })).note, "");
  await assert.rejects((await conflictOf(latest.previewRevert(2))).resolve(resolutions), /cannot be merged/);
  assert.equal((await current()).etag, latest.etag);

  const collision = await conflictOf(latest.revert(2));
  assert.deepEqual([collision.code, collision.conflicts[0]?.path], ["merge_conflict", "/note"]);
  await latest.save({ note: "third" });
  const stale = await conflictOf(collision.resolve(resolutions));
  assert.equal((await stale.resolve(resolutions)).value.note, "");
  await assert.rejects((await current()).revert(1), { rule: "not_revertible" });
});

test("a stale revert merges, and keeps its permission to leave a refund due", async () => {
  const { order, faults } = await newDesk();
  const paid = await (await order.save({ shipping: 500 })).addPayment({ kind: "charge", amount: 3000 });
  await assert.rejects(paid.revert(2), { rule: "negative_balance" });
  await paid.save({ note: "later" });
  const conflict = await conflictOf(paid.revert(2, { allowRefundDue: true }));
  faults.push(dropped);
  const { value } = await conflict.merge();
  assert.deepEqual([value.version, value.note, value.totals.balance], [5, "later", -500]);
});

test("a customer's revision is reverted", async () => {
  const { a } = await newDesk();
  const customer = await (await a.customers.create({ name: "Example Ltd" })).save({ name: "Example Inc" });
  assert.equal((await customer.revert(2)).value.name, "Example Ltd");
  assert.deepEqual((await collect(a.customers.revisions(customer.id, { path: "/name" }))).map(({ version }) => version), [2, 3]);
});

test("erasure needs an admin and the current version", async () => {
  const { order } = await newDesk();
  await assert.rejects((await order.save({ note: "ring twice" })).erase(), { code: "forbidden" });
  await assert.rejects(admin.orders.eraseDeleted(order.id), { code: "precondition_required" });
  const conflict = await conflictOf(admin.orders.at(order.id, order.etag).erase());
  assert.equal((await conflict.current.erase())?.value.note, "");
  await assert.rejects(order.merge({ note: "ring twice" }), { rule: "erased" });
});

test("a deleted order is erased", async () => {
  const { order } = await newDesk();
  await (await order.save({ note: "ring twice" })).delete();
  await admin.orders.eraseDeleted(order.id);
  const { data } = await admin.api.GET("/orders/{id}/revisions/{version}", { params: { path: { id: order.id, version: 2 } } });
  assert.equal(data?.note, "");
});

test("a follower starts at a time, and gets documents", async () => {
  const { a, order } = await newDesk();
  const second = await order.save({ note: "second" });
  await second.delete();
  const documents: unknown[] = [];
  for await (const { items } of a.follow({ since: second.value.modified_at, include: "document", limit: 1 })) {
    if (documents.push(...items.map(({ document }) => document)) === 2) break;
  }
  assert.deepEqual(documents, [second.value, null]);
});
