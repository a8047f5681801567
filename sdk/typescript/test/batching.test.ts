import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { test } from "node:test";
import { Orderlock } from "@orderlock/sdk";
import { draft, inTransaction, line, newCrowd, versions } from "./crowd.js";
import { admin, collect, conflictOf, type Fault, server, undelivered } from "./desk.js";

test("a lone call goes as itself, and calls that are made together as one bulk", async () => {
  const { client, orders, sent, entries, add } = await newCrowd();
  await client.orders.get(orders[0].id);
  const saved = await Promise.all(orders.map((order) => add(order)));
  assert.deepEqual(sent, [`GET /orders/${orders[0].id}`, "bulk of 3"]);
  assert.equal(new Set(entries.map((entry) => entry.idempotency_key)).size, 3);
  for (const [i, order] of orders.entries()) assert.deepEqual(saved[i]?.value, (await admin.orders.get(order.id)).value);
});

test("an empty key is refused, and nothing is sent", async () => {
  const { orders, sent } = await newCrowd();
  await assert.rejects(orders[0].delete({ key: "" }), TypeError);
  assert.deepEqual(sent, []);
});

test("batching can be turned off", async () => {
  const { orders, sent } = await newCrowd({ batching: false });
  await Promise.all(orders.map((order) => order.delete()));
  assert.deepEqual(sent, orders.map(({ id }) => `DELETE /orders/${id}`));
});

test("a fetch of the caller's own runs in each call's async context, unless batching is asked for", async () => {
  const tokens = new AsyncLocalStorage<string>();
  const withToken: Fault = (url, init) => {
    const headers = new Headers(init.headers);
    headers.set("Authorization", `Bearer ${tokens.getStore() ?? ""}`);
    return fetch(url, { ...init, headers });
  };
  const { orders } = new Orderlock({ url: server.url, token: "", fetch: withToken });
  const created = await Promise.all([server.tokens.clerkA, server.tokens.clerkB].map((token) => tokens.run(token, () => orders.create(draft))));
  assert.deepEqual(created.map(({ value }) => value.created_by), ["clerk-a", "clerk-b"]);
});

test("with the global fetch, batching is on by default", async (t) => {
  const sent = t.mock.method(globalThis, "fetch");
  const { orders } = new Orderlock({ url: server.url, token: server.tokens.clerkA });
  await Promise.all([orders.create(draft), orders.create(draft)]);
  assert.deepEqual(sent.mock.calls.map((call) => call.arguments[0]), [`${server.url}/bulk`]);
});

test("each call in a bulk gets its own result or error", async () => {
  const { client, orders: [stale, leased, deleted], sent } = await newCrowd();
  await admin.orders.at(stale.id, stale.etag).save({ note: "theirs" });
  const [, mine] = await client.orders.lease(leased.id);
  sent.length = 0;
  const [conflict, saved, customer, overpaid] = await Promise.all([
    conflictOf(stale.save({ shipping: 5 })),
    mine.save({ note: "under the lease" }),
    client.customers.create({ name: "Café" }),
    client.orders.create({ ...draft, payments: [{ kind: "charge", amount: 9999 }] }, { allowRefundDue: true }),
    deleted.delete(),
    assert.rejects(client.orders.get(deleted.id), { status: 410, code: "deleted" }),
    assert.rejects(client.orders.adjust(leased.id, line, 1), (error: { code: string; retryAfterMs: number }) => error.code === "locked" && error.retryAfterMs > 0),
    assert.rejects(client.orders.create({ currency: "dollars" }), { name: "OrderlockError", code: "invalid" }),
  ]);
  assert.deepEqual(sent, ["bulk of 8"]);
  assert.deepEqual([saved.value.note, customer.value.name, overpaid.value.payment_status], ["under the lease", "Café", "overpaid"]);
  assert.equal((await conflict.merge()).value.note, "theirs");
});

test("a key is replayed whether it was first used alone or in a bulk", async () => {
  const { client, orders, sent } = await newCrowd();
  const add = ({ id }: { id: number }) => client.orders.adjust(id, line, 1, { key: `key "${id}"`, allowRefundDue: true });
  await add(orders[0]);
  await Promise.all(orders.map(add));
  await add(orders[1]);
  assert.equal(sent[1], "bulk of 3");
  assert.deepEqual(await versions(orders), [2, 2, 2]);
});

test("what an entry cannot express goes alone", async () => {
  const { client, orders: [{ id, etag }, second, third], sent } = await newCrowd();
  const params = { path: { id } };
  const [minimal] = await Promise.all([
    client.api.POST("/orders", { params: { header: { Prefer: "return=minimal" } }, body: draft }),
    client.orders.create({ currency: "USD", lines: Array.from({ length: 500 }, () => ({ sku: "A-1", quantity: 1, unit_price: 1 })) }),
    client.orders.create(draft, { key: `Ã©${id}` }),
    client.orders.lease(third.id),
    collect(client.orders.revisions(id)),
    client.api.GET("/orders/{id}", { params, headers: { traceparent: "x" } }),
    client.api.GET("/orders/{id}", { params, headers: { Authorization: `Bearer ${server.tokens.clerkB}` } }),
    assert.rejects(client.api.GET("/orders/{id}", { params, headers: { Authorization: null } }), { status: 401 }),
    assert.rejects(client.orders.get(1.5), { status: 404 }),
    assert.rejects(client.orders.at(id, "").save({}), { status: 400 }),
    assert.rejects(client.api.POST("/orders", { body: draft, bodySerializer: () => `{}},{"method":"GET","path":"/orders/1","body":{}` }), { status: 400 }),
    client.orders.at(id, etag).save({ note: "shared" }),
    second.save({ note: "shared" }),
  ]);
  assert.deepEqual(sent.filter((request) => request.startsWith("bulk")), ["bulk of 2"]);
  assert.equal(sent.length, 12);
  assert.deepEqual([minimal.response.status, minimal.data], [201, undefined]);
});

test("the generated client's calls share a bulk, and keep their headers and every digit", async (t) => {
  const { client, orders: [first, second], sent } = await newCrowd();
  const quantity = "999999999.999999";
  await (await inTransaction(t, `UPDATE order_lines SET quantity = 2.5, name = '}{"\\' WHERE order_id = ${first.id}`))();
  const read = () => client.api.GET("/orders/{id}", { params: { path: { id: first.id } }, parseAs: "text" });
  const create = (text: string) =>
    client.api.POST("/orders", { body: draft, parseAs: "text", bodySerializer: () => `{"currency":"USD","lines":[{"sku":"A","unit_price":0,"quantity":${text}}]}` });
  const [unchanged, shared, created] = await Promise.all([
    client.api.GET("/orders/{id}", { params: { path: { id: second.id }, header: { "If-None-Match": second.etag } } }),
    read(),
    create(quantity),
    assert.rejects(create("1.00000000000000000001"), { code: "invalid" }), // a float would round it to 1
  ]);
  assert.deepEqual(sent, ["bulk of 4"]);
  const alone = await read();
  assert.equal(shared.data?.trim(), alone.data?.trim());
  assert.equal(shared.response.headers.get("ETag"), alone.response.headers.get("ETag"));
  assert.deepEqual([unchanged.response.status, created.response.status], [304, 201]);
  assert.match(created.response.headers.get("Location") ?? "", /^\/orders\/\d+$/);
  assert.ok(created.data?.includes(`"quantity":${quantity}`));
});

test("middleware sees each call of the collections", async () => {
  const { client, orders, sent, add } = await newCrowd();
  const seen: string[] = [];
  client.api.use({ onResponse: ({ request, response }) => void seen.push(`${request.method} ${response.status}`) });
  await Promise.all(orders.map((order) => add(order)));
  assert.deepEqual([sent, seen], [["bulk of 3"], Array(3).fill("POST 200")]);
});

test("a delegate's bulk acts for its user", async () => {
  const token = await server.run("keys", "create", "--name", "shop", "--role", "writer", "--delegate"); // with its newline
  const { orders, sent, add } = await newCrowd({ token, onBehalfOf: "voilà" });
  const saved = await Promise.all(orders.map((order) => add(order)));
  assert.deepEqual([sent, saved.map(({ value }) => value.modified_by)], [["bulk of 3"], Array(3).fill("voilà")]);
});

test("the caller's own bulk has no key, and is not repeated", async () => {
  const { client, sent, faults } = await newCrowd();
  const send = () => client.api.POST("/bulk", { body: { requests: [{ method: "POST", path: "/orders", body: draft }] } });
  assert.equal((await send()).data?.results[0]?.status, 201);
  faults.push(undelivered);
  await assert.rejects(send(), { name: "UnknownOutcomeError", key: "" });
  assert.equal(sent.length, 2);
});

test("a crowd is cut into bulks that a proxy would take, and may share one signal", async (t) => {
  const warned = t.mock.method(process, "emitWarning");
  const { client, orders: [order], sent } = await newCrowd();
  const { signal } = new AbortController();
  await Promise.all(Array.from({ length: 1200 }, () => client.orders.get(order.id, { signal })));
  assert.deepEqual(sent.splice(0), [...Array<string>(4).fill("bulk of 250"), "bulk of 200"]);
  await Promise.all(Array.from({ length: 30 }, () => order.preview({ note: "x".repeat(10_000) })));
  assert.deepEqual(sent, ["bulk of 25", "bulk of 5"]);
  assert.equal(warned.mock.callCount(), 0);
});

test("connections are reused", async (t) => {
  const sockets: Socket[] = [];
  const relay = createServer((socket) => {
    const upstream = connect(Number(new URL(server.url).port), "127.0.0.1");
    sockets.push(socket, upstream);
    socket.pipe(upstream).pipe(socket);
  }).listen(0, "127.0.0.1");
  t.after(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(relay, "listening");
  const { orders } = new Orderlock({ url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`, token: server.tokens.clerkA });
  const { id } = await orders.create(draft);
  for (let round = 0; round < 20; round++) {
    await Promise.all(Array.from({ length: 64 }, () => orders.get(id)));
    await assert.rejects(orders.get(id + 1e6), { status: 404 });
  }
  assert.ok(sockets.length / 2 <= 4, `${sockets.length / 2} connections`);
});
