// What a person sees, and what the database holds, when the answer to a write is lost.
// These tests use only labels, words on the page and HTTP, so they hold for any build of the console.
/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */
/** @import { Lease, Order } from "../static/assets/types.js" */
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { field, launch, press, see, seeNo } from "./harness.js";
import { hang, lateAnswer, lostAnswers, lostRequest } from "./proxy.js";

const { server, api, openProxied, create, read, edit, key, close } = await launch();
after(close);

const routes = {
  create: /^POST \/orders$/, save: /^PATCH /, merge: /^POST .*\/merge$/, pay: /^POST .*\/payments$/, delete: /^DELETE \/orders/,
  take: /^POST .*\/leases$/, renew: /^POST .*\/renew$/, release: /^DELETE \/leases/, listLeases: /^GET .*\/leases$/,
};
const unknown = "It is not yet known whether";
const holding = "You hold the lease";

/** Opens a new order behind a proxy, and accepts every question. @param {TestContext} t @param {{keys?: string}} [options] */
async function openOrder(t, options) {
  const order = await create();
  const { page, proxy } = await openProxied(t, `/#/orders/${order.id}`, options);
  page.on("dialog", (dialog) => dialog.accept());
  await see(page, "Version 1");
  return { order, page, proxy };
}

/** @param {Page} page @param {string} amount */
async function pay(page, amount) {
  await field(page, "Amount").fill(amount);
  await press(page, "Record payment");
}

/** @param {Page} page @param {string} label @param {string} text */
async function save(page, label, text) {
  await field(page, label).fill(text);
  await press(page, "Save");
}

/** @param {Page} page @param {string} note */
async function createWithNote(page, note) {
  await page.getByRole("textbox", { name: "Note" }).fill(note);
  await press(page, "Create order");
}

/** Activates a button even if the page has put it out of reach. @param {Page} page @param {string} name */
const pressAnyway = (page, name) => page.locator("button", { hasText: new RegExp(`^${name}$`) }).dispatchEvent("click");

/** @param {Page} page */
async function goToList(page) {
  await page.getByRole("link", { name: "Orders", exact: true }).click();
  await page.getByRole("heading", { name: "Orders", exact: true }).waitFor();
}

/** @param {Page} page @param {string} label */
const valueOf = (page, label) => field(page, label).inputValue();

/** @param {Order} order */
const amounts = async (order) => (await read(order)).payments.map(({ amount }) => amount);

/** @param {Order} order @returns {Promise<Lease[]>} */
const leases = async ({ id }) => (await api("GET", `/orders/${id}/leases`)).items;

/** @param {Order} order @returns {Promise<string[]>} */
const leaseEvents = async ({ id }) => (await api("GET", `/orders/${id}/lease-events`)).items.map((/** @type {{action: string}} */ event) => event.action);

/** @param {Order} order */
const breakLease = async (order) => api("DELETE", `/leases/${(await leases(order))[0].id}`, undefined, { token: server.tokens.admin });

/** Resolves when the page has next released a lease. @param {Page} page */
const released = (page) => page.waitForResponse((response) => response.request().method() === "DELETE" && response.status() === 204);

/** The ids of the orders that an actor has created. @param {string} actor @returns {Promise<number[]>} */
async function ordersBy(actor) {
  /** @type {{items: Order[], next_cursor: string | null}} */
  const { items, next_cursor } = await api("GET", "/orders?limit=200");
  assert.equal(next_cursor, null);
  return items.filter(({ modified_by }) => modified_by === actor).map(({ id }) => id);
}

/** Fails unless the writes were resent, and each is a copy of the first. @param {unknown[]} writes */
function assertOneAttempt(writes) {
  assert.ok(writes.length > 1, "the write was not resent");
  for (const write of writes) assert.deepEqual(write, writes[0]);
}

describe("when an answer is lost", { concurrency: 3 }, () => {
  test("an answer that hangs is given up on, and the write is settled", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay, hang);
    await pay(page, "10");
    await see(page, unknown);
    outage.end();
    await see(page, "Payment recorded.");
    assertOneAttempt(proxy.writes);
    assert.deepEqual(await amounts(order), [1000]);
  });

  test("a later payment of the same amount is a second payment", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay, lostAnswers["503 unavailable"]);
    await pay(page, "10.00");
    await outage.struck(4);
    outage.end();
    await see(page, "Payment recorded.");
    await edit(await read(order), { note: "meanwhile" });
    await press(page, "Load it");
    await see(page, "Version 3 · clerk-b");
    await seeNo(page, "Load it");
    await pay(page, "10.00");
    await see(page, "Payment recorded.");
    assert.deepEqual(await amounts(order), [1000, 1000]);
  });

  test("filling in the method and pressing again does not charge twice", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay);
    await pay(page, "10.00");
    await see(page, unknown);
    await field(page, "Method").evaluate((input) => Object.assign(input, { value: "card" }));
    await pressAnyway(page, "Record payment");
    outage.end();
    await see(page, "Payment recorded.");
    await seeNo(page, unknown);
    assert.equal(await valueOf(page, "Amount"), "");
    await press(page, "Record payment");
    assertOneAttempt(proxy.writes);
    assert.deepEqual(await amounts(order), [1000]);
  });

  test("every kind of loss ends in one payment", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const faults = [...Object.values(lostAnswers), lostRequest];
    for (const [i, fault] of faults.entries()) {
      const outage = proxy.fail(routes.pay, fault);
      await pay(page, "1");
      await see(page, unknown);
      outage.end();
      await see(page, "Payment recorded.");
      assertOneAttempt(proxy.writes.splice(0));
      assert.equal((await amounts(order)).length, i + 1);
    }
  });

  test("a payment that never arrived, and is then overtaken, is said not to be recorded", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay, lostRequest);
    await pay(page, "10");
    await outage.struck();
    await edit(order, { shipping: 100 });
    outage.end();
    await see(page, "the payment was not recorded");
    assert.deepEqual(await amounts(order), []);
  });

  test("a save that a colleague has changed back is not called saved, and can be made again", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save);
    await save(page, "Shipping", "8.00");
    await outage.struck();
    await edit(await read(order), { shipping: 0 });
    outage.end();
    await see(page, "this is version 3, by clerk-b");
    assert.equal(await page.getByText(/Saved/).count(), 0);
    assert.equal(await valueOf(page, "Shipping"), "0.00");
    await save(page, "Shipping", "8.00");
    await see(page, "Saved as version 4");
    assert.equal((await read(order)).shipping, 800);
  });

  test("a save that is overtaken while its answer is on the way is not called saved", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save, lateAnswer(async () => {
      outage.end();
      await edit(await read(order), { shipping: 0 });
      await see(page, "Version 3 · clerk-b");
    }));
    await save(page, "Shipping", "8.00");
    await see(page, "this is version 3, by clerk-b");
    assert.equal(await page.getByText(/Saved/).count(), 0);
    assert.equal(await valueOf(page, "Shipping"), "0.00");
  });

  test("a new line is added once, whatever is pressed or typed meanwhile", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save);
    await press(page, "Add line");
    await field(page, "SKU").last().fill("B-2");
    await press(page, "Save");
    await see(page, unknown);
    await pressAnyway(page, "Save");
    await pressAnyway(page, "Discard");
    await field(page, "Reference").focus();
    await page.keyboard.type("x");
    assert.equal(await valueOf(page, "Reference"), "", "typing was accepted that the answer will replace");
    outage.end();
    await see(page, "Saved as version 2");
    assertOneAttempt(proxy.writes);
    assert.deepEqual((await read(order)).lines.map(({ sku }) => sku), ["A-1", "B-2"]);
  });

  test("a save of an order that has since been deleted says so", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save);
    await save(page, "Note", "mine");
    await outage.struck();
    await api("DELETE", `/orders/${order.id}`, undefined, { etag: (await read(order)).etag });
    outage.end();
    await see(page, /went into version 2.*deleted/);
    assert.equal(await page.getByText(/Saved/).count(), 0);
  });

  test("a merge is made once", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    await press(page, "Add line");
    await field(page, "SKU").last().fill("B-2");
    await edit(order, { note: "theirs" });
    await press(page, "Save");
    const outage = proxy.fail(routes.merge);
    await press(page, "Merge and save");
    await see(page, unknown);
    await pressAnyway(page, "Merge and save");
    outage.end();
    await see(page, "Saved as version 3");
    assertOneAttempt(proxy.writes.slice(1));
    const { note, lines } = await read(order);
    assert.deepEqual([note, lines.map(({ sku }) => sku)], ["theirs", ["A-1", "B-2"]]);
  });

  test("a resolution is resent as it was chosen", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    await field(page, "Note").fill("mine");
    await edit(order, { note: "theirs" });
    await press(page, "Save");
    await page.getByRole("radio", { name: "Yours" }).check();
    const outage = proxy.fail(routes.merge);
    await press(page, "Save with these choices");
    await see(page, unknown);
    await page.locator("label", { hasText: "Theirs" }).dispatchEvent("click");
    outage.end();
    await see(page, "Saved as version 3");
    assertOneAttempt(proxy.writes.slice(1));
    assert.equal((await read(order)).note, "mine");
  });

  test("a deletion ends at the list", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.delete);
    await press(page, "Delete order");
    await see(page, unknown);
    outage.end();
    await page.waitForURL(/#\/orders$/);
    assertOneAttempt(proxy.writes);
    await assert.rejects(read(order), /"deleted"/);
  });

  test("an order is created once, and the same order can then be created again", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("creates-twice", "writer") });
    const outage = proxy.fail(routes.create);
    await createWithNote(page, "same");
    await see(page, unknown);
    await pressAnyway(page, "Create order");
    outage.end();
    await see(page, "Version 1");
    assertOneAttempt(proxy.writes);
    assert.equal((await ordersBy("creates-twice")).length, 1);
    await goToList(page);
    await page.getByRole("link", { name: "New order" }).click();
    await createWithNote(page, "same");
    await see(page, "Version 1");
    assert.equal((await ordersBy("creates-twice")).length, 2);
  });

  test("a lease is taken, renewed and released once each", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    /** @param {RegExp} route @param {string} name @param {() => Promise<unknown>} meanwhile */
    const lose = async (route, name, meanwhile) => {
      const outage = proxy.fail(route);
      await press(page, name);
      await see(page, unknown);
      await pressAnyway(page, name);
      await meanwhile();
      outage.end();
      await seeNo(page, unknown);
      assertOneAttempt(proxy.writes.splice(0));
    };
    await lose(routes.take, "Take lease", () => seeNo(page, holding));
    await see(page, holding);
    await lose(routes.renew, "Renew", () => see(page, holding));
    await lose(routes.release, "Release lease", () => seeNo(page, holding));
    await see(page, "Take lease");
    assert.deepEqual(await leaseEvents(order), ["acquired", "renewed", "released"]);
  });

  test("a lease that ended before its answer came is never claimed, and a new one can be taken", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.take);
    await press(page, "Take lease");
    await outage.struck();
    await breakLease(order);
    const blindness = proxy.fail(routes.listLeases);
    outage.end();
    await see(page, "Checking your lease");
    assert.equal(await page.getByText(holding).count(), 0);
    blindness.end();
    await see(page, "Your lease has ended");
    await press(page, "Take lease");
    await see(page, holding);
    assert.deepEqual((await leases(order)).map(({ holder }) => holder), ["clerk-a"]);
  });

  test("a replayed renewal does not bring back a broken lease", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    await press(page, "Take lease");
    const outage = proxy.fail(routes.renew);
    await press(page, "Renew");
    await outage.struck();
    await breakLease(order);
    await see(page, "Your lease has ended");
    outage.end();
    await seeNo(page, unknown);
    assert.equal(await page.getByText(holding).count(), 0);
  });

  test("a lease is not claimed while the server is out of reach", async (t) => {
    const { page, proxy } = await openOrder(t);
    await press(page, "Take lease");
    await see(page, holding);
    const outage = proxy.fail(routes.listLeases, lostRequest);
    await seeNo(page, holding);
    outage.end();
    await see(page, holding);
  });

  test("a lease that is granted after leaving is released", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.take);
    await press(page, "Take lease");
    await outage.struck();
    await goToList(page);
    await Promise.all([released(page), outage.end()]);
    assert.deepEqual(await leaseEvents(order), ["acquired", "released"]);
  });

  test("leaving keeps the lease until the save that needs it has gone through", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    await press(page, "Take lease");
    await see(page, holding);
    const outage = proxy.fail(routes.save, lostRequest);
    await save(page, "Note", "mine");
    await outage.struck();
    await goToList(page);
    await Promise.all([released(page), outage.end()]);
    await see(page, `The edit of order ${order.id} went through.`);
    assert.deepEqual([(await read(order)).note, await leases(order)], ["mine", []]);
  });

  test("a refusal that comes after leaving is told", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay, lostRequest);
    await pay(page, "10");
    await outage.struck();
    await goToList(page);
    await edit(order, { shipping: 100 });
    outage.end();
    await see(page, `The charge of 10.00 USD on order ${order.id} did not go through.`);
    assert.deepEqual(await amounts(order), []);
  });

  test("leaving and starting again does not create a second order, nor move the person", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("leaves", "writer") });
    page.on("dialog", (dialog) => dialog.accept());
    const outage = proxy.fail(routes.create);
    await createWithNote(page, "once");
    await outage.struck();
    await goToList(page);
    await page.getByRole("link", { name: "New order" }).click();
    await createWithNote(page, "once");
    await see(page, "Nothing was sent");
    outage.end();
    const ids = await ordersBy("leaves");
    await see(page, `The new order went through. It is order ${ids[0]}.`);
    assert.deepEqual(await ordersBy("leaves"), [ids[0]]);
    assert.match(page.url(), /#\/orders\/new$/);
  });

  test("reloading the tab goes on with the same attempt, and holds back a second", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay);
    await pay(page, "10");
    await outage.struck();
    await page.reload();
    await pay(page, "10");
    await see(page, "Nothing was sent");
    outage.end();
    await see(page, `The charge of 10.00 USD on order ${order.id} went through.`);
    assertOneAttempt(proxy.writes);
    assert.deepEqual(await amounts(order), [1000]);
  });

  test("a key that is revoked meanwhile leaves the outcome unknown, not refused", async (t) => {
    const { order, page, proxy } = await openOrder(t, { keys: await key("revoked", "writer") });
    const outage = proxy.fail(routes.pay);
    await pay(page, "10");
    await outage.struck();
    await Promise.all([page.waitForResponse((response) => response.status() === 401), server.run("keys", "revoke", "revoked")]);
    outage.end();
    await see(page, "It is not known whether this went through");
    assert.equal(await valueOf(page, "Amount"), "");
    assert.deepEqual(await amounts(order), [1000]);
  });

  test("nothing is resent once the server may have forgotten the key", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("sleeps", "writer") });
    const outage = proxy.fail(routes.create);
    await createWithNote(page, "slept on");
    await outage.struck();
    await page.clock.setFixedTime(Date.now() + 24 * 60 * 60 * 1000);
    await see(page, "It is too late to ask");
    assert.equal((await ordersBy("sleeps")).length, 1);
  });

  test("after the person stops asking, creating the order again needs their word", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("stops", "writer") });
    const outage = proxy.fail(routes.create);
    await createWithNote(page, "once");
    await outage.struck();
    page.once("dialog", (dialog) => dialog.accept());
    await press(page, "Stop asking");
    await see(page, "It is not known whether this went through");
    outage.end();
    const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss().then(() => dialog.message()));
    await press(page, "Create order");
    assert.match(await asked, /may have created this order/);
    assert.equal((await ordersBy("stops")).length, 1);
  });

  test("signing out ends the attempt, says so, and leaves nothing in the tab", async (t) => {
    const { page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.pay);
    await pay(page, "10");
    await outage.struck();
    await press(page, "Sign out");
    await see(page, "It is not known whether the charge of 10.00 USD");
    assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
  });
});
