import assert from "node:assert/strict";
import { after } from "node:test";
import { ConflictError, Orderlock } from "@orderlock/sdk";
import { startServer } from "../../../test/node/server.js";

export type Fault = (url: string, init: RequestInit) => Promise<Response>;

export const server = await startServer();
after(server.stop);

export const admin = new Orderlock({ url: server.url, token: server.tokens.admin });

/** Two clerks and an order that clerk-a has loaded. The requests of clerk-a are recorded, and one fault befalls each of the next few. */
export async function newDesk() {
  const sent: { key: string | null; ifMatch: string | null; body: unknown }[] = [];
  const faults: Fault[] = [];
  const wire: Fault = (url, init) => {
    const headers = new Headers(init.headers);
    sent.push({ key: headers.get("Idempotency-Key"), ifMatch: headers.get("If-Match"), body: init.body });
    return (faults.shift() ?? fetch)(url, init);
  };
  const a = new Orderlock({ url: server.url, token: server.tokens.clerkA, batching: true, fetch: wire, maxDelayMs: 1 });
  const b = new Orderlock({ url: server.url, token: server.tokens.clerkB });
  const line = crypto.randomUUID();
  const order = await a.orders.create({ currency: "USD", lines: [{ id: line, sku: "A-1", quantity: 2, unit_price: 1250 }] });
  sent.length = 0;
  return { a, b, order, line, sent, faults, current: () => b.orders.get(order.id) };
}

/** Lets the server commit, and loses its answer. */
export const dropped: Fault = async (url, init) => {
  await (await fetch(url, init)).text();
  throw new TypeError("fetch failed");
};

/** Lets the server commit, and loses the body of its answer. */
export const cutShort: Fault = async (url, init) => {
  await (await fetch(url, init)).text();
  return new Response(new ReadableStream({ pull: () => Promise.reject(new TypeError("terminated")) }));
};

/** Lets the server commit, and passes on half of its body as if that were all. */
export const halved: Fault = async (url, init) => {
  const response = await fetch(url, init);
  const body = await response.text();
  return new Response(body.slice(0, body.length / 2), { status: response.status, headers: { "Content-Type": response.headers.get("Content-Type") ?? "" } });
};

/** Loses the request, which to its sender looks like a lost answer. */
export const undelivered: Fault = () => Promise.reject(new TypeError("fetch failed"));

/** Answers in the server's place. */
export function refused(status: number, code?: string): Fault {
  const headers = { "Content-Type": code ? "application/problem+json" : "text/html" };
  return () => Promise.resolve(new Response(JSON.stringify({ code }), { status, headers }));
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export function failure(call: Promise<unknown>): Promise<unknown> {
  return call.then(
    () => assert.fail("The call succeeded."),
    (error: unknown) => error,
  );
}

export async function conflictOf(call: Promise<unknown>): Promise<ConflictError<"order">> {
  const error = await failure(call);
  assert.ok(error instanceof ConflictError, String(error));
  return error as ConflictError<"order">;
}
