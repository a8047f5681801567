// These servers never finish an answer, and garbage is collected all the while.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { test, type TestContext } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { type Config, Orderlock, UnknownOutcomeError } from "@orderlock/sdk";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc") as () => void;
const failIfHung = { timeout: 60_000 };

async function clientOf(t: TestContext, listener: RequestListener, config: Partial<Config>): Promise<Orderlock> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  const collecting = setInterval(collectGarbage, 20);
  t.after(() => {
    clearInterval(collecting);
    server.close().closeAllConnections();
  });
  await once(server, "listening");
  return new Orderlock({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: "none", ...config });
}

const stalls: Record<string, RequestListener> = {
  "a silent server": () => undefined,
  "a body that stalls": (_, response) => response.writeHead(200, { "Content-Type": "application/json" }).write("{"),
};
for (const [name, stall] of Object.entries(stalls)) {
  test(`a read, a write and the feed time out on ${name}`, failIfHung, async (t) => {
    const client = await clientOf(t, stall, { timeoutMs: 200, attempts: 2, maxDelayMs: 1 });
    await Promise.all([
      assert.rejects(client.orders.get(1), { name: "TimeoutError" }),
      assert.rejects(client.follow().next(), { name: "TimeoutError" }),
      assert.rejects(
        client.orders.create({ currency: "USD" }),
        (error) => error instanceof UnknownOutcomeError && (error.cause as Error).name === "TimeoutError",
      ),
    ]);
  });

  test(`the caller's signal ends the wait on ${name}`, failIfHung, async (t) => {
    const stop = new AbortController();
    const stallAndAbort: RequestListener = (request, response) => {
      stall(request, response);
      setImmediate(() => {
        collectGarbage();
        stop.abort("enough");
      });
    };
    const client = await clientOf(t, stallAndAbort, { timeoutMs: Infinity });
    await assert.rejects(client.orders.create({ currency: "USD" }, { signal: stop.signal }), { name: "UnknownOutcomeError", cause: "enough" });
  });
}

test("a fetch that ignores its signal times out too", failIfHung, async () => {
  const fetch = () => new Promise<Response>(() => undefined);
  const client = new Orderlock({ url: "http://127.0.0.1", token: "none", fetch, timeoutMs: 1, attempts: 1 });
  await assert.rejects(client.orders.get(1), { name: "TimeoutError" });
});
