import assert from "node:assert/strict";
import { test } from "node:test";
import { type Edit, type Order, Orderlock, UnknownOutcomeError } from "@orderlock/sdk";
import { conflictOf, dropped, failure, type Fault, newDesk, server, undelivered } from "./desk.js";

const raiseShipping = (order: Order) => ({ shipping: order.shipping + 1 });

/** Is `raiseShipping`, but `rival` raises it first in each of the first few runs. */
function overtaken(rival: Orderlock, runs: number): Edit<"order"> {
  return async (order) => {
    if (runs-- > 0) await rival.orders.update(order.id, raiseShipping);
    return raiseShipping(order);
  };
}

test("an update starts over from the version in the conflict", async () => {
  const { a, b, order, sent } = await newDesk();
  assert.equal((await a.orders.update(order.id, overtaken(b, 2))).value.shipping, 3);
  assert.deepEqual(sent.map(({ body }) => body), [null, '{"shipping":1}', '{"shipping":2}', '{"shipping":3}']);
});

test("concurrent updates all count", async () => {
  const { b, order, current } = await newDesk();
  const writer = async () => {
    for (let i = 0; i < 5; i++) await b.orders.update(order.id, raiseShipping);
  };
  await Promise.all(Array.from({ length: 32 }, writer));
  assert.equal((await current()).value.shipping, 160);
});

test("an update gives up with a conflict that cannot be merged", async () => {
  const { b, order } = await newDesk();
  const client = new Orderlock({ url: server.url, token: server.tokens.clerkA, updateAttempts: 3 });
  const conflict = await conflictOf(client.orders.update(order.id, overtaken(b, 4)));
  assert.deepEqual([conflict.current.value.shipping, conflict.mergeable], [3, false]);
  await assert.rejects(conflict.merge(), /cannot be merged/);
});

test("an update ends with its function's error, even if that is a conflict", async () => {
  const { a, order, sent, current } = await newDesk();
  await (await current()).save({ note: "theirs" });
  const own = await conflictOf(order.save({ note: "stale" }));
  sent.length = 0;
  assert.equal(await failure(a.orders.update(order.id, () => Promise.reject(own))), own);
  await assert.rejects(a.orders.update(order.id, (() => undefined) as never), /must return a patch/);
  assert.deepEqual(sent.map(({ body }) => body), [null, null]);
});

test("an update ends with its signal", async () => {
  const { a, order, current } = await newDesk();
  const stop = new AbortController();
  const edit = (value: Order) => {
    stop.abort();
    return raiseShipping(value);
  };
  await assert.rejects(a.orders.update(order.id, edit, { signal: stop.signal }), { name: "AbortError" });
  assert.equal((await current()).value.shipping, 0);
});

test("an update whose answer is lost is applied once, though others write after it", async () => {
  const { a, b, order, faults, current } = await newDesk();
  faults.push(fetch, dropped, async (url, init) => {
    await b.orders.update(order.id, raiseShipping);
    return fetch(url, init);
  });
  assert.equal((await a.orders.update(order.id, raiseShipping)).value.shipping, 1);
  assert.equal((await current()).value.shipping, 2);
});

test("an update of unknown outcome is settled by its key", async () => {
  for (const loss of [dropped, undelivered]) {
    const { a, order, faults, current } = await newDesk();
    faults.push(fetch, ...Array<Fault>(5).fill(loss));
    const error = await failure(a.orders.update(order.id, raiseShipping));
    assert.ok(error instanceof UnknownOutcomeError);
    const repeat = a.orders.update(order.id, raiseShipping, { key: error.key });
    await (loss === dropped ? assert.rejects(repeat, { name: "AlreadyAppliedError" }) : repeat);
    assert.equal((await current()).value.shipping, 1);
  }
});

test("a customer is updated under a lease", async () => {
  const { a, b } = await newDesk();
  const { id } = await a.customers.create({ name: "Example" });
  const [lease, leased] = await a.customers.lease(id, { mode: "exclusive" });
  const addSuffix: Edit<"customer"> = async ({ name, version }) => {
    if (version === 1) await leased.save({ name: "Sample" });
    return { name: `${name} Ltd` };
  };
  await assert.rejects(b.customers.update(id, addSuffix), { code: "locked" });
  assert.equal((await a.customers.under(lease.held.token).update(id, addSuffix)).value.name, "Sample Ltd");
  await lease.release();
  await assert.rejects(a.customers.under(lease.held.token).update(id, addSuffix), { code: "lease_lost" });
});
