import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { Orderlock, type Schemas } from "@orderlock/sdk";
import { Webhook } from "standardwebhooks";
import { startServer } from "../../test/node/server.js";

test("a delivery passes the reference library's check of its signature, and an altered one does not", async (t) => {
  const receiver = createServer();
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const server = await startServer(["--webhook-networks", "127.0.0.1/32"]);
  t.after(() => server.stop().finally(() => { receiver.close().closeAllConnections(); }));
  const admin = new Orderlock({ url: server.url, token: server.tokens.admin });
  const { data } = await admin.api.POST("/webhooks", { body: { url: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/` } });

  const arrival = once(receiver, "request") as Promise<[IncomingMessage, ServerResponse]>;
  const order = await admin.orders.create({ currency: "EUR" });
  const [request, response] = await arrival;
  const [body, headers] = [await text(request), request.headers as Record<string, string>];
  response.end();

  const verifier = new Webhook(data?.secret ?? "");
  assert.deepEqual((verifier.verify(body, headers) as Schemas["FeedPage"]).items.map(({ etag }) => etag), [order.etag]);
  assert.throws(() => verifier.verify(body.replace("created", "deleted"), headers), /signature/);
});
