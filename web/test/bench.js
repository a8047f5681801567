// Times an order of 1,000 lines in the page, from each action to the frame that shows its result.
import { launch, mug, see } from "./harness.js";

const { open, create, close } = await launch();
try {
  const { id } = await create({ lines: Array.from({ length: 1000 }, (_, i) => ({ ...mug, sku: `A-${i}` })) });
  const page = await open(null, "/");
  await see(page, `Order ${id}`);
  console.table(await page.evaluate(async (order) => {
    /** @type {Record<string, number[]>} */
    const times = { open: [], keystroke: [], save: [] };
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    /** @param {string} selector */
    const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
    /** @param {number[]} into @param {() => unknown} act @param {string} result */
    const time = async (into, act, result) => {
      const began = performance.now();
      act();
      while (!find(result)) await new Promise((resolve) => setTimeout(resolve));
      await frame();
      into.push(performance.now() - began);
    };
    for (let round = 1; round <= 7; round++) {
      await time(times.open, () => (location.hash = `#/orders/${order}`), ".line-total");
      find(".row .number").focus();
      await frame();
      for (const digit of `${round}12`) await time(times.keystroke, () => document.execCommand("insertText", false, digit), ".row");
      /** @type {HTMLInputElement} */ (find(".row .number")).select();
      document.execCommand("insertText", false, String(round + 2));
      await frame();
      await time(times.save, () => find(".primary").click(), ".notice.good");
      await time([], () => (location.hash = "#/orders"), ".orders");
    }
    return Object.entries(times).map(([action, all]) => {
      all.sort((x, y) => x - y);
      return { action, "median ms": Math.round(all[all.length >> 1]), "worst ms": Math.round(all[all.length - 1]) };
    });
  }, id));
} finally {
  await close();
}
