import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, mug } from "./harness.js";
import { field, follow, press, see, signIn, valueOf } from "./page.js";

const { server, as, b, open, create, edit, key, close } = await launch();
after(close);

test("a wrong key is refused, and a right one lasts until signing out", async (t) => {
  const page = await open(t, "/", { keys: "" });
  await field(page, "API key").fill("olk_wrong");
  await press(page, "Sign in");
  await see(page, "That key is not known");
  await signIn(page, await server.run("keys", "env"));
  await page.reload();
  await see(page, "clerk-a · writer");
  assert.ok(!(await page.evaluate(() => JSON.stringify(sessionStorage))).includes(server.tokens.admin), "the admin's key is kept");
  await press(page, "Sign out");
  await page.reload();
  await see(page, "Paste a key");
});

test("markup in every field, and in an actor's name, stays text", async (t) => {
  const markup = `<script>alert(1)</script><img src=x onerror=alert(1)>`;
  const token = await key(markup);
  const address = Object.fromEntries(["name", "line1", "line2", "city", "region", "postal_code"].map((part) => [part, markup]));
  const customer = await b.customers.create({ name: markup });
  const order = await create({ customer_id: customer.id, payments: [{ kind: "charge", amount: 1, method: markup, reference: markup }] });
  const page = await open(t, `/#/orders/${order.id}`, { keys: token });
  const staysText = async (where: string): Promise<void> => {
    await see(page.locator(where), markup);
    assert.equal(await page.locator("body script, img[src=x]").count(), 0);
  };
  await field(page, "Note").fill(`${markup}!`);
  await edit(order, { reference: markup, note: markup, metadata: { [markup]: markup, ["__proto__"]: "x" }, shipping_address: address, lines: [{ ...mug, sku: markup, name: markup }] }, as(token));
  await staysText(".notice.warn");
  await press(page, "Save");
  await page.getByRole("radio", { name: "Theirs" }).check();
  await staysText(".conflict");
  await press(page, "Save with these choices");
  await see(page, "Saved as version");
  assert.equal(await valueOf(page, "SKU"), markup);
  await as(token).orders.lease(order.id);
  for (const where of [".masthead", ".chosen", ".payments", ".differences", ".address", ".notice.warn"]) await staysText(where);
  await follow(page, "Orders");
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

test("the API's documentation needs no other host, and its example of a create can be run twice", async (t) => {
  const page = await open(t, "/docs", { keys: "" });
  await press(page, "Authorize");
  await page.locator(".auth-container input").fill(server.tokens.clerkA);
  await page.locator(".auth-btn-wrapper .authorize").click();
  await page.locator(".auth-btn-wrapper .btn-done").click();
  await page.getByText("Create an order", { exact: true }).click();
  await press(page, "Try it out");
  for (let run = 0; run < 2; run++) {
    const [response] = await Promise.all([page.waitForResponse((each) => each.request().method() === "POST"), press(page, "Execute")]);
    assert.equal(response.status(), 201);
  }
});
