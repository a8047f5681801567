// Times an order of 1,000 lines, and one of 5, from each action to the frame that shows its result.
import { launch, mug } from "./harness.js";
import { see } from "./page.js";

const { open, create, close } = await launch();
try {
  for (const lines of [1000, 5]) {
    const { id } = await create({ lines: Array.from({ length: lines }, (_, i) => ({ ...mug, sku: `A-${i}`, name: `Mug number ${i}` })) });
    const page = await open(undefined, "/");
    await see(page, `Order ${id}`);
    await page.evaluate("globalThis.__name = (f) => f"); // tsx wraps the functions below in this
    const times = await page.evaluate(async (order) => {
      const all = { open: [] as number[], keystroke: [] as number[], totals: [] as number[], save: [] as number[] };
      const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const find = (selector: string) => document.querySelector<HTMLInputElement>(selector);
      async function time(into: number[], act: () => unknown, done: () => unknown): Promise<void> {
        const began = performance.now();
        await act();
        while (!done()) await new Promise((resolve) => setTimeout(resolve));
        await frame();
        into.push(performance.now() - began);
      }
      const insert = (text: string) => document.execCommand("insertText", false, text); // eslint-disable-line @typescript-eslint/no-deprecated
      for (let round = 1; round <= 9; round++) {
        await time(all.open, () => (location.hash = `#/orders/${order}`), () => find(".line-total"));
        find(".row input.number")?.focus();
        find(".row input.number")?.select();
        await frame();
        for (const digit of `${round}1234`) await time(all.keystroke, () => insert(digit), () => find("[data-state=unsaved]"));
        await time(all.totals, () => insert("5"), () => find(".remark")?.textContent);
        await time(all.save, () => find(".primary")?.click(), () => find(".notice.good"));
        await time([], () => (location.hash = "#/orders"), () => find(".orders"));
        await new Promise((resolve) => setTimeout(resolve, 500)); // the console drops an idle editor, so the next round loads the order again
      }
      return all;
    }, id);
    console.table(Object.entries(times).map(([action, each]) => {
      const sorted = each.toSorted((x, y) => x - y).map(Math.round);
      return { lines, action, "median ms": sorted[sorted.length >> 1], "worst ms": sorted.at(-1) };
    }));
    await page.close();
  }
} finally {
  await close();
}
