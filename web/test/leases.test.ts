import assert from "node:assert/strict";
import { after, describe, test, type TestContext } from "node:test";
import { launch } from "./harness.js";
import { button, eventually, field, goToList, isShown, press, save, see, seeNo, valueOf } from "./page.js";
import { assertOneAttempt, lostRequest, routes } from "./proxy.js";

const { server, b, openOrder, read, leases, leaseEvents, breakLease, sql, close } = await launch();
after(close);

const holding = "You hold the lease";

const secondsLeft = async (order: { id: number }): Promise<number> => (Date.parse((await leases(order))[0]?.expires_at ?? "") - Date.now()) / 1000;

const isLeasedFor = (order: { id: number }, least: number, most: number) => eventually(async () => {
  const left = await secondsLeft(order);
  assert.ok(left > least && left <= most, `the lease has ${left} s left`);
});

/** Lets time pass for a lease, until it has this many seconds left. */
const runDown = async (order: { id: number }, seconds: number) => sql(`UPDATE leases SET expires_at = now() + interval '${seconds} s' WHERE id = ${(await leases(order))[0]?.id ?? 0}`);

const isReleased = (order: { id: number }) => eventually(async () => { assert.deepEqual(await leases(order), []); });

async function openLeased(t: TestContext) {
  const opened = await openOrder(t);
  await press(opened.page, "Take lease");
  await see(opened.page, holding);
  await isLeasedFor(opened.order, 240, 300);
  return opened;
}

describe("a lease", { concurrency: 3 }, () => {
  test("warns an idle holder, renews for one who types, and says why it ended", async (t) => {
    const { order, page } = await openLeased(t);
    await runDown(order, 50);
    await see(page, /Your lease ends at .* unless you go on working/);
    await field(page, "Note").pressSequentially("still here");
    await see(page, holding);
    await isLeasedFor(order, 240, 300);

    await press(page, "Release lease");
    await see(page, "Lease released.");
    await press(page, "Take lease");
    await isLeasedFor(order, 240, 300);
    await runDown(order, -1);
    await see(page, /Your lease ran out at .*, because it was not renewed/);
  });

  test("that is broken while its holder types names who broke it, for as long as the holder likes", async (t) => {
    const { order, page } = await openLeased(t);
    await field(page, "Note").pressSequentially("before");
    await breakLease(order);
    await see(page, "admin ended your lease");
    await field(page, "Note").pressSequentially(" and after");
    await press(page, "Save");
    await see(page, "Saved as version 2");
    assert.deepEqual([await isShown(page, "admin ended your lease"), (await read(order)).note], [true, "before and after"]);
    await press(page, "Take it again");
    await see(page, holding);
    await seeNo(page, "admin ended your lease");
  });

  test("of a colleague blocks a save, and the red notice goes with it", async (t) => {
    const { order, page } = await openOrder(t);
    const [lease] = await b.orders.lease(order.id);
    await save(page, "Note", "mine");
    await see(page.locator(".notice.bad"), "Your edit was not saved. clerk-b holds a lease");
    await see(page, "Leased by clerk-b until");
    await lease.release();
    await see(page, "The lease that held up your edit has ended");
    assert.equal(await page.locator(".notice:is(.bad, .warn)").count(), 0);
    await press(page, "Save");
    await see(page, "Saved as version 2");
  });

  test("that is exclusive is named, and the order opens once it ends", async (t) => {
    const { order, page } = await openOrder(t);
    const [lease, leased] = await b.orders.lease(order.id, { mode: "exclusive" });
    await leased.save({ note: "in private" });
    await see(page, "you can neither save nor see changes");
    await lease.release();
    await see(page, "Version 2 · clerk-b");
  });

  test("is not inherited by a duplicate of the tab, which can end it", async (t) => {
    const { page } = await openLeased(t);
    await field(page, "Note").fill("in both");
    await page.waitForFunction(() => JSON.stringify(sessionStorage).includes("in both"));
    const [second] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open(location.href))]);
    await see(second, "clerk-a (in another tab or program)");
    await press(second, "End the lease");
    await press(second, "End it now");
    await see(page, "from another tab or program of yours");
  });

  test("is taken once by a double click, and a double click saves once", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    await button(page, "Take lease").dblclick({ delay: 60 });
    await see(page, holding);
    await field(page, "Note").fill("once");
    await button(page, "Save").dblclick({ delay: 60 });
    await see(page, "Saved as version 2.");
    assert.deepEqual([(await leases(order)).length, proxy.writes.filter(({ route }) => !routes.renew.test(route)).length], [1, 2]);
  });

  test("is taken and released once each when their answers are lost", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    for (const [route, name, told] of [[routes.take, "Take lease", holding], [routes.release, "Release lease", "Lease released."]] as const) {
      const outage = proxy.fail(route);
      await press(page, name);
      await see(page, "It is not yet known whether");
      assert.equal(await isShown(page, holding), false);
      outage.end();
      await see(page, told);
      assertOneAttempt(proxy.writes.filter((write) => route.test(write.route)));
    }
    assert.deepEqual((await leaseEvents(order)).filter((action) => action !== "renewed"), ["acquired", "released"]);
  });

  test("that ended before its answer came is never claimed, and a new one can be taken", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.take);
    await press(page, "Take lease");
    await outage.struck();
    await breakLease(order);
    const blindness = proxy.fail(/^GET .*\/leases$|renew$/, lostRequest);
    outage.end();
    await see(page, "Checking whether you still hold the lease");
    assert.equal(await isShown(page, holding), false);
    blindness.end();
    await see(page, "admin ended your lease");
    await press(page, "Take lease");
    await see(page, holding);
    assert.deepEqual((await leases(order)).map(({ holder }) => holder), ["clerk-a"]);
  });

  test("is not claimed while the server is out of reach", async (t) => {
    const { page, proxy } = await openLeased(t);
    const outage = proxy.fail(/./, lostRequest);
    await seeNo(page, holding);
    outage.end();
    await see(page, holding);
  });

  test("that is granted after leaving is released", async (t) => {
    const { order, page, proxy } = await openOrder(t);
    const outage = proxy.fail(routes.take);
    await press(page, "Take lease");
    await outage.struck();
    await goToList(page);
    outage.end();
    await eventually(async () => { assert.deepEqual(await leaseEvents(order), ["acquired", "released"]); });
  });

  test("is kept after leaving until the save that needs it has gone through", async (t) => {
    const { order, page, proxy } = await openLeased(t);
    const outage = proxy.fail(routes.save, lostRequest);
    await save(page, "Note", "mine");
    await goToList(page);
    outage.end();
    await isReleased(order);
    await see(page, `Order ${order.id}: Saved.`);
    assert.equal((await read(order)).note, "mine");
  });

  test("outlasts a reload, and the page's end only by seconds", async (t) => {
    const { order, page } = await openLeased(t);
    await field(page, "Note").fill("typed");
    await page.reload();
    await see(page, holding);
    await field(page, "Note").press("End");
    await isLeasedFor(order, 240, 300);
    assert.equal(await valueOf(page, "Note"), "typed");
    await page.goto(`${server.url}/healthz`);
    await isLeasedFor(order, 0, 15);
  });

  test("is released on signing out", async (t) => {
    const { order, page } = await openLeased(t);
    await press(page, "Sign out");
    await isReleased(order);
    assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length), 0);
  });
});
