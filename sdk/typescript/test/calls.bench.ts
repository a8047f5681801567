// Times saves and reads of five-line orders. It alternates the ways to call, so that a busy machine
// slows them alike, and prints the median of the rounds.
import assert from "node:assert/strict";
import { Orderlock } from "@orderlock/sdk";
import { startServer } from "../../../test/node/server.js";

interface Held {
  id: number;
  etag: string;
}
type Call = (order: Held) => Promise<Held>;

const rounds = 9;
const roundMs = 250;
const { url, tokens, stop } = await startServer();
const token = tokens.clerkA;
let notes = 0;

function throughSdk(batching: boolean): Record<"save" | "get", Call> {
  const { orders } = new Orderlock({ url, token, batching });
  return { save: ({ id, etag }) => orders.at(id, etag).save({ note: `note ${++notes}` }), get: ({ id }) => orders.get(id) };
}

async function bare(id: number, init: RequestInit, headers: Record<string, string> = {}): Promise<Held> {
  const response = await fetch(`${url}/orders/${id}`, { ...init, headers: { Authorization: `Bearer ${token}`, ...headers } });
  assert.equal(response.status, 200);
  return (await response.json()) as Held;
}

const ways: Record<string, Record<"save" | "get", Call>> = {
  "bare fetch": {
    save: ({ id, etag }) =>
      bare(
        id,
        { method: "PATCH", body: JSON.stringify({ note: `note ${++notes}` }) },
        { "Content-Type": "application/json", "If-Match": etag, "Idempotency-Key": crypto.randomUUID() },
      ),
    get: ({ id }) => bare(id, {}),
  },
  "batching off": throughSdk(false),
  "batching on": throughSdk(true),
};

/** Keeps one call in flight on each order, and returns the calls a second. */
async function rate(orders: Held[], call: Call): Promise<number> {
  const start = performance.now();
  let calls = 0;
  await Promise.all(
    orders.map(async (order) => {
      for (; performance.now() - start < roundMs; calls++) order.etag = (await call(order)).etag;
    }),
  );
  return (1000 * calls) / (performance.now() - start);
}

async function compare(orders: Held[], operation: "save" | "get"): Promise<Record<string, number>> {
  const runs = Object.entries(ways).map(([name, way]) => ({ name, call: way[operation], rates: [] as number[] }));
  for (let round = 0; round <= rounds; round++) {
    for (const { call, rates } of runs) rates.push(await rate(orders, call));
  }
  // The first round only warms up.
  return Object.fromEntries(runs.map(({ name, rates }) => [name, Math.round(rates.slice(1).sort((x, y) => x - y)[rounds >> 1] ?? 0)]));
}

try {
  const client = new Orderlock({ url, token });
  const lines = Array.from({ length: 5 }, () => ({ sku: "A-1", quantity: 2, unit_price: 1250 }));
  const created = await Promise.all(Array.from({ length: 64 }, () => client.orders.create({ currency: "USD", lines })));
  const orders = created.map(({ id, etag }) => ({ id, etag }));
  const table: Record<string, Record<string, number>> = {};
  for (const inFlight of [64, 1]) {
    for (const operation of ["save", "get"] as const) table[`${operation}, ${inFlight} in flight`] = await compare(orders.slice(0, inFlight), operation);
  }
  console.log("Calls a second:");
  console.table(table);
} finally {
  await stop();
}
