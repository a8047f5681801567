// Any page of a list may end early, or be empty. Only a null cursor ends the list.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, press, see, signIn } from "./harness.js";
import { shortPages } from "./proxy.js";

const { server, openProxied, create, edit, close } = await launch();
after(close);

/** @param {import("node:test").TestContext} t @param {string} path */
async function openWithShortPages(t, path) {
  const { page, proxy } = await openProxied(t, path, { keys: "" });
  proxy.fail(/^GET (\/orders|.*\/revisions|.*\/leases)$/, shortPages);
  await signIn(page, server.tokens.clerkA);
  return page;
}

test("the list of orders skips and repeats nothing", async (t) => {
  const names = [];
  for (let i = 0; i < 27; i++) names.unshift(`Order ${(await create({ status: "cancelled" })).id}`);
  const page = await openWithShortPages(t, "/#/orders?status=cancelled");
  const links = page.getByRole("link", { name: /^Order \d/ });
  await links.first().waitFor();
  assert.deepEqual(await links.allTextContents(), names.slice(0, 25));
  await page.getByRole("link", { name: "Older" }).click();
  await page.getByRole("link", { name: names[26], exact: true }).waitFor();
  assert.deepEqual(await links.allTextContents(), names.slice(25));
});

test("an order's history is whole, and its lease is found", async (t) => {
  const order = await create();
  await edit(await edit(order, { note: "second" }), { note: "third" });
  const page = await openWithShortPages(t, `/#/orders/${order.id}`);
  for (const version of [1, 2]) await see(page, `Version ${version} · clerk-b`);
  await press(page, "Take lease");
  await see(page, "You hold the lease");
});
