// A real server and a real Chromium, for the tests, the benchmark and the screenshot.
/** @import { BrowserContextOptions, Locator, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */
/** @import { Order } from "../static/assets/types.js" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { startServer } from "../../test/node/server.js";
import { isWrite, startProxy } from "./proxy.js";

export const mug = { sku: "A-1", name: "Mug", quantity: 2, unit_price: 1250 };

export async function launch() {
  const browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
  const server = await startServer();
  const { clerkA, clerkB } = server.tokens;

  /** Calls the API, as clerk-b unless told otherwise. @param {string} method @param {string} path @param {unknown} [body] */
  async function api(method, path, body, { etag = "", token = clerkB } = {}) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...(etag && { "If-Match": etag }) };
    const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, text);
    return text && JSON.parse(text);
  }

  /**
   * Opens a page, signed in unless `keys` is empty. Given a test, fails it on any
   * uncaught error, policy violation, request to another host, write without a key or If-Match where none belongs.
   * @param {TestContext | null} t @param {string} path @param {BrowserContextOptions & {keys?: string, origin?: string}} options
   */
  async function open(t, path, { keys = `${clerkA} ${clerkB}`, origin = server.url, ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, locale: "en-GB", ...options });
    context.setDefaultTimeout(15_000);
    /** @type {string[]} */
    const faults = [];
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()));
    context.on("request", (request) => {
      const url = new URL(request.url());
      const versioned = request.method() !== "GET" && /^\/orders\/\d+(\/merge|\/payments)?$/.test(url.pathname);
      if (versioned !== "if-match" in request.headers()) faults.push(`If-Match is wrong on ${request.method()} ${url}`);
      if (url.origin !== origin) faults.push(`request to ${request.url()}`);
      if (isWrite(request.method(), request.postData() ?? "") && !request.headers()["idempotency-key"]) faults.push(`no key on ${request.url()}`);
    });
    t?.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    const page = await context.newPage();
    await page.goto(origin + path);
    if (keys) await signIn(page, keys);
    return page;
  }

  /** Opens a page that reaches the server through a proxy of its own. @param {TestContext} t @param {string} path @param {{keys?: string}} [options] */
  async function openProxied(t, path, options) {
    const proxy = await startProxy(server.url);
    t.after(proxy.close);
    return { proxy, page: await open(t, path, { ...options, origin: proxy.url }) };
  }

  return {
    server, api, open, openProxied,
    /** @param {object} members @returns {Promise<Order>} */
    create: (members = {}) => api("POST", "/orders", { currency: "USD", lines: [mug], ...members }),
    /** @param {{id: number}} order @returns {Promise<Order>} */
    read: ({ id }) => api("GET", `/orders/${id}`),
    /** @param {Order} order @param {object} patch @returns {Promise<Order>} */
    edit: ({ id, etag }, patch) => api("PATCH", `/orders/${id}`, patch, { etag }),
    /** @param {string} name @param {string} role */
    key: async (name, role) => /olk_\S+/.exec(await server.run("keys", "create", "--name", name, "--role", role))?.[0] ?? "",
    close: () => browser.close().finally(server.stop),
  };
}

/** @param {Page} page @param {string} keys */
export async function signIn(page, keys) {
  await field(page, "API key").fill(keys);
  await press(page, "Sign in");
  await see(page, "Sign out");
}

/** @param {Page | Locator} scope @param {string} label */
export const field = (scope, label) => scope.getByLabel(label, { exact: true });

/** @param {Page | Locator} scope @param {string} name */
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

/** Fails unless the text becomes visible. @param {Page | Locator} scope @param {string | RegExp} text */
export const see = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

/** Fails unless the text is, or becomes, absent. @param {Page | Locator} scope @param {string | RegExp} text */
export const seeNo = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor({ state: "detached" });

/** Waits for the error that describes a control. @param {Locator} control */
export async function errorAt(control) {
  const id = await control.and(control.page().locator("[aria-invalid]")).getAttribute("aria-describedby");
  return control.page().locator(`#${id}`).textContent();
}

/** Starts the two-editor view on a new order, and returns its panes. @param {Page} page */
export async function twoEditors(page) {
  await page.getByRole("link", { name: "Two editors" }).click();
  await press(page, "Create a sample order");
  const [a, b] = ["clerk-a", "clerk-b"].map((name) => page.getByRole("region", { name }));
  await Promise.all([see(a, "Version 1"), see(b, "Version 1")]);
  return { a, b, id: Number(page.url().split("/").pop()) };
}

/** Has clerk-a save first, so that clerk-b gets a 412. @param {Page} page @param {"merge" | "collide"} edits */
export async function race(page, edits) {
  const panes = await twoEditors(page);
  await press(page, `Type edits that ${edits}`);
  await see(page, "Now save as clerk-a");
  await press(panes.a, "Save");
  await see(panes.b, "clerk-a saved version 2 (Note)");
  await press(panes.b, "Save");
  await see(panes.b, "clerk-a saved version 2 first");
  return panes;
}
