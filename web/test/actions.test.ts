// What a clerk does with an order, and how a refusal leads on.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import type { Schemas } from "@orderlock/sdk";
import { launch, mug } from "./harness.js";
import { button, field, isShown, line, pay, press, save, see, valueOf } from "./page.js";

const { server, b, open, openOrder, read, edit, payments, close } = await launch();
after(close);

const paidOrder = (): Partial<Schemas["OrderCreate"]> => ({ status: "confirmed", payments: [{ kind: "charge", amount: 2500 }] });

describe("a clerk", { concurrency: 3 }, () => {
  test("takes an order from its draft to its completion, one transaction a step", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    await field(line(page, 1), "Quantity").fill("3");
    await press(page, "Confirm");
    await press(page, "Confirm the order");
    await see(page, "Order confirmed, and your edits saved.");

    await press(page, "Ship");
    await field(page, "Mug (A-1), of 3 left").fill("4");
    await press(page, "Record shipment");
    await see(page, "That would ship 4 of Mug (A-1), of which 3 were ordered.");
    await field(page, "Mug (A-1), of 3 left").fill("1");
    await field(page, "Tracking number").fill("JD01");
    await press(page, "Record shipment");
    await see(page, "Partly shipped");
    await press(page, "Ship");
    await press(page, "Record shipment");

    await press(page, "Complete");
    await press(page, "Complete the order");
    await see(page, "37.50 USD is still to be paid.");
    await press(page, "Take the payment");
    assert.equal(await valueOf(page, "Amount"), "37.50");
    await press(page, "Record payment");
    await see(page, "Payment of 37.50 USD recorded.");
    await press(page, "Complete");
    await press(page, "Complete the order");
    await see(page, "Order completed.");

    const { status, version, shipments } = await read(order);
    assert.deepEqual([status, version, shipments.map(({ tracking, items }) => [tracking, items[0]?.quantity])], ["completed", 6, [["JD01", 1], ["", 2]]]);
    assert.deepEqual(new Set(proxy.writes.map(({ route }) => route)), new Set(["POST /transactions"]));
    assert.equal(await field(line(page, 1), "Quantity").isEditable(), false);
  });

  test("is asked before cancelling, and cancels a paid order with its refund", async (t) => {
    const { order, page } = await openOrder(t, paidOrder());
    await press(page, "Cancel order");
    await see(page, "A cancelled order is final");
    await page.keyboard.press("Escape");
    assert.equal((await read(order)).version, 1);

    await press(page, "Cancel order");
    await field(page, "Refund now").fill("10");
    await press(page, "Cancel the order for good");
    await see(page, "15.00 USD would stay paid on a cancelled order.");
    await press(page, /^Refund the 15\.00.USD too$/);
    await press(page, "Cancel the order for good");
    await see(page, "Order cancelled, with a refund of 25.00 USD.");
    const { status, version } = await read(order);
    assert.deepEqual([status, version, await payments(order)], ["cancelled", 2, ["charge 2500", "refund 2500"]]);
  });

  test("records a return, and is led from a credit alone to its refund", async (t) => {
    const { order, page } = await openOrder(t, { ...paidOrder(), currency: "JPY" });
    await press(page, "Return goods");
    await field(page, "Value of the goods").fill("1250");
    assert.equal(await valueOf(page, "Refund now"), "1250");
    await field(page, "Refund now").fill("0");
    await press(page, "Record return");
    await see(page, "That leaves 1,250 JPY due back to the customer.");
    await press(page, /^Refund the 1,250.JPY too$/);
    await press(page, "Record return");
    await see(page, "Return of 1,250 JPY recorded, with a refund of 1,250 JPY.");
    assert.deepEqual([await payments(order), (await read(order)).version], [["charge 2500", "refund 1250", "credit 1250"], 2]);
  });

  test("records an overpayment after a warning, and refunds it", async (t) => {
    const { order, page } = await openOrder(t);
    await pay(page, "83.91");
    await see(page, "That is 58.91 USD more than is owed.");
    await press(page, /^Record it, with 58\.91.USD to refund$/);
    await see(page, "Overpaid");
    await press(page, "Refund");
    await field(page, "Amount").fill("100");
    await press(page, "Record refund");
    await see(page, "Only 83.91 USD has been paid");
    await press(page, "Go back");
    await press(page, "Refund");
    await press(page, "Record refund");
    await see(page, "Refund of 58.91 USD recorded.");
    assert.equal((await read(order)).payment_status, "paid");
  });

  test("cuts a paid order and refunds the difference, without discarding the edit", async (t) => {
    const { order, page } = await openOrder(t, paidOrder());
    await field(line(page, 1), "Quantity").fill("1");
    await press(page, "Save");
    await see(page, "Your edit was not saved. That leaves 12.50 USD due back to the customer.");
    await press(page, /^Save and refund 12\.50.USD$/);
    await press(page, "Record refund");
    await see(page, "Refund of 12.50 USD recorded, and your edits saved.");
    const { lines, version, totals } = await read(order);
    assert.deepEqual([lines[0]?.quantity, version, totals.balance], [1, 2, 0]);
  });

  test("records a payment apart from an edit that is not ready", async (t) => {
    const { order, page } = await openOrder(t);
    await field(page, "Shipping").fill("tbc");
    await press(page, "Take payment");
    await field(page, "Save my edits with it").uncheck();
    await press(page, "Record payment");
    await see(page, "Payment of 25.00 USD recorded. The form has other typing");
    await save(page, "Shipping", "4");
    await see(page, "Saved as version 3");
    assert.equal((await read(order)).totals.balance, 400);
  });

  test("is not let off with a date that lacks its time", async (t) => {
    const { order, page } = await openOrder(t);
    await press(page, "Take payment");
    await field(page, "Paid at, if not now").pressSequentially("01022026");
    await press(page, "Record payment");
    await see(page, "Give both a date and a time, or neither.");
    await field(page, "Paid at, if not now").fill("2026-02-01T10:00");
    await page.keyboard.press("Control+Enter");
    await see(page, "Payment of 25.00 USD recorded.");
    assert.equal((await read(order)).payments[0]?.paid_at, "2026-02-01T09:00:00Z");
  });

  test("is told how many lines will ship, and ships one of many", async (t) => {
    const { order, page } = await openOrder(t, { status: "confirmed", lines: Array.from({ length: 120 }, (_, i) => ({ ...mug, sku: `A-${i}` })) });
    await press(page, "Ship");
    await see(page, "120 of the 120 lines");
    await press(page, "Set all to none");
    await field(page, "Mug (A-3), of 2 left").fill("1");
    await see(page, "1 of the 120 lines");
    await press(page, "Record shipment");
    await see(page, "Shipment recorded.");
    assert.deepEqual((await read(order)).shipments[0]?.items, [{ line_id: order.lines[3]?.id, quantity: 1 }]);
  });

  test("removes a shipment, which had kept the order from being cancelled", async (t) => {
    const id = crypto.randomUUID();
    const { order, page } = await openOrder(t, { status: "confirmed", lines: [{ ...mug, id }], shipments: [{ items: [{ line_id: id, quantity: 1 }] }] });
    await press(page, "Cancel order");
    await press(page, "Cancel the order for good");
    await see(page.locator(".notice"), "An order with shipments cannot be cancelled");
    await press(page, "Remove shipment 1");
    await press(page, "Remove the shipment");
    await see(page, "Shipment removed.");
    assert.deepEqual((await read(order)).shipments, []);
  });

  test("reads the history with its values, and undoes a revision that a later one collides with", async (t) => {
    const { order, page } = await openOrder(t, { shipping: 490 });
    await edit(order, { shipping: 4900, note: "first" });
    await edit(order, { note: "second" });
    await see(page.locator(".history"), "Note: first to second");
    await see(page.locator(".history"), "Shipping: 4.90 USD to 49.00 USD");
    await press(page, "Undo version 2");
    await press(page, "Undo it");
    await page.getByRole("radio", { name: "Keep it as it is now" }).check();
    await press(page, "Undo it");
    await see(page, "Version 2 undone.");
    const { shipping, note } = await read(order);
    assert.deepEqual([shipping, note], [490, "second"]);
    await edit(order, { currency: "JPY" });
    await see(page.locator(".history"), "Currency: USD to JPY");
    await see(page.locator(".history"), "Shipping: 49.00 USD to 4.90 USD");
    assert.equal(await button(page, "Erase personal data").count(), 0);
  });

  test("who is an admin erases a customer, behind a confirmation", async (t) => {
    const customer = await b.customers.create({ name: "Example Ltd", email: "gone@example.com" });
    const order = await b.orders.create({ currency: "EUR", customer_id: customer.id, note: "ring twice" });
    await customer.save({ email: "also-gone@example.com" });
    const page = await open(t, `/#/customers/${customer.id}`, { keys: server.tokens.admin });
    await see(page, "gone@example.com");
    await press(page, "Erase personal data");
    await press(page, "Erase for good");
    await see(page, `Type ${customer.id} to confirm.`);
    await page.keyboard.type(String(customer.id));
    await press(page, "Erase for good");
    await see(page, "Personal data erased.");
    await see(page.locator(".history"), "Version 3");
    assert.deepEqual([await isShown(page, "gone@example.com"), await valueOf(page, "Name"), (await read(order)).note], [false, "erased", ""]);
    assert.equal(await button(page, /^Undo/).count(), 0);
  });

  test("who is an admin opens a deleted order, and erases it", async (t) => {
    const order = await b.orders.create({ currency: "EUR", note: "personal" });
    await order.delete();
    const page = await open(t, `/#/orders/${order.id}`, { keys: server.tokens.admin });
    await see(page, "clerk-b deleted this order");
    await press(page, "Erase personal data");
    await page.getByLabel("to confirm").fill(String(order.id));
    await press(page, "Erase for good");
    await see(page, "Personal data erased.");
    assert.deepEqual([await valueOf(page, "Note"), (await b.orders.revision(order.id, 1)).note], ["", ""]);
  });
});
