// Typing into an order or a customer, and keeping what was typed.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { launch, mug } from "./harness.js";
import { errorAt, eventually, field, follow, goToList, hasFocus, isShown, line, press, save, see, seeNo, signIn, valueOf } from "./page.js";
import { lostRequest } from "./proxy.js";

const { server, b, open, openOrder, create, read, edit, key, sql, close } = await launch();
after(close);

const manyLines = (count: number) => Array.from({ length: count }, (_, i) => ({ ...mug, sku: `A-${i + 1}` }));

describe("the form", { concurrency: 3 }, () => {
  test("creates an order with every member, as a German browser writes numbers, and shows the server's totals first", async (t) => {
    const customer = await b.customers.create({ name: "Équipe Nord", addresses: [{ line1: "1 Quai", city: "Lille", country: "FR" }] });
    const page = await open(t, "/#/orders/new", { locale: "de-DE" });
    const fill = async (scope: Parameters<typeof field>[0], values: Record<string, string>) => {
      for (const [label, text] of Object.entries(values)) await field(scope, label).fill(text);
    };
    await fill(page, { "Reference": "ALL-1", "Email": " buyer@example.com ", "Placed": "2024-03-01T09:30", "Currency": "eur", "Note": "ring\ntwice", "Customer": "éq" });
    await press(page, "Create order");
    await see(page, "Choose a customer from the matches");
    await press(page, "Équipe Nord");
    await press(page, "Add line");
    await press(page, "More of line 1");
    await fill(line(page, 1), { "SKU": "TEA", "Name": "Tea", "Quantity": "0,55", "Unit price": "1.200", "Unit": "kg", "Units in the price": "10", "Line discount": "1,00", "Line tax rate (%)": "7" });
    await press(line(page, 1), "Add key");
    await fill(line(page, 1), { "Key 1": "lot", "Value 1": "L9" });
    await fill(page, { "Discount": "5,00", "Shipping": "4,9", "Tax rate (%)": "19%", "Tax on shipping (%)": "19", "Cash rounding": "-0,02" });
    await field(page, "Round tax").selectOption("line");
    await field(page, "Prices include tax").check();
    await page.getByText("Shipping address").click();
    await press(page, "Use 1 Quai, Lille, FR");
    await page.getByText("Billing address").click();
    await fill(field(page, "Billing address"), { City: "Troy", Country: "us" });
    await see(page.locator(".totals"), "64,88 EUR");
    await press(page, "Create order");
    await see(page, "Version 1 · clerk-a");

    const { lines: [tea], totals, shipping_address, billing_address, ...order } = await read({ id: Number(page.url().split("/").pop()) });
    assert.deepEqual(order, {
      ...order, reference: "ALL-1", email: "buyer@example.com", placed_at: "2024-03-01T08:30:00Z", currency: "EUR", note: "ring\ntwice", customer_id: customer.id,
      discount: 500, shipping: 490, tax_rate_ppm: 190_000, shipping_tax_rate_ppm: 190_000, rounding: -2, tax_rounding: "line", prices_include_tax: true,
    });
    assert.deepEqual(tea, { ...tea, sku: "TEA", name: "Tea", quantity: 0.55, unit_price: 120_000, unit: "kg", price_per: 10, discount: 100, tax_rate_ppm: 70_000, metadata: { lot: "L9" } });
    assert.deepEqual([totals.total, shipping_address?.city, billing_address?.country], [6488, "Lille", "US"]);
  });

  test("refuses an ambiguous number with the reason, and takes a plain one", async (t) => {
    const { order, page, proxy } = await openOrder(t, { currency: "EUR" });
    await field(page, "Shipping").fill("1.200");
    await field(line(page, 1), "Quantity").fill("2.000");
    await press(page, "Save");
    assert.match(await errorAt(field(page, "Shipping")), /1\.200 is ambiguous: it could mean 1\.20 or 1200\.00/);
    assert.match(await errorAt(field(line(page, 1), "Quantity")), /could mean 2 or 2000/);
    await field(page, "Currency").fill("JPY");
    await field(page, "Shipping").fill("12.000");
    await press(page, "Save");
    assert.match(await errorAt(field(page, "Shipping")), /could mean 12 or 12000/);
    assert.match(await errorAt(field(line(page, 1), "Unit price")), /JPY has no decimals/);
    assert.deepEqual(proxy.writes, []);

    await press(page, "Discard");
    await field(page, "Shipping").fill("5,00");
    await save(page, "Tax rate (%)", "19%");
    await see(page, "Saved as version 2");
    const { shipping, tax_rate_ppm } = await read(order);
    assert.deepEqual([shipping, tax_rate_ppm], [500, 190_000]);
  });

  test("sends what was edited and nothing else, and puts the server's errors at their fields", async (t) => {
    await create({ reference: "TAKEN" });
    const { order, page, proxy } = await openOrder(t, { metadata: { kept: "1", gone: "2" }, shipping_address: { city: "Leeds" }, placed_at: "2024-03-01T09:30:17.5Z" });
    await page.getByText("Shipping address").click();
    await save(page, "Country", "uk");
    assert.match(await errorAt(field(page, "Country")), /ISO 3166/);
    await field(page, "Country").fill("gb");
    await save(page, "Reference", "TAKEN");
    await see(page, /Order \d+ already has that reference/);
    await field(page, "Reference").fill("");
    await press(page, `Remove key ${Object.keys(order.metadata).indexOf("gone") + 1}`);
    await press(page, "Save");
    await see(page, "Saved as version 2");
    assert.deepEqual(JSON.parse(proxy.writes.at(-1)?.body ?? ""), { metadata: { gone: null, kept: "1" }, shipping_address: { country: "GB" } });
  });

  test("shows no total that the server has not given for the form as it stands", async (t) => {
    const { page, proxy } = await openOrder(t);
    const total = page.locator(".prices .totals div").last();
    const outage = proxy.fail(/^PREVIEW/, lostRequest);
    await field(line(page, 1), "Quantity").fill("3");
    await outage.struck();
    assert.match(await total.innerText(), /^Total\s+–$/);
    outage.end();
    await see(total, "37.50 USD");
    await field(page, "Discount").fill("40");
    await see(page, "The discount of 40.00 USD is more than the lines come to, 37.50 USD.");
  });

  test("stays at line 297 of 300 through a save, and goes to a bad value on another page", async (t) => {
    const { order, page } = await openOrder(t, { lines: manyLines(300) });
    await field(page, "Page of lines").selectOption({ label: "251 to 300 of 300" });
    const quantity = field(line(page, 297), "Quantity");
    await quantity.fill("9");
    const before = await quantity.boundingBox();
    await press(page, "Save");
    await see(page, "Saved as version 2");
    assert.ok(Math.abs(((await quantity.boundingBox())?.y ?? 0) - (before?.y ?? 0)) < 60, "the line has moved");
    assert.equal((await read(order)).lines[296]?.quantity, 9);

    await field(line(page, 298), "SKU").fill("");
    await field(line(page, 298), "Name").fill("");
    await press(page, "Previous lines");
    await press(page, "Save");
    await hasFocus(field(line(page, 298), "SKU"));
  });

  test("takes a scanner's Enter for the end of a field", async (t) => {
    const page = await open(t, "/#/orders/new");
    await press(page, "Add line");
    await page.keyboard.type("4006381333931\n");
    await hasFocus(field(line(page, 1), "Name"));
    assert.deepEqual([await valueOf(page, "SKU"), await isShown(page, "not saved"), page.url().endsWith("/new")], ["4006381333931", false, true]);
    await page.keyboard.type("Mug\n2\n9.99\n\n");
    await hasFocus(field(line(page, 2), "SKU"));
    assert.equal(await valueOf(line(page, 1), "Quantity"), "2");
  });

  test("keeps a draft through leaving and a reload, still on the version that it was made on", async (t) => {
    const { order, page } = await openOrder(t);
    await field(page, "Note").fill("mine");
    await field(page, "Shipping").fill("half typed");
    await goToList(page);
    await edit(order, { note: "theirs" });
    await page.reload();
    await see(page, `Order ${order.id} has typing that is not saved.`);
    await follow(page, "Open it");
    await see(page, "That is version 2, and you are looking at version 1.");
    assert.deepEqual([await valueOf(page, "Note"), await valueOf(page, "Shipping")], ["mine", "half typed"]);
  });

  test("keeps a draft when its key is revoked, for whoever signs in at that screen", async (t) => {
    const { order, page } = await openOrder(t, {}, { keys: await key("revoked") });
    await field(page, "Note").fill("typed before");
    await server.run("keys", "revoke", "revoked");
    await see(page, "You have been signed out");
    await signIn(page, server.tokens.clerkA);
    await press(page, "Save");
    await see(page, "Saved as version 2");
    assert.equal((await read(order)).note, "typed before");
  });

  test("keeps a draft through signing out, for its author alone", async (t) => {
    const { page } = await openOrder(t);
    await field(page, "Note").fill("private");
    for (const [keys, note] of [[server.tokens.clerkA, "private"], [server.tokens.clerkB, ""]] as const) {
      await press(page, "Sign out");
      await signIn(page, keys);
      assert.equal(await valueOf(page, "Note"), note);
    }
  });

  test("follows a script's change, and words a refusal by the database's owner", async (t) => {
    await sql("ALTER TABLE orders ADD CONSTRAINT no_express CHECK (note <> 'express')");
    const { order, page } = await openOrder(t);
    await sql(`UPDATE orders SET shipping = 499 WHERE id = ${order.id}`);
    await see(page, /sql:\w+ changed Shipping/);
    await save(page, "Note", "express");
    await see(page, /Your edit was not saved\..*no_express/);
    await save(page, "Note", "standard");
    await seeNo(page, "no_express");
  });

  test("does not call a write saved that the owner's trigger has altered", async (t) => {
    await sql(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.status := OLD.status; NEW.note := OLD.note; RETURN NEW; END';
      CREATE TRIGGER hold BEFORE UPDATE ON orders FOR EACH ROW WHEN (OLD.reference = 'HELD') EXECUTE FUNCTION hold()`);
    const { page } = await openOrder(t, { reference: "HELD", payments: [{ kind: "charge", amount: 100 }] });
    await field(page, "Shipping").fill("1");
    await save(page, "Note", "mine");
    await see(page, "Your edit was accepted, but a rule in the database stored something else for Note.");
    await press(page, "Cancel order");
    await press(page, "Cancel the order for good");
    await see(page, "The cancellation was accepted, but a rule in the database stored something else for Status.");
  });

  test("is not moved under the pointer by a colleague's news", async (t) => {
    const { order, page } = await openOrder(t);
    const before = await line(page, 1).boundingBox();
    await edit(order, { shipping: 1 });
    await b.orders.lease(order.id);
    await see(page, "Leased by clerk-b");
    await see(page, "clerk-b changed Shipping");
    assert.deepEqual(await line(page, 1).boundingBox(), before);
  });

  test("creates and edits a customer, who cannot be deleted with an order", async (t) => {
    const page = await open(t, "/#/customers/new");
    await press(page, "Create customer");
    assert.match(await errorAt(field(page, "Name")), /blank|empty/);
    await field(page, "Name").fill("Example Ltd");
    await press(page, "Add address");
    await field(page, "City").fill("Albany");
    await press(page, "Create customer");
    await see(page, "Version 1 · clerk-a");
    const id = Number(page.url().split("/").pop());
    await save(page, "City", "Troy");
    await eventually(async () => { assert.deepEqual((await b.customers.get(id)).value.addresses.map(({ city }) => city), ["Troy"]); });
    const order = await create({ customer_id: id });
    await press(page, "Delete customer");
    await press(page, "Delete for good");
    await follow(page, "See their orders");
    await see(page, "1 in all.");
    await see(page, `Order ${order.id}`);
  });

  test("gives a reader no control that writes", async (t) => {
    const { order, page } = await openOrder(t, {}, { keys: await key("auditor", "reader") });
    await edit(order, { note: "x" });
    await see(page.locator(".history"), "Version 2");
    assert.deepEqual(await page.locator("main button").allInnerTexts(), ["Dismiss", "More"]);
    assert.equal(await page.locator("main :is(input, textarea, select):not([readonly], :disabled)").count(), 0);
  });
});
