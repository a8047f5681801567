import assert from "node:assert/strict";
import { test } from "node:test";
import { draft, held, inTransaction, line, newCrowd, versions } from "./crowd.js";
import { cutShort, dropped, type Fault, halved, refused } from "./desk.js";

const failIfHung = { timeout: 30_000 };
const unknown = { name: "UnknownOutcomeError" };

const losses: Record<string, Fault> = {
  "is dropped": dropped,
  "is cut short": cutShort,
  "is halved": halved,
  "lacks a result": async (url, init) => Response.json({ results: ((await (await fetch(url, init)).json()) as { results: unknown[] }).results.slice(1) }),
  "is a 503": refused(503, "unavailable"),
  "is a 500": async (url, init) => fetch(url, init).then(() => refused(500, "internal")(url, init)),
};
for (const [name, fault] of Object.entries(losses)) {
  test(`if the answer to a bulk ${name}, each call is resent alone and applied once`, async () => {
    const { orders, sent, faults, add } = await newCrowd();
    faults.push(fault);
    const saved = await Promise.all(orders.map((order) => add(order)));
    assert.deepEqual(saved.map(({ id }) => id), orders.map(({ id }) => id));
    assert.deepEqual(await versions(orders), [2, 2, 2]);
    assert.equal(sent.length, 4);
  });
}

test("a lost bulk leaves each write unknown under its own key", async () => {
  const { client, orders: [first, second], entries, faults, add } = await newCrowd({ attempts: 1 });
  faults.push(dropped);
  const outcomes = await Promise.allSettled([add(first), add(second), client.orders.get(first.id)]);
  const errors = outcomes.map((outcome) => (outcome as { reason: Error & { key?: string } }).reason);
  assert.deepEqual(errors.map(({ name }) => name), ["UnknownOutcomeError", "UnknownOutcomeError", "TypeError"]);
  assert.deepEqual(errors.map(({ key }) => key), entries.map((entry) => entry.idempotency_key));
});

test("a call that gets the whole bulk refused fails alone, and leaves the others in no doubt", async () => {
  const { orders: [first, second, third] } = await newCrowd({ attempts: 1 });
  await Promise.all([
    assert.rejects(first.save({ note: "half of a pair: \ud83d" }), { name: "OrderlockError" }),
    assert.rejects(second.save({ status: "completed" }), { code: "rule_violation" }),
    third.save({ note: "fine" }),
  ]);
});

test("a server without the route gets lone calls, and is not asked each time", async () => {
  const { orders, sent, faults, add } = await newCrowd({ attempts: 1 });
  faults.push(refused(404, "not_found"));
  await Promise.all(orders.map((order) => add(order)));
  await Promise.all(orders.map((order) => add(order)));
  assert.deepEqual(sent.filter((request) => request.startsWith("bulk")), ["bulk of 3"]);
  assert.deepEqual(await versions(orders), [3, 3, 3]);
});

test("a locked order waits alone, and holds up neither its bulk nor later calls", failIfHung, async (t) => {
  const { orders: [locked, second, third], sent, add } = await newCrowd({ attempts: 1 });
  const commit = await inTransaction(t, `PERFORM FROM orders WHERE id = ${locked.id} FOR UPDATE`);
  const waiting = add(locked);
  await Promise.all([add(second), add(third)]);
  assert.deepEqual(sent, ["bulk of 3", `POST /orders/${locked.id}/lines/${line}/adjustments`]);
  await Promise.all([add(second), add(third)]);
  await commit();
  assert.equal((await waiting).value.version, 2);
});

test("lone calls that hang do not hold up later ones", failIfHung, async () => {
  const { orders: [first, second], faults, add } = await newCrowd();
  const hanging = [];
  for (let i = 0; i < 4; i++) {
    const { fault, arrived, release } = held("unsent");
    faults.push(fault);
    hanging.push({ release, call: add(first) });
    await arrived;
  }
  assert.equal((await add(second)).value.version, 2);
  for (const { release } of hanging) release();
  await Promise.all(hanging.map(({ call }) => call));
});

for (const when of ["unsent", "answered"] as const) {
  test(`the calls of a bulk that hangs ${when} go alone as well, and apply once`, failIfHung, async () => {
    const { client, orders, faults, add } = await newCrowd({ attempts: 1 });
    const { fault, arrived, release } = held(when);
    faults.push(fault);
    // The copy in the bulk might yet be applied, so this refusal has to wait for it.
    const refusal = assert.rejects(client.orders.create({ ...draft, status: "completed" }), { code: "rule_violation" });
    await Promise.all([...orders.map((order) => add(order)), assert.rejects(client.orders.get(1e9), { status: 404 })]);
    assert.equal((await arrived).signal?.aborted, false);
    release();
    await refusal;
    assert.deepEqual(await versions(orders), [2, 2, 2]);
  });
}

test("calls gather while two requests are on their way, and one that is aborted there is never sent", failIfHung, async () => {
  const { orders, sent, faults, add } = await newCrowd();
  const [first, second, third] = orders;
  const calls: Promise<unknown>[] = [];
  const { fault, release } = held("unsent");
  faults.push(fault, fault);
  // No timer can fire between microtasks, so the two requests keep their slots.
  const settle = async () => {
    for (let turn = 0; turn < 100; turn++) await Promise.resolve();
  };
  const stop = new AbortController();
  for (const call of [() => add(first), () => add(first), () => add(second), () => assert.rejects(add(third, stop.signal), /^enough$/), () => add(second)]) {
    calls.push(call());
    await settle();
  }
  stop.abort("enough");
  release();
  await Promise.all(calls);
  assert.deepEqual(sent.slice(2), ["bulk of 2"]);
  assert.deepEqual(await versions(orders), [3, 3, 1]);
});

test("a call that is aborted in flight is unknown, and the others go on", failIfHung, async () => {
  const { orders, faults, add } = await newCrowd();
  const { fault, arrived, release } = held("unsent");
  faults.push(fault);
  const stop = new AbortController();
  const [aborted, other] = [add(orders[0], stop.signal), add(orders[1])];
  await arrived;
  stop.abort("enough");
  await assert.rejects(aborted, { ...unknown, cause: "enough" });
  release();
  await other;
  assert.deepEqual(await versions(orders), [2, 2, 1]);
});

test("each call in a bulk times out, and the bulk is aborted with the last", failIfHung, async () => {
  const { orders, faults, add } = await newCrowd({ attempts: 1, timeoutMs: 1000 });
  const { fault, arrived } = held("unsent");
  faults.push(fault);
  await Promise.all(orders.map((order) => assert.rejects(add(order), (error: Error) => (error.cause as Error).name === "TimeoutError")));
  assert.equal((await arrived).signal?.aborted, true);
});

test("in a browser, a busy entry may answer a bulk that fetch resent unseen", async (t) => {
  const { orders: [first, second], faults } = await newCrowd();
  Reflect.set(globalThis, "location", {});
  t.after(() => Reflect.deleteProperty(globalThis, "location"));
  const busy = { status: 423, retry_after: 1, body: { code: "busy" } };
  faults.push(() => Promise.resolve(Response.json({ results: [busy, busy] })));
  await Promise.all([first.save({ note: "fine" }), assert.rejects(second.save({ status: "completed" }), unknown)]);
});
