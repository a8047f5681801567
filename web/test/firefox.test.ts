// Firefox's cache has added preconditions of its own to other products' writes, so it gets a smoke test.
// Playwright drives only a Firefox of its own, and Puppeteer the one that people have.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Orderlock } from "@orderlock/sdk";
import puppeteer from "puppeteer-core";
import { startServer } from "../../test/node/server.js";
import { mug, onPath } from "./harness.js";
import { startProxy } from "./proxy.js";

test("two saves in a row and a conflict work in Firefox", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  const proxy = await startProxy(server.url);
  t.after(proxy.close);
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: onPath("firefox-esr") });
  t.after(() => browser.close());
  const { orders } = new Orderlock({ url: server.url, token: server.tokens.clerkB });
  const { id } = await orders.create({ currency: "USD", lines: [mug] });

  const page = await browser.newPage();
  async function fill(selector: string, text: string): Promise<void> {
    await page.locator(selector).click();
    await page.keyboard.down("Control");
    await page.keyboard.press("a");
    await page.keyboard.up("Control");
    await page.keyboard.type(text);
  }
  const press = (name: string) => page.locator(`::-p-xpath(//button[. = "${name}" and not(@aria-disabled)])`).click();
  const see = (text: string) => page.locator(`::-p-text(${text})`).wait();
  await page.goto(`${proxy.url}/#/orders/${id}`);
  await fill("#key", server.tokens.clerkA);
  await press("Sign in");
  for (const [text, version] of [["first", 2], ["second", 3]] as const) {
    await fill("textarea.note", text);
    await press("Save");
    await see(`Saved as version ${version}`);
  }
  await fill("textarea.note", "mine");
  await orders.update(id, () => ({ note: "theirs", shipping: 100 }));
  await press("Save");
  await page.locator("label.side:last-child").click();
  await press("Save with these choices");
  await see("Saved as version 5");

  const { note, shipping } = (await orders.get(id)).value;
  assert.deepEqual([note, shipping], ["mine", 100]);
  assert.deepEqual(proxy.writes.map(({ ifMatch }) => /^"(\d)\.\w+"$/.exec(String(ifMatch))?.[1]), ["1", "2", "3", "4"]);
});
