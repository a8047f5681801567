// `npm run build:test` generates this client from the contract.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Api, type HttpResponse, type Problem } from "../build/api.js";
import { failure, server } from "./desk.js";

test("a client from swagger-typescript-api saves, conflicts and merges", async () => {
  const { orders } = new Api({ baseUrl: server.url, baseApiParams: { headers: { Authorization: `Bearer ${server.tokens.clerkA}` } } });
  const { data: first } = await orders.createOrder({ currency: "USD", lines: [{ sku: "A-1", quantity: 2, unit_price: 1250 }] });
  const onFirst = { headers: { "If-Match": first.etag } };
  assert.equal((await orders.patchOrder(first.id, { note: "theirs" }, {}, onFirst)).data.version, 2);

  const patch = { shipping: 500 };
  const { status, error } = (await failure(orders.patchOrder(first.id, patch, {}, onFirst))) as HttpResponse<unknown, Problem>;
  assert.deepEqual([status, error.code, error.current?.version, error.mergeable], [412, "version_conflict", 2, true]);

  const { data: merged } = await orders.mergeOrder(first.id, { base_etag: first.etag, patch });
  assert.deepEqual([merged.note, merged.totals.total], ["theirs", 3000]);
  assert.deepEqual((await orders.listOrders({ status: "draft,confirmed" })).data.items.map(({ etag }) => etag), [merged.etag]);

  const refusal = (await failure(orders.deleteOrder(first.id, {}, { ...onFirst, format: "json" }))) as HttpResponse<unknown, Problem>;
  assert.equal(refusal.error.code, "version_conflict");
});
