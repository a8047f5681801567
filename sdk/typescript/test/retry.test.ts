import assert from "node:assert/strict";
import { test } from "node:test";
import { UnknownOutcomeError } from "@orderlock/sdk";
import { cutShort, dropped, failure, type Fault, halved, newDesk, refused } from "./desk.js";

const passing: Record<string, Fault[]> = {
  "a dropped response": [dropped],
  "a body cut short": [cutShort],
  "half of a body": [halved],
  "a 503": [refused(503, "unavailable")],
  "a gateway's 502": [refused(502)],
  "a serialization failure": [refused(412, "serialization_failure")],
  "busy after a lost attempt": [dropped, refused(423, "busy")],
};
for (const [name, planned] of Object.entries(passing)) {
  test(`${name} is resent unchanged and applied once`, async () => {
    const { a, order, line, sent, faults, current } = await newDesk();
    faults.push(...planned);
    const saved = await a.orders.adjust(order.id, line, 1);
    assert.equal(saved.value.lines[0]?.quantity, 3);
    assert.equal((await current()).etag, saved.etag);
    assert.deepEqual(sent, Array(planned.length + 1).fill(sent[0]));
  });
}

for (const [name, cut] of Object.entries({ "a body cut short": cutShort, "half of a body": halved })) {
  test(`${name} is resent for a read and for a refusal`, async () => {
    const { a, order, faults } = await newDesk();
    const saved = await order.save({ note: "first" });
    faults.push(cut);
    assert.deepEqual((await a.orders.get(order.id)).value, saved.value);
    faults.push(cut);
    await assert.rejects(a.orders.get(999_999_999), { code: "not_found" });
    faults.push(cut);
    await assert.rejects(order.save({ note: "late" }), { code: "version_conflict" });
    assert.equal(faults.length, 0);
  });
}

test("a 304 does not pass for a delete", async () => {
  const { order, faults, current } = await newDesk();
  faults.push(() => Promise.resolve(new Response(null, { status: 304 })));
  await order.delete();
  await assert.rejects(current(), { code: "deleted" });
});

test("other refusals are not resent", async () => {
  const { order, sent, faults } = await newDesk();
  for (const [status, code] of [[302], [423, "busy"]] as const) {
    faults.push(refused(status, code));
    await assert.rejects(order.save({ note: "x" }), { status, code });
  }
  assert.equal(sent.length, 2);
});

test("an unknown outcome is settled by its key", async () => {
  const { order, sent, faults } = await newDesk();
  faults.push(...Array<Fault>(5).fill(dropped));
  const error = await failure(order.save({ note: "once" }));
  assert.ok(error instanceof UnknownOutcomeError);
  assert.equal(sent.length, 5);
  assert.equal((await order.save({ note: "once" }, { key: error.key })).value.version, 2);
});

test("aborting ends the attempts, and leaves the outcome unknown", async () => {
  const { order, sent, faults } = await newDesk();
  const stop = new AbortController();
  faults.push((url, init) =>
    dropped(url, init).finally(() => {
      stop.abort("enough");
    }),
  );
  await assert.rejects(order.save({ note: "once" }, { signal: stop.signal }), { name: "UnknownOutcomeError", cause: "enough" });
  assert.equal(sent.length, 1);
});

test("a follower misses nothing across a lost answer", async () => {
  const { a, order, faults, current } = await newDesk();
  const stop = new AbortController();
  const versions: number[] = [];
  faults.push(dropped);
  await assert.rejects(
    async () => {
      for await (const page of a.follow({ order_id: order.id, signal: stop.signal })) {
        versions.push(...page.items.map((item) => item.version));
        if (versions.length === 3) stop.abort();
        else await (await current()).save({ note: page.next_cursor });
      }
    },
    { name: "AbortError" },
  );
  assert.deepEqual(versions, [1, 2, 3]);
});

test("a follower goes on after a page that ends early", async () => {
  const { a, order, faults } = await newDesk();
  await (await order.save({ note: "second" })).save({ note: "third" });
  faults.push(...Array<Fault>(3).fill((url, init) => fetch(url.replace("limit=500", "limit=1"), init)));
  const pages: number[][] = [];
  for await (const { items } of a.follow({ order_id: order.id, limit: 500 })) {
    if (pages.push(items.map((item) => item.version)) === 3) break;
  }
  assert.deepEqual(pages, [[1], [2], [3]]);
});
