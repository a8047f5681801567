// Orders with members that the console has no fields for.
/** @import { Page } from "playwright-core" */
/** @import { Order } from "../static/assets/types.js" */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { errorAt, field, launch, mug, press, see, seeNo } from "./harness.js";

const { api, open, create, read, edit, close } = await launch();
after(close);

const cheese = { name: "Cheese", quantity: 0.55, unit: "kg", unit_price: 12000, price_per: 10, discount: 60, tax_rate_ppm: 70000, metadata: { lot: "7" } };

/** A confirmed order of 30.02 EUR with gross prices, part of which has shipped. @returns {Promise<Order>} */
async function createInvoiced() {
  const order = await create({
    currency: "EUR", status: "confirmed", email: "buyer@example.com", placed_at: "2020-02-03T04:05:06Z",
    prices_include_tax: true, tax_rate_ppm: 190000, shipping_tax_rate_ppm: 190000, tax_rounding: "line", rounding: 2,
    shipping_address: { company: "Example Ltd", city: "Bonn", phone: "+49 228 0" },
    lines: [cheese, mug, { sku: "VOUCHER", quantity: 1, unit_price: -100 }],
  });
  const parcel = { carrier: "DHL", items: [{ line_id: order.lines[0].id, quantity: 0.25 }] };
  return api("POST", `/orders/${order.id}/shipments`, parcel, { etag: order.etag });
}

/** What an edit of quantities, the note and the city must leave alone. @param {Order} order */
function untouched(order) {
  const edited = ["quantity", "note", "city", "total", "totals", "version", "etag", "modified_by", "modified_at"];
  return JSON.parse(JSON.stringify(order, (name, value) => (edited.includes(name) ? undefined : value)));
}

/** @param {Page} page @param {string} text */
const seeTotal = (page, text) => see(page.locator(".amounts .totals div").last(), text);

/** @param {Page} page */
const lineTotals = (page) => page.locator(".line-total").allTextContents();

test("a save, a merge and a resolution keep every member that has no field", async (t) => {
  const order = await createInvoiced();
  const page = await open(t, `/#/orders/${order.id}`);
  /** @param {number} version @param {number[]} quantities */
  const assertSaved = async (version, quantities) => {
    await see(page, `Saved as version ${version}`);
    const saved = await read(order);
    assert.deepEqual(untouched(saved), untouched(order));
    assert.deepEqual(saved.lines.map(({ quantity }) => quantity), quantities);
    return saved;
  };
  await field(page, "Quantity").nth(1).fill("3");
  await field(page, "City").first().fill("Köln");
  await press(page, "Save");
  await edit(await assertSaved(3, [0.55, 3, 1]), { note: "theirs" });

  await field(page, "Quantity").first().fill("0.333333");
  await press(page, "Save");
  await press(page, "Merge and save");
  const merged = await assertSaved(5, [0.333333, 3, 1]);

  await api("PATCH", `/orders/${order.id}/lines/${order.lines[0].id}`, { quantity: 0.9 }, { etag: merged.etag });
  await field(page, "Quantity").first().fill("0.7");
  await press(page, "Save");
  await page.getByRole("group", { name: "Line Cheese · Quantity" }).getByRole("radio", { name: "Yours" }).check();
  await press(page, "Save with these choices");
  await assertSaved(7, [0.7, 3, 1]);
});

test("the totals are the server's, and none is shown for an edit that it has not priced", async (t) => {
  const order = await createInvoiced();
  const page = await open(t, `/#/orders/${order.id}`);
  await seeTotal(page, "30.02 EUR");
  assert.deepEqual(await lineTotals(page), ["6.00", "25.00", "-1.00"]);
  await seeNo(page, "Unsaved");

  const quantity = field(page, "Quantity").first();
  await page.route(/merge/, async (route) => {
    assert.deepEqual([await lineTotals(page), await page.locator(".amounts dd").allTextContents()], [["", "", ""], ["–", "–", "–", "–"]]);
    await route.continue();
  }, { times: 1 });
  await quantity.fill("1.5");
  await seeTotal(page, "41.42 EUR");
  assert.deepEqual(await lineTotals(page), ["17.40", "25.00", "-1.00"]);
  assert.deepEqual(await read(order), order);

  // The server refuses less than has shipped.
  await Promise.all([page.waitForResponse((response) => response.status() === 409), quantity.fill("0.1")]);
  await seeTotal(page, "–");
  await quantity.fill("0.55");
  await seeTotal(page, "30.02 EUR");

  // Totals that include someone else's change would not be those of the form.
  await edit(order, { shipping: 500 });
  const [answer] = await Promise.all([page.waitForResponse(/merge/), quantity.fill("2")]);
  assert.equal(answer.ok(), false);
  await seeTotal(page, "–");
});

test("a currency with other decimals is refused while amounts have no field", async (t) => {
  const order = await create({ lines: [{ ...mug, unit_price: 1200, discount: 150 }] });
  const page = await open(t, `/#/orders/${order.id}`);
  await field(page, "Currency").fill("JPY");
  await press(page, "Save");
  assert.match((await errorAt(field(page, "Currency"))) ?? "", /decimals of USD/);
  await field(page, "Currency").fill("EUR");
  await seeTotal(page, "22.50 EUR");
});

test("overpaid and refunded orders say so", async (t) => {
  const order = await create();
  const pay = (/** @type {string} */ kind, /** @type {Order} */ { etag }) => (
    api("POST", `/orders/${order.id}/payments?allow_refund_due=true`, { kind, amount: 3000 }, { etag }));
  const overpaid = await pay("charge", order);
  const page = await open(t, `/#/orders/${order.id}`);
  await see(page, "Overpaid");
  await see(page, "-5.00 USD");
  await pay("refund", overpaid);
  await page.getByRole("link", { name: "Orders" }).click();
  await see(page.getByRole("row", { name: `Order ${order.id}` }), "Refunded");
});

test("the history puts shipments and the members of a line into words", async (t) => {
  const order = await createInvoiced();
  const patch = { discount: 70, tax_rate_ppm: 55000, metadata: { lot: "8" } };
  await api("PATCH", `/orders/${order.id}/lines/${order.lines[0].id}`, patch, { etag: order.etag });
  const page = await open(t, `/#/orders/${order.id}`);
  for (const index of [0, 1]) await page.locator(".history summary").nth(index).click();
  for (const text of [
    "Shipment: none → 0.25 × Cheese, DHL", "Line Cheese · Discount: 0.60 EUR → 0.70 EUR", "Line Cheese · Tax rate: 7% → 5.5%", "Line Cheese · Metadata “lot”: 7 → 8",
  ]) await see(page, text);
});
