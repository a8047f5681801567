import { refusal } from "./errors.js";
import { guard } from "./stream.js";
import type { Config, Problem } from "./types.js";

/** A request whose body is text, so that it can be sent again. */
export interface Outgoing {
  readonly url: string;
  readonly method: string;
  readonly headers: Headers;
  readonly body: string | null;
  readonly signal?: AbortSignal | null;
}

/** A success or a 304. Read only the form that you need, since each may be built on demand. */
export interface Answer {
  /** The parsed body, if there is one. */
  readonly data: unknown;
  readonly response: Response;
}

export type Wire = Required<Pick<Config, "fetch" | "timeoutMs">>;

export function isWrite({ method }: Pick<Outgoing, "method">): boolean {
  return method !== "GET" && method !== "HEAD";
}

/** Sends a request once, as itself, and throws a refusal. */
export async function sendOnce(request: Outgoing, wire: Wire, signal: AbortSignal): Promise<Answer> {
  const response = await start(request, wire, signal);
  if (isWrite(request) || !response.ok || !/^[^?]*\/export(\?|$)/.test(request.url) || !response.body) return whole(request, response);
  return { data: undefined, response: new Response(guard(response.body, request, wire.timeoutMs), response) };
}

export function start({ url, method, headers, body }: Outgoing, { fetch }: Wire, signal: AbortSignal): Promise<Response> {
  // A redirect can turn a write into a GET, whose 200 would pass for a save.
  return fetch(url, { method, headers, body, signal, redirect: "manual" });
}

/** Reads the whole answer, so that one which is cut short counts as lost. It throws a refusal. */
export async function whole(request: Outgoing, response: Response): Promise<WholeAnswer> {
  const answer = new WholeAnswer(response, await response.text());
  // A proxy can pass on half of a body as if it were whole. Reading that as data throws.
  const isJSON = owesJSON(request, response);
  if (isJSON && answer.data === undefined) throw new SyntaxError("The answer has no body.");
  if (!response.ok && response.status !== 304) throw refusal(response, isJSON ? (answer.data as Problem) : undefined);
  return answer;
}

function owesJSON(request: Outgoing, { ok, status, headers }: Response): boolean {
  if (request.method === "HEAD" || status === 204 || (status === 201 && request.headers.has("Prefer"))) return false;
  const type = headers.get("Content-Type") ?? "";
  if (status === 304) return isWrite(request);
  return ok ? isWrite(request) || type.startsWith("application/json") : type.startsWith("application/problem+json");
}

export class WholeAnswer implements Answer {
  #data: unknown;

  constructor(
    readonly head: Pick<Response, "status" | "statusText" | "headers">,
    readonly text: string,
  ) {}

  get data(): unknown {
    return this.text === "" ? undefined : (this.#data ??= JSON.parse(this.text) as unknown);
  }

  get response(): Response {
    return new Response(this.text || null, this.head);
  }
}
