// Retakes the README's picture.
import { fileURLToPath } from "node:url";
import { launch, race } from "./harness.js";

const { open, close } = await launch();
try {
  const page = await open(null, "/", { viewport: { width: 1280, height: 800 }, deviceScaleFactor: 1.5 });
  const { b } = await race(page, "collide");
  await b.getByRole("radio", { name: "Yours" }).check();
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/images/two-editors.png", import.meta.url)), fullPage: true });
} finally {
  await close();
}
