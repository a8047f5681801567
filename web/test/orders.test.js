import assert from "node:assert/strict";
import { after, test } from "node:test";
import { errorAt, field, launch, mug, press, see, signIn } from "./harness.js";

const { server, open, create, read, edit, key, close } = await launch();
after(close);

test("a wrong key is refused, and a right one lasts until signing out", async (t) => {
  const page = await open(t, "/", { keys: "" });
  await field(page, "API key").fill("olk_wrong");
  await press(page, "Sign in");
  assert.match((await errorAt(field(page, "API key"))) ?? "", /does not accept/);
  await signIn(page, server.tokens.clerkA);
  await page.reload();
  await see(page, "No orders yet");
  await press(page, "Sign out");
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
});

test("an order is created in its currency's decimals, with errors at their fields", async (t) => {
  const page = await open(t, "/#/orders/new");
  await field(page, "Currency").fill("jpy");
  await press(page, "Add line");
  await field(page, "Unit price").fill("1.005");
  await press(page, "Create order");
  assert.equal(await errorAt(field(page, "Unit price")), "Use a whole number.");
  await field(page, "Currency").fill("KWD");
  await press(page, "Create order");
  assert.match((await errorAt(field(page, "SKU"))) ?? "", /^Must|^Is/); // from the server's 422
  await field(page, "SKU").fill("K-1");
  await field(page, "Tax rate (%)").fill("8.875");
  assert.equal(await page.locator(".totals, .line-total:not(:empty)").count(), 0);
  await press(page, "Create order");
  await see(page, "Version 1");
  await see(page, "1.094 KWD");
  const { lines, totals } = await read({ id: Number(page.url().split("/").pop()) });
  assert.deepEqual([lines[0].unit_price, totals.total], [1005, 1094]);
});

test("a save writes what was edited and nothing else, and the history shows it", async (t) => {
  const order = await create({ note: "a\r\nb", reference: "two\nlines", metadata: { old: "1", kept: "2" } });
  const page = await open(t, `/#/orders/${order.id}`);
  await page.getByText("Shipping address").click();
  await field(page, "City").first().fill("Albany");
  await field(page, "Key").last().fill("__proto__");
  await field(page, "Status").selectOption("confirmed");
  await press(page, "Save");
  await see(page, "Saved as version 2");
  const saved = await read(order);
  assert.deepEqual([saved.note, saved.reference, saved.status, saved.shipping_address?.city], [order.note, order.reference, "confirmed", "Albany"]);
  assert.deepEqual(Object.entries(saved.metadata), [["__proto__", "1"], ["kept", "2"]]);
  await page.locator(".history summary").click();
  await see(page, "Status: draft → confirmed");
});

test("a country is taken in either case, and a refused one is marked", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`);
  await page.getByText("Shipping address").click();
  const country = field(page, "Country").first();
  await country.fill("uk");
  await press(page, "Save");
  assert.ok(await errorAt(country)); // from the server's 422
  await country.fill(" us");
  await press(page, "Save");
  await see(page, "Saved as version 2");
  assert.equal((await read(order)).shipping_address?.country, "US");
});

test("a bad value on another page of 1,000 lines gets the focus", async (t) => {
  const order = await create({ lines: Array.from({ length: 1000 }, (_, i) => ({ ...mug, sku: `A-${i}` })) });
  const page = await open(t, `/#/orders/${order.id}`);
  await press(page, "Next");
  await field(page.getByRole("group", { name: "line 90" }), "Quantity").fill("0");
  await press(page, "Previous");
  await press(page.getByRole("group", { name: "line 1", exact: true }), "Remove line");
  await press(page, "Save");
  await page.getByRole("group", { name: "line 89" }).locator("[aria-invalid]:focus").fill("7");
  await press(page, "Save");
  await see(page, "Saved as version 2");
  assert.deepEqual((await read(order)).lines.map((line) => [line.id, line.quantity]), order.lines.map((line, i) => [line.id, i === 89 ? 7 : 2]).slice(1));
});

test("the list pages and filters", async (t) => {
  for (let i = 0; i < 26; i++) await create({ reference: `page-${i}`, status: "cancelled" });
  const page = await open(t, "/#/orders?status=cancelled");
  await page.getByRole("link", { name: "Older" }).click();
  await see(page, "page-0");
  assert.equal(await page.locator("tbody tr").count(), 1);
  await field(page, "Reference").fill("absent");
  await press(page, "Filter");
  await see(page, "No orders match");
});

test("a reader sees no write controls", async (t) => {
  const page = await open(t, `/#/orders/${(await create()).id}`, { keys: await key("auditor", "reader") });
  await see(page, "Created");
  assert.deepEqual(await page.getByRole("button").allTextContents(), ["Sign out"]);
  assert.equal(await page.locator("main :is(:read-write, select:enabled)").count(), 0);
});

test("leaving unsaved edits asks first, and deleting an order does too", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`);
  await field(page, "Note").fill("half a thought");
  for (const name of ["Orders", "API"]) {
    await Promise.all([page.waitForEvent("dialog").then((dialog) => dialog.dismiss()), page.getByRole("link", { name }).click({ noWaitAfter: true })]);
    await page.waitForFunction((id) => location.hash === `#/orders/${id}`, order.id);
    assert.equal(await field(page, "Note").inputValue(), "half a thought");
  }
  page.once("dialog", (dialog) => dialog.accept());
  await press(page, "Delete order");
  await see(page, "New order");
  await assert.rejects(read(order), /"deleted"/);
});

test("a collision can be resolved by keyboard alone, on a narrow screen", async (t) => {
  const order = await create();
  const page = await open(t, "/", { viewport: { width: 360, height: 740 } });
  const fits = async () => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  /** @param {import("playwright-core").Locator} target @param {string} keystroke */
  const reach = async (target, keystroke) => {
    for (let i = 0; i < 40 && !(await target.evaluate((e) => e === document.activeElement)); i++) await page.keyboard.press(keystroke);
    assert.equal(await target.evaluate((e) => getComputedStyle(e).outlineStyle), "solid");
    await fits();
  };
  await reach(page.getByRole("link", { name: `Order ${order.id}` }), "Tab");
  await page.keyboard.press("Enter");
  await reach(field(page, "Reference"), "Tab");
  await page.keyboard.type("typed");
  await edit(order, { reference: "theirs" });
  await page.keyboard.press("Enter");
  await reach(page.getByRole("radio", { name: "Theirs" }), "Tab");
  for (const keystroke of ["ArrowDown", "Tab", "Enter"]) await page.keyboard.press(keystroke);
  await see(page, "Saved as version 3");
  assert.equal((await read(order)).reference, "typed");
});
