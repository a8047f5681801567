import assert from "node:assert/strict";
import { after, describe, test, type TestContext } from "node:test";
import type { Locator, Page } from "playwright-core";
import { launch, mug } from "./harness.js";
import { field, isShown, line, pay, press, race, see, seeNo, twoEditors, valueOf } from "./page.js";
import { lostRequest } from "./proxy.js";

const { server, as, b, admin, open, openOrder, read, edit, remove, payments, key, close } = await launch();
after(close);

const side = (page: Page, at: string, name: string): Locator => page.getByRole("group", { name: at, exact: true }).getByRole("radio", { name });

/** Both change the note and the shipping, and clerk-a has chosen for each. */
async function chosen(t: TestContext) {
  const opened = await openOrder(t);
  const { order, page } = opened;
  await field(page, "Note").fill("mine");
  await field(page, "Shipping").fill("8");
  await edit(order, { note: "theirs", shipping: 300 });
  await press(page, "Save");
  await side(page, "Note", "Yours").check();
  await side(page, "Shipping", "Theirs").check();
  return opened;
}

describe("a conflict", { concurrency: 3 }, () => {
  test("of separate edits merges with one press, and names everyone who saved", async (t) => {
    const { order, page } = await openOrder(t);
    await field(page, "Note").fill("mine");
    await edit(order, { shipping: 300 });
    await edit(order, { discount: 100 }, as(await key("warehouse")));
    await see(page, "clerk-b and warehouse changed Shipping and Discount");
    await press(page, "Save");
    await see(page, "clerk-b and warehouse saved first");
    await see(page.locator(".conflict"), "Shipping: 0.00 USD to 3.00 USD");
    await press(page, "Merge and save");
    await see(page, "Saved as version 4");
    const { note, shipping, discount } = await read(order);
    assert.deepEqual([note, shipping, discount, await valueOf(page, "Shipping")], ["mine", 300, 100, "3.00"]);
  });

  test("is saved with its choices by the top Save, also after an unrelated change", async (t) => {
    const { order, page } = await chosen(t);
    await edit(order, { email: "third@example.com" });
    await see(page, "collide with version 3");
    await press(page, "Save");
    await see(page, "Saved as version 4");
    const { note, shipping, email } = await read(order);
    assert.deepEqual([note, shipping, email], ["mine", 300, "third@example.com"]);
  });

  test("keeps its choices through a change that the console had not heard of, and through a reload", async (t) => {
    const { order, page, proxy } = await chosen(t);
    const blindness = proxy.fail(/^GET .*(revisions|changes)$/, () => new Promise(() => undefined));
    await edit(order, { email: "third@example.com" });
    await press(page, "Save with these choices");
    blindness.end();
    await see(page, /your choices are kept|Saved as version 4/);
    await page.reload();
    await see(page, /collide with version 3|Version 4/);
    if (await isShown(page, "collide")) await press(page, "Save with these choices");
    await see(page, "Version 4 · clerk-a");
    const { note, shipping } = await read(order);
    assert.deepEqual([note, shipping], ["mine", 300]);
  });

  test("asks again, and says why, only where a value has changed since the choice", async (t) => {
    const { order, page } = await chosen(t);
    await edit(order, { note: "third" });
    await see(page, "One of these has changed since you chose");
    assert.deepEqual([await side(page, "Note", "Yours").isChecked(), await side(page, "Shipping", "Theirs").isChecked()], [false, true]);
    await press(page, "Save");
    await see(page, "Choose which to keep at each collision");
    assert.equal((await read(order)).version, 3);
  });

  test("stays open through typing, which goes into the merge", async (t) => {
    const { order, page } = await chosen(t);
    await field(page, "Email").pressSequentially("late@example.com");
    await page.keyboard.press("Control+s");
    await see(page, "Saved as version 3");
    const { note, email } = await read(order);
    assert.deepEqual([note, email], ["mine", "late@example.com"]);
  });

  test("says that the order was deleted, and its typing can become a new order", async (t) => {
    const { order, page } = await chosen(t);
    await remove(order);
    await see(page, "clerk-b deleted this order. Your typing is still here");
    await field(page, "Note").press("x");
    assert.deepEqual([await isShown(page, "nothing left to merge with"), await isShown(page, "clerk-b deleted"), await valueOf(page, "Note")], [true, true, "mine"]);
    await press(page, "Copy it to a new order");
    await press(page, "Create order");
    await see(page, "Version 1 · clerk-a");
    const { note, shipping, lines } = await read({ id: Number(page.url().split("/").pop()) });
    assert.deepEqual([note, shipping, lines.map(({ sku }) => sku)], ["mine", 800, ["A-1"]]);
  });

  test("does not offer a quantity on an order that has shipped since", async (t) => {
    const { order, page } = await openOrder(t, { status: "confirmed" });
    await field(line(page, 1), "Quantity").fill("1");
    await field(page, "Note").fill("mine");
    await edit(order, { status: "shipped", note: "theirs" });
    await press(page, "Save");
    await see(page, "The order is shipped, so this can no longer change: Quantity of Mug (A-1).");
    assert.equal(await side(page, "Quantity of Mug (A-1)", "Yours").count(), 0);
    assert.doesNotMatch(await page.locator("main").innerText(), /[\da-f]{8}-[\da-f]{4}/);
    await side(page, "Quantity of Mug (A-1)", "Theirs").check();
    await side(page, "Note", "Yours").check();
    await press(page, "Save with these choices");
    await see(page, "Saved as version 3");
    const { note, lines } = await read(order);
    assert.deepEqual([note, lines[0]?.quantity], ["mine", 2]);
  });

  test("with a shipment names the line, and offers to take the cut back", async (t) => {
    const { order, page } = await openOrder(t, { status: "confirmed" });
    await field(line(page, 1), "Quantity").fill("1");
    await field(page, "Note").fill("mine");
    await (await b.orders.get(order.id)).addShipment({ items: [{ line_id: order.lines[0]?.id ?? "", quantity: 2 }] });
    await press(page, "Save");
    await see(page, "2 of Mug (A-1) shipped already");
    await press(page, "Restore the quantity");
    await see(page, "so both can be kept");
    await press(page, "Merge and save");
    await see(page, "Saved as version 3");
    assert.equal((await read(order)).note, "mine");
  });

  test("between currencies shows each side in its own", async (t) => {
    const { order, page } = await openOrder(t);
    await field(page, "Shipping").fill("8");
    await edit(order, { currency: "JPY", shipping: 700, lines: [{ ...mug, id: order.lines[0]?.id }] });
    await press(page, "Save");
    await see(page.locator(".choice"), "700 JPY");
    await see(page.locator(".choice"), "8.00 USD");
  });

  test("never brings erased data back", async (t) => {
    const { order, page } = await openOrder(t, { email: "buyer@example.com" });
    await field(page, "Email").fill("buyer2@example.com");
    await (await admin.orders.get(order.id)).erase();
    await press(page, "Save");
    await see(page, "Personal data has been erased since you loaded this");
    await press(page, "Discard my edits");
    await see(page, "Version 2 · admin");
    assert.equal(await valueOf(page, "Email"), "");
  });

  test("keeps a payment from being recorded on a balance that has changed", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const blindness = proxy.fail(/^GET /, lostRequest);
    await (await b.orders.get(order.id)).addPayment({ kind: "charge", amount: 2000 });
    await pay(page, "5");
    await see(page, "The payment of 5.00 USD was not recorded");
    await see(page, "The balance is 5.00 USD");
    blindness.end();
    await press(page, "Record payment");
    await see(page, "Payment of 5.00 USD recorded");
    assert.deepEqual(await payments(order), ["charge 2000", "charge 500"]);
  });

  test("that stands before an action is merged first, and the action keeps its typing", async (t) => {
    const { order, page } = await openOrder(t);
    await field(page, "Note").fill("mine");
    await edit(order, { shipping: 100 });
    await pay(page, "7");
    await press(page, "Merge and save");
    await see(page, "The balance is 26.00 USD");
    await press(page, "Record payment");
    await see(page, "Payment of 7.00 USD recorded");
    assert.deepEqual([(await read(order)).note, await payments(order)], ["mine", ["charge 700"]]);
  });
});

describe("the two-editor view", { concurrency: 2 }, () => {
  test("explains ETag and If-Match, and its guide and both panes keep up", async (t) => {
    const page = await open(t, "/");
    const { a, b: other, id } = await race(page, "merge");
    await see(page, "A label for one exact version of the order");
    await see(page, "only if the order is still the one that I saw");
    await see(page.locator(".guide"), "412 Precondition Failed");
    const [refused] = await page.locator(".requests tbody tr", { hasText: "PATCH" }).allInnerTexts();
    assert.match(refused ?? "", /clerk-b\s+PATCH \/orders\/\d+\s+"1\.\w+"\s+412\s+"2\.\w+"/);
    await press(other, "Merge and save");
    await see(other, "Saved as version 3");
    await see(page.locator(".guide"), `Both clerks hold version 3, whose ETag is ${(await read({ id })).etag}`);
    await seeNo(a, "Saved as");
    for (const pane of [a, other]) assert.deepEqual([await valueOf(pane, "Note"), await valueOf(pane, "Shipping")], ["Call before delivery", "8.00"]);
  });

  test("works with one key, and shows what a lease does", async (t) => {
    const page = await open(t, "/", { keys: server.tokens.clerkA });
    const { a, b: other } = await twoEditors(page);
    await press(a, "Take lease");
    await see(page.locator(".guide"), "clerk-a on the left holds a lease");
    await field(other, "Note").fill("blocked");
    await press(other, "Save");
    await see(page.locator(".guide"), "423 Locked");
    await press(a, "Release lease");
    await seeNo(page.locator(".guide"), "423 Locked");
  });
});
