import assert from "node:assert/strict";
import { test } from "node:test";
import type { OrderFilter } from "@orderlock/sdk";
import { collect, dropped, type Fault, newDesk } from "./desk.js";

test("every filter chooses alike in lists and exports", async () => {
  const { a: client, order } = await newDesk();
  const { orders } = client;
  const customer = await client.customers.create({ name: "Example Ltd" });
  const paid = await orders.create({
    currency: "USD",
    reference: "PO-7",
    customer_id: customer.id,
    placed_at: "2020-03-02T00:00:00Z",
    status: "confirmed",
    lines: [{ sku: "B&2 +é", quantity: 1, unit_price: 100 }],
    payments: [{ kind: "charge", amount: 100 }],
  });
  const bare = await orders.create({ currency: "EUR", status: "cancelled", placed_at: "2020-03-01T00:00:00Z", metadata: { gift: "" } });
  const [a, b, c] = [order.value, paid.value, bare.value];

  const cases: [OrderFilter, (typeof a)[]][] = [
    [{ limit: 2 }, [a, b, c]],
    [{ status: "draft" }, [a]],
    [{ status: ["draft", "cancelled"] }, [a, c]],
    [{ payment_status: ["paid", "partial"] }, [b]],
    [{ customer_id: customer.id }, [b]],
    [{ reference: "PO-7" }, [b]],
    [{ sku: "B&2 +é" }, [b]],
    [{ metadata_key: "gift", metadata_value: "" }, [c]],
    [{ placed_from: new Date(b.placed_at), placed_before: "2020-03-03" }, [b]],
    [{ placed_before: new Date(b.placed_at) }, [c]],
    [{ modified_from: c.modified_at }, [c]],
    [{ modified_from: new Date("2999-01-01") }, []],
    [{ q: "EXAM" }, [b]],
    [{ order_by: "placed_at", limit: 1 }, [c, b, a]],
    [{ sort: "desc", limit: 1 }, [c, b, a]],
  ];
  for (const [filter, want] of cases) {
    const name = JSON.stringify(filter);
    assert.deepEqual((await collect(orders.list(filter))).map(({ etag }) => etag), want.map(({ etag }) => etag), name);
    assert.deepEqual((await collect(orders.listFull(filter))).map(({ value }) => value), want, name);
    assert.deepEqual(await collect(orders.export(filter)), want, name);
  }
});

test("an empty or bad filter is refused and not dropped", async () => {
  const { a } = await newDesk();
  for (const filter of [{ reference: "" }, { status: [] }, { placed_from: "yesterday" }, { metadata_key: "gift" }]) {
    await assert.rejects(collect(a.orders.list(filter)), { code: "malformed_request" });
    await assert.rejects(a.orders.exportCsv(filter), { code: "malformed_request" });
  }
  await assert.rejects(collect(a.orders.list({ placed_from: new Date(NaN) })), RangeError);
});

test("customers are found past an empty page, and can be saved", async () => {
  const { a, faults } = await newDesk();
  for (const name of ["North", "Northwest", "South"]) await a.customers.create({ name, email: `orders+${name}@example.com` });
  const emptied: Fault = async (url, init) => Response.json({ ...((await (await fetch(url, init)).json()) as object), items: [] });
  faults.push(emptied, dropped);
  assert.deepEqual((await collect(a.customers.list({ q: "north", limit: 1 }))).map(({ name }) => name), ["Northwest"]);

  const [found] = await collect(a.customers.listFull({ email: "ORDERS+south@example.com" }));
  assert.equal((await found?.save({ name: "Southeast" }))?.value.version, 2);
});
