import assert from "node:assert/strict";
import { test } from "node:test";
import { Orderlock, type Schemas } from "@orderlock/sdk";
import { conflictOf, dropped, failure, newDesk, server } from "./desk.js";

test("a patch sends only what was set", async () => {
  const { order, sent } = await newDesk();
  const cases: [Schemas["OrderPatch"], string][] = [
    [{ note: "call first" }, '{"note":"call first"}'],
    [{ note: undefined }, "{}"],
    [{ shipping: 0 }, '{"shipping":0}'],
    [{ billing_address: { city: "Troy" } }, '{"billing_address":{"city":"Troy"}}'],
    [{ billing_address: null }, '{"billing_address":null}'],
    [{ metadata: { gone: null, set: "1" } }, '{"metadata":{"gone":null,"set":"1"}}'],
  ];
  let saved = order;
  for (const [patch, bytes] of cases) {
    saved = await saved.save(patch);
    assert.equal(sent.at(-1)?.body, bytes);
  }
  assert.deepEqual([saved.value.note, saved.value.billing_address], ["call first", null]);
});

test("NaN is refused, not sent as null", async () => {
  const { order, sent } = await newDesk();
  await assert.rejects(order.save({ shipping: Number("5,00") }), /shipping is NaN/);
  assert.deepEqual(sent, []);
});

test("a stale save is sent once, and then merges", async () => {
  const { order, sent, current } = await newDesk();
  await (await current()).save({ note: "theirs" });
  const patch = { shipping: 500 };
  const conflict = await conflictOf(order.save(patch));
  assert.deepEqual(sent.map((request) => request.ifMatch), [order.value.etag]);
  assert.deepEqual(
    [conflict.code, conflict.modifiedBy, conflict.changes[0]?.path, conflict.current.value.note, conflict.mergeable],
    ["version_conflict", "clerk-b", "/note", "theirs", true],
  );
  patch.shipping = 1;
  const { value } = await conflict.merge();
  assert.deepEqual([value.note, value.shipping], ["theirs", 500]);
});

test("a choice holds only for the version that was shown", async () => {
  const { order, current } = await newDesk();
  await (await current()).save({ note: "second" });
  const first = await conflictOf(order.merge({ note: "mine" }));
  assert.equal(first.code, "merge_conflict");
  await (await current()).save({ note: "third" });
  const second = await conflictOf(first.resolve({ "/note": "yours" }));
  assert.deepEqual(second.conflicts.map(({ theirs, yours }) => [theirs, yours]), [["third", "mine"]]);
  assert.equal((await second.resolve({ "/note": "yours" })).value.note, "mine");
});

test("payments and deletions never merge", async () => {
  const { b, order, current } = await newDesk();
  await b.orders.addLine(order.id, { sku: "B-2", quantity: 1, unit_price: 500 });
  await assert.rejects((await conflictOf(order.addPayment({ kind: "charge", amount: 100 }))).merge(), /cannot be merged/);
  await assert.rejects((await conflictOf(order.delete())).merge(), /cannot be merged/);
  assert.equal((await (await current()).addPayment({ kind: "charge", amount: 100 })).value.totals.balance, 2900);
});

test("customers follow the same cycle", async () => {
  const { a, b, order } = await newDesk();
  const customer = await a.customers.create({ name: "Example Ltd" });
  await b.customers.at(customer.id, customer.etag).save({ name: "Example Inc" });
  const error = await failure(customer.save({ email: "orders@example.com" }));
  assert.equal(order.isConflict(error), false);
  assert.ok(customer.isConflict(error));
  const { value } = await error.merge();
  assert.deepEqual([value.name, value.email], ["Example Inc", "orders@example.com"]);

  const [, leased] = await a.customers.lease(customer.id);
  await leased.delete();
  await assert.rejects(b.customers.get(customer.id), { code: "deleted" });
});

test("a lease admits only its own copy", async () => {
  const { a, order, line, faults, current } = await newDesk();
  faults.push(dropped); // the repeat must get the lease, not be refused by it
  const [lease, leased] = await a.orders.lease(order.id, { ttl_seconds: 60 });
  await assert.rejects((await current()).save({ note: "theirs" }), { code: "locked", message: /clerk-a/ });
  await assert.rejects(order.save({ note: "second tab" }), { code: "locked" });

  await leased.save({ note: "mine" });
  const expiry = lease.held.expires_at;
  await lease.renew({ ttl_seconds: 600 });
  assert.ok(lease.held.expires_at > expiry);
  const adjusted = await a.orders.under(lease.held.token).adjust(order.id, line, 1);

  await lease.release();
  await assert.rejects(adjusted.save({ note: "late" }), { code: "lease_lost" });
  assert.equal((await (await current()).save({ note: "theirs" })).value.version, 4);
});

test("a delegate names its user in any script", async () => {
  const token = (await server.run("keys", "create", "--name", "shop", "--role", "writer", "--delegate")).trim();
  const shop = new Orderlock({ url: server.url, token, onBehalfOf: "clerk-é店" });
  assert.equal((await shop.orders.create({ currency: "USD" })).value.created_by, "clerk-é店");
});

test("choices that a form has kept are previewed and merged, on the version that they were made on", async () => {
  const { a, b, order, current } = await newDesk();
  const theirs = await (await current()).save({ note: "theirs" });
  const base = a.orders.at(order.id, order.etag);
  const resolutions = { "/note": "yours" } as const;
  assert.equal((await base.preview({ note: "mine" }, { choices: { on: theirs.etag, resolutions } })).note, "mine");
  const third = await b.orders.at(order.id, theirs.etag).save({ note: "third" });
  await assert.rejects(base.merge({ note: "mine" }, { choices: { on: theirs.etag, resolutions } }), { code: "version_conflict" });
  assert.equal((await base.merge({ note: "mine" }, { choices: { on: third.etag, resolutions } })).value.note, "mine");
  assert.equal((await a.orders.revision(order.id, 2)).note, "theirs");
});

test("leases and their events are listed", async () => {
  const { a, b, order } = await newDesk();
  const [lease] = await a.orders.lease(order.id);
  const seen: string[] = [];
  for await (const { holder } of b.orders.leases(order.id)) seen.push(holder);
  await lease.release();
  for await (const { action } of b.orders.leaseEvents(order.id, { sort: "desc" })) seen.push(action);
  assert.deepEqual(seen, ["clerk-a", "released", "acquired"]);
});
