// A real server and a real Chromium, for the tests, the benchmark and the screenshot.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import type { TestContext } from "node:test";
import { promisify } from "node:util";
import { type Order, Orderlock, type Schemas } from "@orderlock/sdk";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { startServer } from "../../test/node/server.js";
import { take } from "../src/session/clerk.js";
import { see, signIn } from "./page.js";
import { isWrite, startProxy } from "./proxy.js";

export const mug = { sku: "A-1", name: "Mug", quantity: 2, unit_price: 1250 };

export const onPath = (program: string): string => execFileSync("which", [program], { encoding: "utf8" }).trim();

export type OpenOptions = BrowserContextOptions & { keys?: string; origin?: string };

export async function launch(flags: string[] = []) {
  const [browser, server] = await Promise.all([chromium.launch({ executablePath: onPath("chromium") }), startServer(flags)]);
  const { clerkA, clerkB } = server.tokens;
  const as = (token: string): Orderlock => new Orderlock({ url: server.url, token });
  /** The colleague: clerk-b, through the API. */
  const b = as(clerkB);
  const admin = as(server.tokens.admin);

  /**
   * Opens a page, signed in as clerk-a unless `keys` says otherwise. Given a test, fails it on any uncaught
   * error, policy violation, request to another host, or write without an idempotency key.
   */
  async function open(t: TestContext | undefined, path: string, { keys = `${clerkA} ${clerkB}`, origin = server.url, ...options }: OpenOptions = {}): Promise<Page> {
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, locale: "en-GB", timezoneId: "Europe/Berlin", ...options });
    context.setDefaultTimeout(20_000);
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error().stack)));
    context.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()));
    context.on("request", (request) => {
      const url = new URL(request.url());
      if (url.hostname !== "127.0.0.1" && url.protocol !== "blob:") faults.push(`request to ${request.url()}`);
      const keyless = isWrite(`${request.method()} ${url.pathname}`, request.postData() ?? "") && !url.pathname.endsWith("/renew") && !request.headers()["idempotency-key"];
      if (keyless && url.origin === origin && path !== "/docs") faults.push(`no key on ${request.url()}`);
    });
    t?.after(async () => {
      await context.close();
      assert.deepEqual(faults, []);
    });
    const page = await context.newPage();
    page.on("dialog", (dialog) => void dialog.accept());
    await page.goto(origin + path);
    if (keys) await signIn(page, keys);
    return page;
  }

  /** Opens a page that reaches the server through a proxy of its own. */
  async function openProxied(t: TestContext, path: string, options?: OpenOptions) {
    const proxy = await startProxy(server.url);
    t.after(proxy.close);
    return { proxy, page: await open(t, path, { ...options, origin: proxy.url }) };
  }

  const create = async (members: Partial<Schemas["OrderCreate"]> = {}): Promise<Order> => (
    await b.orders.create({ currency: "USD", lines: [mug], ...members }, { allowRefundDue: true })).value;
  const read = async ({ id }: { id: number }): Promise<Order> => (await b.orders.get(id)).value;
  const leases = ({ id }: { id: number }) => take(b.orders.leases(id), 100);
  const key = async (name: string, role = "writer"): Promise<string> => /olk_\S+/.exec(await server.run("keys", "create", "--name", name, "--role", role))?.[0] ?? "";

  return {
    server, as, b, admin, open, openProxied, create, read, leases, key,
    /** Creates an order of two mugs, 25.00 USD, and opens it behind a proxy. */
    openOrder: async (t: TestContext, members?: Partial<Schemas["OrderCreate"]>, options?: OpenOptions) => {
      const order = await create(members);
      const opened = await openProxied(t, `/#/orders/${order.id}`, options);
      await see(opened.page, "Version 1 ·");
      return { order, ...opened };
    },
    /** Changes whatever version is current. */
    edit: async ({ id }: { id: number }, patch: Schemas["OrderPatch"], who = b): Promise<Order> => (await who.orders.update(id, () => patch)).value,
    remove: async ({ id }: { id: number }): Promise<void> => (await b.orders.get(id)).delete(),
    payments: async (order: { id: number }): Promise<string[]> => (await read(order)).payments.map(({ kind, amount }) => `${kind} ${amount}`),
    leaseEvents: async ({ id }: { id: number }): Promise<string[]> => (await take(b.orders.leaseEvents(id), 100)).map(({ action }) => action),
    breakLease: async (order: { id: number }): Promise<void> => {
      for (const { id } of await leases(order)) await admin.api.DELETE("/leases/{id}", { params: { path: { id } } });
    },
    sql: async (statement: string): Promise<string> => (await promisify(execFile)("psql", [(await server.run("db-url")).trim(), "-XAtc", statement])).stdout.trim(),
    close: (): Promise<void> => browser.close().finally(server.stop),
  };
}
