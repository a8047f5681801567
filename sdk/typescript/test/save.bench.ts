// Alternates three ways to save, so that a busy machine slows them alike, and prints medians.
import assert from "node:assert/strict";
import { Orderlock } from "@orderlock/sdk";
import { startServer } from "../../../test/node/server.js";

const rounds = 200;
const { url, tokens, stop } = await startServer();
const client = new Orderlock({ url, token: tokens.clerkA });

async function measure(length: number): Promise<void> {
  const lines = Array.from({ length }, () => ({ sku: "A-1", quantity: 2, unit_price: 1250 }));
  const order = await client.orders.create({ currency: "USD", lines });
  let tag = order.etag;
  async function bare(note: string, more: Record<string, string> = {}): Promise<Response> {
    const headers = { Authorization: `Bearer ${tokens.clerkA}`, "Content-Type": "application/json", "If-Match": tag, ...more };
    const response = await fetch(`${url}/orders/${order.id}`, { method: "PATCH", headers, body: JSON.stringify({ note }) });
    assert.equal(response.status, 200);
    tag = response.headers.get("ETag") ?? "";
    return response;
  }
  const ways = Object.entries<(note: string) => Promise<unknown>>({
    bare: async (note) => (await bare(note)).arrayBuffer(),
    "keyed+parsed": async (note): Promise<unknown> => (await bare(note, { "Idempotency-Key": crypto.randomUUID() })).json(),
    sdk: async (note) => (tag = (await client.orders.at(order.id, tag).save({ note })).etag),
  }).map(([name, save]) => ({ name, save, times: [] as number[] }));

  for (let round = 0; round < rounds; round++) {
    for (const { name, save, times } of ways) {
      const start = performance.now();
      await save(`${name} ${round}`);
      times.push(performance.now() - start);
    }
  }
  for (const { name, times } of ways) {
    console.log(`${length} lines, ${name}: ${times.sort((x, y) => x - y)[rounds / 2]?.toFixed(2) ?? ""} ms`);
  }
}

try {
  await measure(5);
  await measure(1000);
} finally {
  await stop();
}
