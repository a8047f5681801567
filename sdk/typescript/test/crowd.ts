import { spawn } from "node:child_process";
import { once } from "node:events";
import type { TestContext } from "node:test";
import { type Config, type Loaded, Orderlock, type Schemas } from "@orderlock/sdk";
import { admin, type Fault, server } from "./desk.js";

export const line = "00000000-0000-4000-8000-000000000001";
export const draft = { currency: "USD", lines: [{ id: line, sku: "A-1", quantity: 2, unit_price: 1250 }] };

type Order = Loaded<"order">;

/** A client and three orders that it has loaded. Its requests are recorded, and one fault befalls each of the next few. */
export async function newCrowd(config: Partial<Config> = {}) {
  /** Is "METHOD /path" for a lone request, and "bulk of N" for a bulk. */
  const sent: string[] = [];
  const entries: Schemas["BulkEntry"][] = [];
  const faults: Fault[] = [];
  const wire: Fault = (url, init) => {
    const requests = url.endsWith("/bulk") ? (JSON.parse(init.body as string) as Schemas["Bulk"]).requests : undefined;
    entries.push(...(requests ?? []));
    sent.push(requests ? `bulk of ${requests.length}` : `${init.method ?? ""} ${new URL(url).pathname}`);
    return (faults.shift() ?? fetch)(url, init);
  };
  const client = new Orderlock({ url: server.url, token: server.tokens.clerkA, fetch: wire, batching: true, maxDelayMs: 1, ...config });
  const create = () => client.orders.create(draft);
  const orders: [Order, Order, Order] = await Promise.all([create(), create(), create()]);
  sent.length = entries.length = 0;
  const add = (order: Order, signal?: AbortSignal) => client.orders.adjust(order.id, line, 1, { signal });
  return { client, orders, sent, entries, faults, add };
}

/** Returns the version that each order has now. */
export function versions(orders: Order[]): Promise<number[]> {
  return Promise.all(orders.map(async ({ id }) => (await admin.orders.get(id)).value.version));
}

/** Holds a request back until `release`, before or after the server has handled it. */
export function held(when: "unsent" | "answered") {
  let release!: () => void;
  let arrive!: (init: RequestInit) => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const arrived = new Promise<RequestInit>((resolve) => (arrive = resolve));
  const fault: Fault = async (url, init) => {
    const early = when === "answered" ? await fetch(url, init) : undefined;
    arrive(init);
    await released;
    return early ?? fetch(url, init);
  };
  return { fault, arrived, release };
}

/** Runs SQL in a transaction, and leaves that open until the returned function is called or the test ends. */
export async function inTransaction(t: TestContext, sql: string): Promise<() => Promise<unknown>> {
  const psql = spawn("psql", ["-XAtq", "-v", "ON_ERROR_STOP=1", (await server.run("db-url")).trim()], { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(psql, "close");
  const commit = () => {
    if (!psql.stdin.writableEnded) psql.stdin.end("COMMIT;\n");
    return closed;
  };
  t.after(commit);
  psql.stdin.write(`BEGIN; DO $$ BEGIN ${sql}; END $$; SELECT 'done';\n`);
  await once(psql.stdout, "data");
  return commit;
}
