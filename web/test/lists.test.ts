import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, describe, test } from "node:test";
import type { Page } from "playwright-core";
import { launch, mug } from "./harness.js";
import { eventually, field, follow, hasFocus, press, see } from "./page.js";
import { lostAnswers, shortPages } from "./proxy.js";

const { b, open, openProxied, create, edit, close } = await launch();
after(close);

const lists = (page: Page, ...orders: { id: number }[]) => eventually(async () => {
  assert.deepEqual(await page.locator(".results[aria-busy=false] tbody a").allInnerTexts(), orders.map(({ id }) => `Order ${id}`));
});

describe("the list of orders", { concurrency: 2 }, () => {
  test("searches and filters, and the same search again is fresh", async (t) => {
    const customer = await b.customers.create({ name: "Zed Supplies" });
    const theirs = await create({ customer_id: customer.id, placed_at: "2024-03-01T22:59:00Z", metadata: { channel: "web" } });
    const byReference = await create({ reference: "ZED-1", status: "confirmed", placed_at: "2024-03-01T23:00:00Z", lines: [{ ...mug, sku: "RARE" }] });
    const page = await open(t, "/");
    await field(page, "Search").fill("zed");
    await page.keyboard.press("Enter");
    await lists(page, byReference, theirs);
    await see(page, "Zed Supplies");
    const late = await create({ email: "zed@example.com" });
    await press(page, "Search");
    await lists(page, late, byReference, theirs);
    await field(page, "Status").selectOption("confirmed");
    await lists(page, byReference);

    await press(page, "More filters");
    for (const [values, found] of [
      [{ SKU: "RARE" }, byReference], [{ "Placed from": "2024-03-01", "Placed until": "2024-03-01" }, theirs], [{ "Metadata key": "channel", "Metadata value": "web" }, theirs],
    ] as const) {
      await follow(page, "Clear");
      for (const [label, text] of Object.entries(values)) await field(page, label).fill(text);
      await press(page, "Search");
      await lists(page, found);
    }
    await follow(page, "Clear");
    await field(page, "Customer").fill("ze");
    await press(page, "Zed Supplies");
    await lists(page, theirs);
    await field(page, "Search").fill(`#${late.id}`);
    await press(page, "Search");
    await follow(page, `Open order ${late.id}`);
    await see(page, "Version 1 ·");
  });

  test("is where it was left after Back, with what has changed since", async (t) => {
    const orders = await Promise.all(Array.from({ length: 90 }, () => create({ email: "back@example.com" })));
    const { id } = orders.toSorted((x, y) => x.id - y.id)[10] ?? { id: 0 };
    const page = await open(t, "/#/orders?q=back");
    await press(page, "Show more");
    const link = page.getByRole("link", { name: `Order ${id}`, exact: true });
    await link.scrollIntoViewIfNeeded();
    const before = await link.boundingBox();
    await link.click();
    await see(page, "Version 1 ·");
    assert.equal(await page.evaluate(() => scrollY), 0);
    await edit({ id }, { status: "confirmed" });
    await page.goBack();
    await see(page.locator("tbody"), "Confirmed");
    await hasFocus(link);
    assert.ok(Math.abs(((await link.boundingBox())?.y ?? 0) - (before?.y ?? 0)) < 5, "the list has moved");
  });

  test("skips and repeats nothing when pages are short or empty", async (t) => {
    const orders = [await create({ email: "short@example.com" }), await create({ email: "short@example.com" })] as const;
    await edit(orders[0], { note: "second" });
    await b.orders.lease(orders[0].id);
    const { page, proxy } = await openProxied(t, "/#/customers");
    proxy.fail(/^GET .*\/(orders|revisions|leases)$/, shortPages);
    await page.goto(`${proxy.url}/#/orders?q=short`);
    await lists(page, orders[1], orders[0]);
    await follow(page, `Order ${orders[0].id}`);
    await see(page, "Version 1 · Created");
    await see(page, "Leased by clerk-b");
  });

  test("exports what it has found, and nothing if the stream breaks", async (t) => {
    await create({ reference: "CSV-1", note: "Größe" });
    const { page, proxy } = await openProxied(t, "/#/orders?q=csv");
    const outage = proxy.fail(/export$/, lostAnswers["half a body"]);
    let downloads = 0;
    page.on("download", () => downloads++);
    await press(page, "Export CSV");
    await see(page, "Nothing was exported");
    outage.end();
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export CSV")]);
    assert.match(await readFile(await download.path(), "utf8"), /^\ufefforder_id,.*\r?\n\d+,1,CSV-1,.*Größe.*\r?\n$/);
    assert.equal(downloads, 1);
  });
});
