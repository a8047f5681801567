// Every screen on a phone, in both colour schemes, and by keyboard alone.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { AxeBuilder } from "@axe-core/playwright";
import type { Locator, Page } from "playwright-core";
import { launch } from "./harness.js";
import { button, field, hasFocus, line, press, see } from "./page.js";
import { visitScreens } from "./screens.js";

const desk = await launch();
const { server, b, open, openOrder, read, edit, close } = desk;
after(close);

const phone = { width: 390, height: 780 };

/** Names whatever is wider than the screen, or than its own box. */
const cutOff = (page: Page): Promise<string[]> => page.evaluate(() => [...document.querySelectorAll("html, main :is(input, textarea, td, button, a, p)")]
  .filter((each) => each.checkVisibility() && !each.matches(":placeholder-shown"))
  .filter((each) => each.scrollWidth > each.clientWidth + 1 || (each.matches("textarea") && each.scrollHeight > each.clientHeight + 1) || each.getBoundingClientRect().right > innerWidth)
  .map((each) => each.outerHTML.slice(0, 200)));

/** Names what reacts to the pointer and is out of the keyboard's reach. */
const unreachable = (page: Page): Promise<string[]> => page.evaluate(() => [...document.querySelectorAll<HTMLElement>("body *")]
  .filter((each) => getComputedStyle(each).cursor === "pointer" && !each.closest("a[href], button, summary, label"))
  .map((each) => each.outerHTML.slice(0, 200)));

for (const [colorScheme, viewport] of [["light", phone], ["dark", { width: 1280, height: 900 }]] as const) {
  test(`every screen passes axe and cuts nothing off, at ${viewport.width} px`, async (t) => {
    const page = await open(t, "/", { keys: "", viewport, colorScheme });
    await visitScreens(desk, page, async (screen) => {
      assert.deepEqual([await cutOff(page), await unreachable(page)], [[], []], screen);
      const axe = () => new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
      const { violations } = await axe().analyze();
      await page.emulateMedia({ colorScheme: colorScheme === "light" ? "dark" : "light" });
      violations.push(...(await axe().withRules("color-contrast").analyze()).violations);
      await page.emulateMedia({ colorScheme });
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""} ${nodes[0]?.failureSummary ?? ""}`), [], screen);
    });
  });
}

/** Fails unless nothing covers the middle of the element. */
async function assertUncovered(control: Locator): Promise<void> {
  assert.ok(await control.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  }), `${String(control)} is covered or off the screen`);
}

test("on a phone, a tall panel opens at its top, and notices leave most of the screen free", async (t) => {
  const { order, page } = await openOrder(t, {}, { viewport: phone });
  for (const label of ["Note", "Reference", "Shipping", "Discount"]) await field(page, label).fill("1");
  await edit(order, { note: "2", reference: "two", shipping: 2, discount: 2 });
  await press(page, "Take lease");
  await see(page, "You hold the lease");
  await field(page, "Cash rounding").focus();
  await press(page, "Save");
  await see(page, "Theirs");
  await assertUncovered(page.getByRole("heading", { name: "clerk-b saved first" }));
  await desk.breakLease(order);
  await b.orders.lease(order.id);
  await see(page, "Leased by clerk-b");
  const heights = await page.locator(".editor-top .notices").evaluateAll((all) => all.map((each) => each.clientHeight));
  assert.ok(heights.reduce((sum, height) => sum + height) < phone.height / 3, String(heights));
});

test("a day's work can be done by keyboard alone, and the focus is never hidden or lost", async (t) => {
  await b.customers.create({ name: "Keyboard Ltd" });
  const page = await open(t, "/", { keys: "", viewport: phone });
  const { keyboard } = page;
  async function reach(control: Locator, text = "\n"): Promise<void> {
    await control.waitFor();
    assert.ok(await page.evaluate(() => document.activeElement !== document.body), `the focus was lost before ${String(control)}`);
    for (let tabs = 0; tabs < 150; tabs++) {
      const position = await control.evaluate((element) => document.activeElement?.compareDocumentPosition(element) ?? 0);
      if (position === 0) break;
      await keyboard.press(position & 2 ? "Shift+Tab" : "Tab");
    }
    await hasFocus(control);
    await assertUncovered(control);
    await keyboard.type(text);
  }
  const link = (name: string): Locator => page.getByRole("link", { name, exact: true });

  await reach(field(page, "API key"), `${server.tokens.admin}\n`);
  await reach(link("New order"));
  await reach(field(page, "Customer"), "keyb");
  await reach(button(page, "Keyboard Ltd"));
  await reach(button(page, "Add line"));
  await keyboard.type("A-1\nMug\n");
  await reach(field(line(page, 1), "Unit price"), "12.50");
  await reach(page.locator("summary", { hasText: "Shipping address" }));
  await reach(field(page, "City"), "Leeds");
  await keyboard.press("Control+s");
  await see(page, "Created.");
  const order = { id: Number(page.url().split("/").pop()) };

  await reach(field(page, "Note"), "mine");
  await edit(order, { note: "theirs" });
  await reach(button(page, "Save"));
  await reach(page.getByRole("radio", { name: "Theirs" }), "");
  await keyboard.press("ArrowDown");
  await reach(button(page, "Save with these choices"));
  await see(page, "Saved as version 3");
  for (const [action, submit, told] of [
    ["Confirm", "Confirm the order", "Order confirmed."], ["Take payment", "Record payment", "recorded."], ["Ship", "Record shipment", "Shipment recorded."],
    ["Undo version 3", "Undo it", "undone."],
  ] as const) {
    await reach(button(page, action));
    await reach(button(page, submit));
    await see(page, told);
  }
  await reach(link("Orders"));
  await reach(field(page, "Search"), "keyboard\n");
  await see(page, "1 in all.");
  await reach(link(`Order ${order.id}`));
  await reach(link("Keyboard Ltd"));
  await reach(field(page, "Email"), "k@example.com");
  await reach(button(page, "Save"));
  await see(page, "Saved as version 2");

  const { status, payment_status, note, shipping_address } = await read(order);
  assert.deepEqual([status, payment_status, note, shipping_address?.city], ["shipped", "paid", "theirs", "Leeds"]);
});
