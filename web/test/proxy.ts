// An HTTP proxy on loopback that loses requests and answers, as networks do. It knows nothing of the console.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, request as httpRequest, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

interface Answer {
  status: number;
  headers: IncomingMessage["headers"];
  body: Buffer;
}

export type Fault = (forward: (path?: string) => Promise<Answer>, response: ServerResponse, url: URL) => Promise<unknown>;

export interface Sent {
  route: string;
  key: unknown;
  ifMatch: unknown;
  lease: unknown;
  body: string;
}

/** Dry runs, previews and bulks of reads are POSTs that write nothing. */
export const isWrite = (route: string, body: string): boolean => !/^GET |^POST \/(orders\/preview|bulk)$/.test(route) && !body.includes('"dry_run":true');

const deliver = (response: ServerResponse, { status, headers, body }: Answer) => response.writeHead(status, headers).end(body);

const replaceAnswer = (status: number, type: string, text: string): Fault => (forward, response) => (
  forward().then(() => response.writeHead(status, { "Content-Type": type }).end(text)));

const replaceWithProblem = (status: number, code: string): Fault => replaceAnswer(status, "application/problem+json", JSON.stringify({ status, code, detail: "Try again." }));

/** The ways to lose an answer after the server has acted. */
export const lostAnswers = {
  reset: (forward, response) => forward().then(() => response.destroy()),
  "half a body": (forward, response) => forward().then(({ status, headers, body }) => (
    response.writeHead(status, headers).write(body.subarray(0, body.length / 2), () => response.destroy()))),
  "a gateway's 504": replaceAnswer(504, "text/html", "<h1>Gateway Timeout</h1>"),
  "a gateway's 429": replaceAnswer(429, "application/json", `{"message": "Slow down"}`),
  "500 internal": replaceWithProblem(500, "internal"),
  "503 unavailable": replaceWithProblem(503, "unavailable"),
  "423 busy": replaceWithProblem(423, "busy"),
} satisfies Record<string, Fault>;

/** The server acts, and the connection stays open and silent. */
export const hang: Fault = (forward) => forward();

/** The server acts, and its answer is held up until `gate` resolves. */
export const lateAnswer = (gate: () => Promise<unknown>): Fault => async (forward, response) => {
  const answer = await forward();
  await gate();
  deliver(response, answer);
};

/** The server never hears of the request. */
export const lostRequest: Fault = (_forward, response) => Promise.resolve(response.destroy());

/** Ends each page of a list after one item, and puts an empty page before each. */
export const shortPages: Fault = async (forward, response, url) => {
  const cursor = url.searchParams.get("cursor") ?? "";
  if (!cursor.startsWith("~")) return response.setHeader("Content-Type", "application/json").end(JSON.stringify({ items: [], next_cursor: `~${cursor}` }));
  url.searchParams.set("limit", "1");
  if (cursor === "~") url.searchParams.delete("cursor");
  else url.searchParams.set("cursor", cursor.slice(1));
  return deliver(response, await forward(url.pathname + url.search));
};

const noFault: Fault = (forward, response) => forward().then((answer) => deliver(response, answer));

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

export async function startProxy(target: string) {
  const { hostname, port } = new URL(target);
  const outages = new Set<{ routes: RegExp; fault: Fault; struck: () => void }>();
  /** Every write that has arrived, in order. */
  const writes: Sent[] = [];

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "", headers } = request;
    const url = new URL(request.url ?? "", target);
    const body = await buffer(request);
    const writing = isWrite(`${method} ${url.pathname}`, String(body));
    const route = `${writing || method === "GET" ? method : "PREVIEW"} ${url.pathname}`;
    if (writing) writes.push({ route, key: headers["idempotency-key"], ifMatch: headers["if-match"], lease: headers["lease-token"], body: String(body) });

    const forward = async (path = request.url): Promise<Answer> => {
      const upstream = httpRequest({ hostname, port, method, path, headers, agent: false }).end(body);
      if (!writing) response.on("close", () => upstream.destroy()); // a long-poll ends with its caller
      const [answer] = (await once(upstream, "response")) as [IncomingMessage];
      return { status: answer.statusCode ?? 0, headers: answer.headers, body: await buffer(answer) };
    };
    const outage = [...outages].find(({ routes }) => routes.test(route));
    await (outage?.fault ?? noFault)(forward, response, url);
    outage?.struck();
  }

  const server = createServer((request, response) => void serve(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    writes,
    /** Applies a fault to every request that matches, until `end` is called. A route reads like "POST /orders", and a POST that writes nothing is a "PREVIEW". */
    fail(routes: RegExp, fault: Fault = lostAnswers.reset) {
      const events = new EventEmitter();
      let count = 0;
      const outage = { routes, fault, struck: () => events.emit("struck", ++count) };
      outages.add(outage);
      return {
        /** Waits until the fault has been applied this many times. */
        async struck(times = 1): Promise<void> {
          while (count < times) await once(events, "struck", { signal: AbortSignal.timeout(30_000) });
        },
        end: (): void => void outages.delete(outage),
      };
    },
    close: (): void => { server.close().closeAllConnections(); },
  };
}

/** The console's writes. */
export const routes = {
  create: /^POST \/orders$/, save: /^PATCH /, merge: /^POST .*\/merge$/, action: /^POST \/transactions$/, delete: /^DELETE \/orders/,
  take: /^POST .*\/leases$/, renew: /^POST .*\/renew$/, release: /^DELETE \/leases/,
};

/** Fails unless the writes were resent, and each is a copy of the first. */
export function assertOneAttempt(writes: Sent[]): void {
  assert.ok(writes.length > 1, "the write was not resent");
  for (const write of writes) assert.deepEqual(write, writes[0]);
}
