// What a person sees, and what the database holds, when the answer to a write is lost.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { take } from "../src/session/clerk.js";
import { launch } from "./harness.js";
import { field, follow, goToList, isShown, line, pay, press, pressAnyway, save, see, seeNo, signIn, valueOf } from "./page.js";
import { assertOneAttempt, hang, lateAnswer, lostAnswers, lostRequest, routes } from "./proxy.js";

const { server, b, openOrder, openProxied, read, edit, remove, payments, key, close } = await launch();
after(close);

const unknown = "It is not yet known whether";

const ordersBy = async (actor: string): Promise<number[]> => (await take(b.orders.list(), 500)).filter(({ created_by }) => created_by === actor).map(({ id }) => id);

describe("when an answer is lost", { concurrency: 3 }, () => {
  test("an answer that hangs is given up on, and the write is settled", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save, hang);
    await save(page, "Note", "mine");
    await see(page, unknown);
    outage.end();
    await see(page, "Saved as version 2");
    assertOneAttempt(proxy.writes);
    assert.equal((await read(order)).note, "mine");
  });

  test("a server that is down or silent is reported for as long as it is", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    for (const fault of [lostRequest, hang]) {
      const outage = proxy.fail(/./, fault);
      await see(page, "The server is not answering");
      await edit(order, { note: `during ${fault.name}` });
      outage.end();
      await seeNo(page, "The server is not answering");
      await see(page, `during ${fault.name}`);
    }
  });

  test("a later payment of the same amount is a second payment", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.action, lostAnswers["503 unavailable"]);
    await pay(page, "10.00");
    await outage.struck(3);
    outage.end();
    await see(page, "Payment of 10.00 USD recorded.");
    await edit(order, { note: "meanwhile" });
    await see(page, "Version 3 · clerk-b");
    await pay(page, "10.00");
    await see(page, "Version 4 · clerk-a");
    assert.deepEqual(await payments(order), ["charge 1000", "charge 1000"]);
  });

  test("filling in the method and pressing again does not charge twice", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.action);
    await pay(page, "10.00");
    await see(page, unknown);
    await field(page, "Method").pressSequentially("card");
    assert.equal(await valueOf(page, "Method"), "", "typing was taken that will not be stored");
    await pressAnyway(page, "Record payment");
    outage.end();
    await see(page, "Payment of 10.00 USD recorded.");
    await seeNo(page, "Record payment");
    assertOneAttempt(proxy.writes);
    assert.deepEqual(await payments(order), ["charge 1000"]);
  });

  test("every kind of loss ends in one payment", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    for (const [i, fault] of [...Object.values(lostAnswers), lostRequest].entries()) {
      const outage = proxy.fail(routes.action, fault);
      await pay(page, "1");
      await see(page, unknown);
      outage.end();
      await see(page, "Payment of 1.00 USD recorded.");
      assertOneAttempt(proxy.writes.splice(0));
      assert.equal((await payments(order)).length, i + 1);
    }
  });

  test("a payment that never arrived, and is then overtaken, is said not to be recorded", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.action, lostRequest);
    await pay(page, "10");
    await outage.struck();
    await edit(order, { shipping: 100 });
    outage.end();
    await see(page, "The payment of 10.00 USD was not recorded");
    assert.deepEqual(await payments(order), []);
  });

  test("a save that a colleague has changed back is not called saved, and can be made again", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save);
    await save(page, "Shipping", "8.00");
    await see(page, unknown);
    await edit(order, { shipping: 0 });
    outage.end();
    await see(page, "Your edit went into version 2. The order has changed since.");
    assert.deepEqual([await isShown(page, "Saved as"), await valueOf(page, "Shipping")], [false, "0.00"]);
    await save(page, "Shipping", "8.00");
    await see(page, "Saved as version 4");
    assert.equal((await read(order)).shipping, 800);
  });

  test("typing that goes on while a save is out is kept, and saved by the next", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save, lateAnswer(async () => {
      outage.end();
      await field(line(page, 2), "Name").fill("Teapot");
      await pressAnyway(page, "Saving…");
      await pressAnyway(page, "Discard");
    }));
    await press(page, "Add line");
    await field(line(page, 2), "SKU").fill("B-2");
    await field(line(page, 2), "Unit price").fill("3");
    await press(page, "Save");
    await see(page, "Saved as version 2. The form has other typing");
    await press(page, "Save");
    await see(page, "Saved as version 3");
    assert.deepEqual((await read(order)).lines.map(({ sku, name }) => `${sku} ${name}`), ["A-1 Mug", "B-2 Teapot"]);
  });

  test("a save of an order that has since been deleted says so", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.save);
    await save(page, "Note", "mine");
    await outage.struck();
    await remove(order);
    outage.end();
    await see(page, /went into version 2.*deleted/);
    assert.equal(await isShown(page, "Saved as"), false);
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

  test("a deletion is made once", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.delete);
    await press(page, "Delete order");
    await press(page, "Delete for good");
    await see(page, unknown);
    outage.end();
    await seeNo(page, unknown);
    await see(page, "clerk-a deleted this order");
    assertOneAttempt(proxy.writes);
    await assert.rejects(read(order), { code: "deleted" });
  });

  test("an order is created once, also by someone who leaves and starts again", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("leaves") });
    const outage = proxy.fail(routes.create);
    await field(page, "Note").fill("once");
    await press(page, "Create order");
    await goToList(page);
    await follow(page, "New order");
    await see(page, unknown);
    await pressAnyway(page, "Saving…");
    await goToList(page);
    outage.end();
    const ids = await ordersBy("leaves");
    await see(page, `Order ${ids.join()}: Created.`);
    assertOneAttempt(proxy.writes);
    assert.match(page.url(), /#\/orders$/);
    await follow(page, "New order");
    await field(page, "Note").fill("once");
    await press(page, "Create order");
    await see(page, "Version 1 ·");
    assert.equal((await ordersBy("leaves")).length, 2);
  });

  test("a refusal that comes after leaving is told, and the typing waits", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.action, lostRequest);
    await pay(page, "10");
    await goToList(page);
    await edit(order, { shipping: 100 });
    outage.end();
    await see(page, `Order ${order.id}: The payment of 10.00 USD was refused`);
    await follow(page, "Open it");
    assert.deepEqual([await valueOf(page, "Amount"), await payments(order)], ["10.00", []]);
  });

  test("a reload goes on with the same attempt", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.action);
    await pay(page, "10");
    await outage.struck();
    await page.reload();
    await see(page, unknown);
    await pressAnyway(page, "Record payment");
    outage.end();
    await see(page, "Payment of 10.00 USD recorded.");
    assertOneAttempt(proxy.writes);
    assert.deepEqual(await payments(order), ["charge 1000"]);
  });

  for (const [name, next, told] of [["rotated", "rotated", "Payment of 10.00 USD recorded."], ["replaced", "successor", "It is not known whether the payment"]] as const) {
    test(`a key that is ${name} meanwhile does not make it two payments, or a refused one`, async (t) => {
      const { order, page, proxy } = await openOrder(t, {}, { keys: await key(name) });
      const outage = proxy.fail(routes.action);
      await pay(page, "10");
      await outage.struck();
      await server.run("keys", "revoke", name);
      await see(page, "a write whose outcome is not known yet");
      outage.end();
      await signIn(page, await key(next));
      await see(page, told);
      assert.deepEqual(await payments(order), ["charge 1000"]);
    });
  }

  test("nothing is resent once the server may have forgotten the key", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("sleeps") });
    const outage = proxy.fail(routes.create);
    await press(page, "Create order");
    await outage.struck();
    await page.clock.setFixedTime(Date.now() + 24 * 60 * 60 * 1000);
    await see(page, "It is not known whether your entry went through");
    assert.deepEqual([await isShown(page, "Ask again"), (await ordersBy("sleeps")).length], [false, 1]);
  });

  test("after the person stops asking, nothing is written until they ask again or have looked", async (t) => {
    const { page, proxy } = await openProxied(t, "/#/orders/new", { keys: await key("stops") });
    const outage = proxy.fail(routes.create);
    await press(page, "Create order");
    await press(page, "Stop asking");
    outage.end();
    await pressAnyway(page, "Create order");
    await press(page, "Ask again");
    await see(page, "Version 1 ·");
    assertOneAttempt(proxy.writes);
    assert.equal((await ordersBy("stops")).length, 1);
  });
});
