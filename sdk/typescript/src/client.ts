import createClient from "openapi-fetch";
import { Collection, Orders } from "./collection.js";
import { serialize } from "./json.js";
import { serializeQuery, timeText } from "./query.js";
import { send } from "./retry.js";
import { customerRoutes, data, orderRoutes } from "./routes.js";
import type { paths } from "./schema.js";
import type { Api, Config, FollowOptions, Options, Schemas } from "./types.js";

/** Is below the idle timeouts of common proxies. */
const pollSeconds = 25;

export class Orderlock {
  readonly orders: Orders;
  readonly customers: Collection<"customer">;
  /** Every route, with the same retries. A refusal is thrown as an `OrderlockError`. */
  readonly api: Api;
  readonly #waitSeconds: number;

  constructor({ url, token, onBehalfOf, fetch = globalThis.fetch, ...limits }: Config) {
    const { attempts = 5, updateAttempts = 100, timeoutMs = 60_000, maxDelayMs = 5000 } = limits;
    const policy = { fetch, attempts, timeoutMs, maxDelayMs };
    this.api = createClient<paths>({
      baseUrl: url,
      headers: { Authorization: `Bearer ${token}`, "On-Behalf-Of": onBehalfOf && headerText(onBehalfOf) },
      bodySerializer: serialize,
      querySerializer: serializeQuery,
      fetch: (request) => send(request, policy),
    });
    const updates = { updateAttempts, maxDelayMs };
    this.orders = new Orders({ routes: orderRoutes(this.api), updates });
    this.customers = new Collection({ routes: customerRoutes(this.api), updates });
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

/** `fetch` sends each character of a header as one byte, and the server reads UTF-8. */
function headerText(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}
