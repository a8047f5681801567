// Retakes the README's picture. Given a folder, it puts a picture of every screen there instead, wide and narrow.
import { fileURLToPath } from "node:url";
import { launch } from "./harness.js";
import { race } from "./page.js";
import { visitScreens } from "./screens.js";

const [, , folder] = process.argv;
const desk = await launch();
try {
  for (const [width, colorScheme] of folder ? ([[1280, "light"], [390, "dark"]] as const) : []) {
    const page = await desk.open(undefined, "/", { keys: "", viewport: { width, height: 1400 }, colorScheme });
    await visitScreens(desk, page, async (screen) => { await page.screenshot({ path: `${folder ?? ""}/${width}-${screen}.png` }); });
  }
  if (!folder) {
    const page = await desk.open(undefined, "/", { viewport: { width: 1280, height: 1300 }, deviceScaleFactor: 1.25 });
    const { b } = await race(page, "collide");
    await b.getByRole("radio", { name: "Yours" }).check();
    await page.locator("main").screenshot({ path: fileURLToPath(new URL("../../docs/images/two-editors.png", import.meta.url)) });
  }
} finally {
  await desk.close();
}
