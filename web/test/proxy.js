// An HTTP proxy on loopback that loses requests and answers, as networks do. It knows nothing of the console.
/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { AddressInfo } from "node:net" */
import { EventEmitter, once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";

/** @typedef {{status: number, headers: IncomingMessage["headers"], body: Buffer}} Answer */
/** @typedef {(forward: (path?: string) => Promise<Answer>, response: ServerResponse, url: URL) => Promise<unknown>} Fault */
/** @typedef {{route: string, key: unknown, ifMatch: unknown, lease: unknown, body: string}} Sent */

/** A dry run is a POST that writes nothing. @param {string | undefined} method @param {string} body */
export const isWrite = (method, body) => method !== "GET" && !(body && JSON.parse(body).dry_run);

/** @param {ServerResponse} response @param {Answer} answer */
const deliver = (response, { status, headers, body }) => response.writeHead(status, headers).end(body);

/** @param {number} status @param {string} type @param {string} text @returns {Fault} */
const replaceAnswer = (status, type, text) => (forward, response) => forward().then(() => response.writeHead(status, { "Content-Type": type }).end(text));

/** @param {number} status @param {string} code */
const replaceWithProblem = (status, code) => replaceAnswer(status, "application/problem+json", JSON.stringify({ status, code, detail: "Try again." }));

/** The ways to lose an answer after the server has acted. @satisfies {Record<string, Fault>} */
export const lostAnswers = {
  reset: (forward, response) => forward().then(() => response.destroy()),
  "half a body": (forward, response) => forward().then(({ status, headers, body }) => (
    response.writeHead(status, headers).write(body.subarray(0, body.length / 2), () => response.destroy()))),
  "a gateway's 504": replaceAnswer(504, "text/html", "<h1>Gateway Timeout</h1>"),
  "a gateway's 429": replaceAnswer(429, "application/json", `{"message": "Slow down"}`),
  "503 unavailable": replaceWithProblem(503, "unavailable"),
  "423 busy": replaceWithProblem(423, "busy"),
};

/** The server acts, and the connection stays open and silent. @type {Fault} */
export const hang = (forward) => forward();

/** The server acts, and its answer is held up until `gate` resolves. @param {() => Promise<unknown>} gate @returns {Fault} */
export const lateAnswer = (gate) => async (forward, response) => {
  const answer = await forward();
  await gate();
  deliver(response, answer);
};

/** The server never hears of the request. @type {Fault} */
export const lostRequest = async (_forward, response) => response.destroy();

/** Ends each page of a list after one item, and puts an empty page before each. @type {Fault} */
export async function shortPages(forward, response, url) {
  const cursor = url.searchParams.get("cursor") ?? "";
  if (!cursor.startsWith("~")) return response.setHeader("Content-Type", "application/json").end(JSON.stringify({ items: [], next_cursor: `~${cursor}` }));
  url.searchParams.set("limit", "1");
  if (cursor === "~") url.searchParams.delete("cursor");
  else url.searchParams.set("cursor", cursor.slice(1));
  return deliver(response, await forward(url.pathname + url.search));
}

/** @type {Fault} */
const noFault = (forward, response) => forward().then((answer) => deliver(response, answer));

/** @param {string} target The server's origin. */
export async function startProxy(target) {
  const { hostname, port } = new URL(target);
  /** @type {Set<{routes: RegExp, fault: Fault, struck: () => void}>} */
  const outages = new Set();
  /** Every write that has arrived, in order. @type {Sent[]} */
  const writes = [];
  const closing = new AbortController();

  /** @param {IncomingMessage} request @param {ServerResponse} response */
  async function serve(request, response) {
    const { method, headers } = request;
    const url = new URL(request.url ?? "", target);
    const route = `${method} ${url.pathname}`;
    const body = await buffer(request);
    if (isWrite(method, String(body))) writes.push({ route, key: headers["idempotency-key"], ifMatch: headers["if-match"], lease: headers["lease-token"], body: String(body) });

    const forward = async (path = request.url) => {
      const upstream = httpRequest({ hostname, port, method, path, headers, agent: false, signal: AbortSignal.any([closing.signal]) }).end(body);
      const [answer] = /** @type {[IncomingMessage]} */ (await once(upstream, "response"));
      return { status: answer.statusCode ?? 0, headers: answer.headers, body: await buffer(answer) };
    };
    const outage = [...outages].find(({ routes }) => routes.test(route));
    await (outage?.fault ?? noFault)(forward, response, url);
    outage?.struck();
  }

  const server = createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`,
    writes,
    /**
     * Applies a fault to every request that matches, until `end` is called.
     * @param {RegExp} routes Matched against text such as "POST /orders". @param {Fault} fault
     */
    fail(routes, fault = lostAnswers.reset) {
      const events = new EventEmitter();
      let count = 0;
      const outage = { routes, fault, struck: () => events.emit("struck", ++count) };
      outages.add(outage);
      return {
        /** Waits until the fault has been applied this many times. */
        async struck(times = 1) {
          while (count < times) await once(events, "struck", { signal: AbortSignal.timeout(30_000) });
        },
        end: () => void outages.delete(outage),
      };
    },
    close() {
      closing.abort();
      server.close().closeAllConnections();
    },
  };
}
