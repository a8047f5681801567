// What a person does on a page. These use only labels, roles and words.
import type { Locator, Page } from "playwright-core";

type Scope = Page | Locator;

export const field = (scope: Scope, label: string): Locator => scope.getByLabel(label, { exact: true });

export const valueOf = (scope: Scope, label: string): Promise<string> => field(scope, label).inputValue();

export const button = (scope: Scope, name: string | RegExp): Locator => scope.getByRole("button", { name, exact: true });

/** Waits until the button can be pressed. */
export const press = (scope: Scope, name: string | RegExp): Promise<void> => button(scope, name).click();

/** Activates a button even if the page has made it inactive. */
export const pressAnyway = (scope: Scope, name: string | RegExp): Promise<void> => button(scope, name).dispatchEvent("click");

export const follow = (scope: Scope, name: string): Promise<void> => scope.getByRole("link", { name, exact: true }).click();

export const line = (scope: Scope, number: number): Locator => scope.getByRole("group", { name: `Line ${number}`, exact: true });

const visible = (scope: Scope, text: string | RegExp): Locator => scope.getByText(text).filter({ visible: true }).first();

/** Fails unless the text becomes visible, and then says what the notices were. */
export async function see(scope: Scope, text: string | RegExp): Promise<void> {
  await visible(scope, text).waitFor().catch(async (error: unknown) => {
    throw new Error(`"${String(text)}" did not appear. The page says: ${JSON.stringify(await scope.locator(".heading, .notice, .panel, .error").allInnerTexts())}`, { cause: error });
  });
}

/** Fails unless the text is, or becomes, absent. */
export const seeNo = (scope: Scope, text: string | RegExp): Promise<void> => visible(scope, text).waitFor({ state: "detached" });

export const isShown = async (scope: Scope, text: string | RegExp): Promise<boolean> => (await visible(scope, text).count()) > 0;

/** Waits for the error that describes a control. */
export async function errorAt(control: Locator): Promise<string> {
  const id = await control.and(control.page().locator("[aria-invalid]")).getAttribute("aria-describedby");
  return control.page().locator(`[id="${id ?? ""}"]`).innerText();
}

export const hasFocus = (control: Locator): Promise<void> => control.and(control.page().locator(":focus")).waitFor();

export async function signIn(page: Page, keys: string): Promise<void> {
  await field(page, "API key").fill(keys);
  await press(page, "Sign in");
  await see(page, "Sign out");
}

export async function save(page: Page, label: string, text: string): Promise<void> {
  await field(page, label).fill(text);
  await press(page, "Save");
}

export async function pay(page: Page, amount: string): Promise<void> {
  await press(page, "Take payment");
  await field(page, "Amount").fill(amount);
  await press(page, "Record payment");
}

export async function goToList(page: Page): Promise<void> {
  await follow(page, "Orders");
  await page.getByRole("heading", { name: "Orders", exact: true }).waitFor();
}

/** Starts the two-editor view on a new order, and returns its panes. */
export async function twoEditors(page: Page): Promise<{ a: Locator; b: Locator; id: number }> {
  await follow(page, "Two editors");
  await press(page, "Create a sample order");
  const [a, b] = [page.locator(".pane").first(), page.locator(".pane").nth(1)];
  await Promise.all([see(a, "Version 1"), see(b, "Version 1")]);
  return { a, b, id: Number(page.url().split("/").pop()) };
}

/** Has clerk-a save first, so that clerk-b gets a 412. */
export async function race(page: Page, edits: "merge" | "collide"): ReturnType<typeof twoEditors> {
  const panes = await twoEditors(page);
  await press(page, `Type edits that ${edits}`);
  await press(panes.a, "Save");
  await see(panes.b, "clerk-a changed Note");
  await press(panes.b, "Save");
  await see(panes.b, "clerk-a saved first");
  return panes;
}

/** Runs a check until it passes, and fails with its last error after 20 seconds. */
export async function eventually(check: () => Promise<void>): Promise<void> {
  for (const deadline = Date.now() + 20_000; ;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}
