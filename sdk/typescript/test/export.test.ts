import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { BrokenExportError, Orderlock } from "@orderlock/sdk";
import { collect, cutShort, halved, newDesk, refused, undelivered } from "./desk.js";

test("an export is asked for again until it begins", async () => {
  const { a, order, faults } = await newDesk();
  faults.push(refused(503, "unavailable"), undelivered);
  assert.deepEqual(await collect(a.orders.export({ modified_from: order.value.modified_at })), [order.value]);
});

test("a broken export fails in both formats", async () => {
  const { a, order, sent, faults } = await newDesk();
  const filter = { modified_from: order.value.modified_at };
  for (const broken of [cutShort, halved]) {
    faults.push(broken, broken);
    await assert.rejects(collect(a.orders.export(filter)), BrokenExportError);
    await assert.rejects((await a.orders.exportCsv(filter)).pipeTo(new WritableStream()), BrokenExportError);
  }
  assert.equal(sent.length, 4); // a repeat would yield the first orders twice
});

/** An export whose bytes the test sends. */
function scripted() {
  let server!: ReadableStreamDefaultController<Uint8Array>;
  const state = { cancelled: false };
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => (server = controller),
    cancel: () => void (state.cancelled = true),
  });
  const { orders } = new Orderlock({ url: "http://127.0.0.1", token: "none", fetch: () => Promise.resolve(new Response(body)), timeoutMs: 60_000 });
  return { orders, server, state };
}

const record = new TextEncoder().encode('{"note":"é"}\n');

test("records and characters may be split anywhere", async () => {
  const { orders, server } = scripted();
  for (const byte of record) server.enqueue(Uint8Array.of(byte));
  server.enqueue(Uint8Array.of(...record, ...record));
  server.close();
  assert.deepEqual((await collect(orders.export())).map(({ note }) => note), ["é", "é", "é"]);
});

test("the timeout bounds an export's silence and not its length", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { orders, server, state } = scripted();
  const stream = orders.export();
  for (let i = 0; i < 3; i++) {
    const next = stream.next();
    await turn();
    t.mock.timers.tick(50_000);
    server.enqueue(record);
    assert.equal((await next).done, false);
  }
  const stalled = stream.next();
  await turn();
  t.mock.timers.tick(60_000);
  await assert.rejects(stalled, (error) => error instanceof BrokenExportError && (error.cause as Error).name === "TimeoutError");
  assert.ok(state.cancelled);
});

test("leaving the loop ends the export", async () => {
  const { orders, server, state } = scripted();
  server.enqueue(record);
  const stream = orders.export();
  await stream.next();
  await stream.return();
  assert.ok(state.cancelled);
});

test("an export that the caller aborts never looks complete", async () => {
  const { orders, server, state } = scripted();
  const stop = new AbortController();
  server.enqueue(record);
  const stream = orders.export({}, { signal: stop.signal });
  await stream.next();
  stop.abort(new Error("enough"));
  await assert.rejects(stream.next(), /enough/);
  assert.ok(state.cancelled);
});
