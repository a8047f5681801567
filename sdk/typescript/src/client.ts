import { createApi } from "./api.js";
import { Batcher } from "./batcher.js";
import { Collection, Orders } from "./collection.js";
import { Endpoint } from "./endpoint.js";
import { timeText } from "./query.js";
import { customerRoutes, data, orderRoutes } from "./routes.js";
import type { Api, Config, FollowOptions, Options, Schemas } from "./types.js";

/** Is below the idle timeouts of common proxies. */
const pollSeconds = 25;

export class Orderlock {
  readonly orders: Orders;
  readonly customers: Collection<"customer">;
  /** Every route, with the same retries. A refusal is thrown as an `OrderlockError`. */
  readonly api: Api;
  readonly #waitSeconds: number;

  constructor({ url, token, onBehalfOf, fetch, batching = !fetch, ...limits }: Config) {
    const { attempts = 5, updateAttempts = 100, timeoutMs = 60_000, maxDelayMs = 5000 } = limits;
    const endpoint = new Endpoint(url, token, onBehalfOf);
    const wire = { fetch: fetch ?? globalThis.fetch, timeoutMs };
    const { api, calls } = createApi(endpoint, { ...wire, attempts, maxDelayMs, batcher: batching ? new Batcher(endpoint, wire) : undefined });
    const updates = { updateAttempts, maxDelayMs };
    this.api = api;
    this.orders = new Orders({ routes: orderRoutes(calls), updates });
    this.customers = new Collection({ routes: customerRoutes(calls), updates });
    this.#waitSeconds = Math.max(1, Math.min(pollSeconds, Math.floor(timeoutMs / 2000)));
  }

  /** Returns the present end of the feed. Take it before listing everything, and follow from it afterwards. */
  async cursor({ signal }: Pick<Options, "signal"> = {}): Promise<string> {
    return (await data(this.api.GET("/changes", { params: { query: { after: "now" } }, signal }))).next_cursor;
  }

  /**
   * Yields the feed a page at a time, and waits for more. Store a page's `next_cursor` once its
   * items are handled. A page may hold fewer items than the limit although more follow. It ends by
   * throwing, such as the signal's reason or `cursor_expired`.
   */
  async *follow({ after, since, signal, ...filter }: FollowOptions = {}): AsyncGenerator<Schemas["FeedPage"], void> {
    // A repeat of a waiting "now" would skip what happened between the attempts.
    if (after === "now") after = await this.cursor({ signal });
    for (;;) {
      const query = { ...filter, after, since: timeText(since), wait_seconds: this.#waitSeconds };
      const page: Schemas["FeedPage"] = await data(this.api.GET("/changes", { params: { query }, signal }));
      after = page.next_cursor;
      since = undefined;
      if (page.items.length > 0) yield page;
    }
  }
}
