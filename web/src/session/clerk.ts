import { type Collection, type Config, type Kind, Orderlock, type Schemas } from "@orderlock/sdk";

/** Gives the bearer token for the next request. */
export type Credential = () => Promise<string>;

/** A request and its answer, for the two-editor view to list. */
export interface Exchange {
  method: string;
  path: string;
  ifMatch?: string;
  status: number;
  etag?: string;
}

interface ClientOptions extends Pick<Config, "timeoutMs" | "attempts" | "batching"> {
  /** Is called in place of `onUnauthenticated`. */
  on401?: () => void;
}

/** One signed-in identity, and the SDK clients that act as it. */
export class Clerk {
  /** The client for reading. Its callers try again by themselves, or offer to. */
  readonly sdk = this.client({ timeoutMs: 20_000, attempts: 2 });
  caller: Schemas["Caller"] = { actor: "", role: "reader" };
  onUnauthenticated: (() => void) | undefined;
  onExchange: ((exchange: Exchange) => void) | undefined;

  private constructor(private readonly credential: Credential) {}

  static async signIn(credential: Credential): Promise<Clerk> {
    const clerk = new Clerk(credential);
    clerk.caller = (await clerk.sdk.api.GET("/me")).data ?? clerk.caller;
    return clerk;
  }

  /** Returns the same identity, with observers of its own. */
  twin(): Clerk {
    return Object.assign(new Clerk(this.credential), { caller: this.caller });
  }

  client({ on401 = () => this.onUnauthenticated?.(), ...limits }: ClientOptions): Orderlock {
    const fetch = (url: string, init: RequestInit) => this.#fetch(url, init, on401);
    return new Orderlock({ url: location.origin, token: "set for each request", fetch, ...limits });
  }

  /** Sends a last request as the page unloads. The SDK would wait for a turn of the event loop, which the page no longer gets. */
  postOnUnload(path: string, headers: Record<string, string>, body: object): void {
    const init = { method: "POST", headers: { ...headers, "Content-Type": "application/json" }, body: JSON.stringify(body), keepalive: true };
    this.#fetch(location.origin + path, init, () => undefined).catch(() => undefined);
  }

  async #fetch(url: string, init: RequestInit, on401: () => void): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("Authorization", `Bearer ${await this.credential()}`);
    // A browser's cache would keep personal data on the disk, and may add preconditions of its own.
    const response = await fetch(url, { ...init, headers, cache: "no-store" });
    if (response.status === 401) on401();
    if (!(typeof init.body === "string" && init.body.endsWith('"dry_run":true}'))) {
      const [ifMatch, etag] = [headers.get("If-Match") ?? undefined, response.headers.get("ETag") ?? undefined];
      this.onExchange?.({ method: init.method ?? "GET", path: new URL(url).pathname, ifMatch, status: response.status, etag });
    }
    return response;
  }
}

/** The calls that orders and customers have in common. */
export const collectionOf = (sdk: Orderlock, kind: Kind): Collection<Kind> => (kind === "order" ? sdk.orders : sdk.customers) as Collection<Kind>;

/** Takes the first items of a list, for as long as they are wanted. */
export async function take<T>(items: AsyncIterable<T>, most: number, wanted: (item: T) => boolean = () => true): Promise<T[]> {
  const taken: T[] = [];
  for await (const item of items) {
    if (!wanted(item) || taken.push(item) >= most) break;
  }
  return taken;
}
