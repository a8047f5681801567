import assert from "node:assert/strict";
import { after, test } from "node:test";
import { field, launch, press, race, see, signIn, twoEditors } from "./harness.js";

const { server, api, open, create, read, edit, close } = await launch();
after(close);

test("disjoint edits merge with one click", async (t) => {
  const page = await open(t, "/", { keys: await server.run("keys", "env") });
  const { b, id } = await race(page, "merge");
  const refused = await page.getByRole("row").filter({ has: page.getByText("412", { exact: true }) }).textContent();
  assert.match(refused ?? "", /^clerk-bPATCH \/orders\/\d+"1\.\w+"412"2\.\w+"$/);
  await press(b, "Merge and save");
  await see(b, "Saved as version 3");
  const { note, shipping } = await read({ id });
  assert.deepEqual([note, shipping], ["Call before delivery", 800]);
});

test("a collision shows three sides, and keeps what was typed", async (t) => {
  const { b, id } = await race(await open(t, "/"), "collide");
  assert.deepEqual(await b.locator(".side").allTextContents(),
    ["Base (version 1)Deliver on Friday", "Theirs (clerk-a)Call before delivery", "YoursLeave at the door"]);
  assert.equal(await b.getByRole("textbox", { name: "Note" }).inputValue(), "Leave at the door");
  await b.getByRole("radio", { name: "Yours" }).check();
  await press(b, "Save with these choices");
  await see(b, "Saved as version 3");
  assert.equal((await read({ id })).note, "Leave at the door");
});

test("each field has its own choice, and a third edit asks again", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`);
  await field(page, "Note").fill("mine");
  await field(page, "Quantity").fill("5");
  const second = await edit(order, { note: "second", lines: [{ ...order.lines[0], quantity: 9 }] });
  await press(page, "Save");
  const choose = async () => {
    await page.getByRole("group", { name: "Note" }).getByRole("radio", { name: "Theirs" }).check();
    await page.getByRole("group", { name: "Line A-1 · Quantity" }).getByRole("radio", { name: "Yours" }).check();
    await press(page, "Save with these choices");
  };
  await see(page, "saved version 2 first");
  await edit(second, { note: "third" });
  await choose();
  await see(page, "saved version 3 first");
  await choose();
  await see(page, "Saved as version 4");
  const { note, lines } = await read(order);
  assert.deepEqual([note, lines[0].quantity], ["third", 5]);
});

test("a lease holds the other editor off until it is released", async (t) => {
  const page = await open(t, "/");
  const { a, b, id } = await twoEditors(page);
  await press(a, "Take lease");
  await see(b, "clerk-a holds a lease");
  await field(b, "Note").fill("waited");
  await press(b, "Save");
  await see(page, "423: the other clerk");
  await field(a, "Shipping").fill("9");
  await press(a, "Save");
  await see(a, "Saved as version 2");
  await press(a, "Renew");
  await see(page, /\/renew$/);
  await press(a, "Release lease");
  await see(a, "Take lease");
  await press(b, "Save");
  await press(b, "Merge and save");
  await see(b, "Saved as version 3");
  const { items } = await api("GET", `/orders/${id}/lease-events`);
  assert.deepEqual(items.map((/** @type {{action: string}} */ event) => event.action), ["acquired", "renewed", "released"]);
});

test("a second tab does not inherit a lease, and its holder hears when it is broken", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`);
  await press(page, "Take lease");
  await see(page, "You hold the lease");
  // A tab opened by script starts with a copy of sessionStorage, as a duplicated one does.
  const [tab] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open(location.href))]);
  await see(tab, "in another tab");
  const { items } = await api("GET", `/orders/${order.id}/leases`);
  await api("DELETE", `/leases/${items[0].id}`, undefined, { token: server.tokens.admin });
  await see(page, "Your lease has ended");
});

test("a lease can be taken from a form that is out of date, and the typing stays", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`);
  await field(page, "Note").fill("mine");
  await edit(order, { shipping: 100 });
  await press(page, "Take lease");
  await see(page, "You hold the lease");
  await press(page, "Save");
  await press(page, "Merge and save");
  await see(page, "Saved as version 3");
  const { note, shipping } = await read(order);
  assert.deepEqual([note, shipping], ["mine", 100]);
});

test("a change between loading and following is noticed", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`, { keys: "" });
  await page.route(/after=now/, (route) => edit(order, { note: "in the gap" }).then(() => route.continue()), { times: 1 });
  await signIn(page, server.tokens.clerkA);
  await see(page, "clerk-b saved version 2 (Note)");
  await press(page, "Load it");
  await see(page, "Version 2 · clerk-b");
  assert.equal(await field(page, "Note").inputValue(), "in the gap");
});

test("a window without the focus holds no connection, and still hears of changes", async (t) => {
  const order = await create();
  const page = await open(t, "/");
  await page.evaluate((id) => {
    document.hasFocus = () => false;
    location.hash = `#/orders/${id}`;
  }, order.id);
  assert.match((await page.waitForRequest(/after=(?!now)/)).url(), /wait_seconds=0/);
  await edit(order, { note: "x" });
  await see(page, "clerk-b saved version 2");
});

test("a payment is not recorded on a stale balance", async (t) => {
  const order = await create();
  const page = await open(t, `/#/orders/${order.id}`);
  await field(page, "Amount").fill("10");
  await edit(order, { shipping: 100 });
  await press(page, "Record payment");
  await see(page, "the payment was not recorded");
  await press(page, "Record payment");
  await see(page, "Payment recorded");
  assert.deepEqual((await read(order)).payments.map(({ amount }) => amount), [1000]);
});
