import assert from "node:assert/strict";
import { after, test } from "node:test";
import { field, launch, mug, press, see } from "./harness.js";

const { server, api, open, create, key, close } = await launch();
after(close);

test("markup in every field, and in an actor's name, stays text", async (t) => {
  const markup = `<script>alert(1)</script><img src=x onerror=alert(1)>`;
  const token = await key(markup, "writer");
  const address = Object.fromEntries(["name", "line1", "line2", "city", "region", "postal_code"].map((part) => [part, markup]));
  const order = await create({ payments: [{ kind: "charge", amount: 1, method: markup, reference: markup }] });
  const page = await open(t, `/#/orders/${order.id}`, { keys: token });
  const staysText = async (/** @type {string} */ where) => {
    await see(page.locator(where), markup);
    assert.equal(await page.locator("body script, img[src=x]").count(), 0);
  };
  await field(page, "Note").fill(`${markup}!`);
  await api("PATCH", `/orders/${order.id}`, {
    reference: markup, note: markup, metadata: { [markup]: markup }, shipping_address: address, billing_address: address,
    lines: [{ ...mug, sku: markup, name: markup }],
  }, { etag: order.etag, token });
  await staysText(".notice.warn");
  await press(page, "Save");
  await page.getByRole("radio", { name: "Theirs" }).check();
  await staysText(".conflict");
  await press(page, "Save with these choices");
  await see(page, "Saved as version");
  assert.equal(await field(page, "SKU").inputValue(), markup);
  await api("POST", `/orders/${order.id}/leases`, {}, { token });
  await page.locator(".history summary").last().click();
  for (const where of [".masthead", ".payments", ".differences", ".notice.warn"]) await staysText(where);
  await page.getByRole("link", { name: "Orders" }).click();
  await staysText(".orders");
});

test("files carry a strict policy, and are revalidated by their hash", async () => {
  for (const path of ["/", "/assets/main.js"]) {
    const { headers } = await fetch(server.url + path);
    const policy = headers.get("Content-Security-Policy") ?? "";
    assert.match(policy, /^default-src 'none'.*frame-ancestors 'none'.*require-trusted-types-for 'script'/);
    assert.doesNotMatch(policy, /unsafe|http|\*/);
    assert.match(headers.get("Cache-Control") ?? "", /no-cache/);
    assert.equal((await fetch(server.url + path, { headers: { "If-None-Match": headers.get("ETag") ?? "" } })).status, 304);
  }
  for (const path of ["/assets/", "/assets/absent.js"]) assert.equal((await fetch(server.url + path)).status, 404);
});

test("the API's documentation renders with no other host", async (t) => {
  await see(await open(t, "/docs", { keys: "" }), "List and search orders");
});
