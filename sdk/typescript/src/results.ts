import type { Schemas } from "./types.js";
import type { Answer, WholeAnswer } from "./wire.js";

/** The answer to a bulk. */
export class Results {
  readonly list: Schemas["BulkResult"][];
  readonly #whole: WholeAnswer;
  #bodies: string[] | undefined;

  /** Throws unless the answer has one result for each entry. */
  constructor(whole: WholeAnswer, entries: number) {
    const list = (whole.data as Partial<Schemas["BulkOutcome"]> | null | undefined)?.results;
    if (!Array.isArray(list) || list.length !== entries || !list.every(({ status }) => Number.isInteger(status))) {
      throw new SyntaxError("The answer to a bulk does not have one result for each entry.");
    }
    this.list = list;
    this.#whole = whole;
  }

  /** Returns the response that the entry at this index would have got alone. */
  response(index: number, { status, etag, location, replayed }: Schemas["BulkResult"]): Response {
    const body = (this.#bodies ??= bodyTexts(this.#whole.text))[index];
    const headers = new Headers(this.#whole.head.headers);
    headers.delete("Content-Length");
    if (body === undefined) headers.delete("Content-Type");
    if (etag) headers.set("ETag", etag);
    if (location) headers.set("Location", location);
    if (replayed) headers.set("Idempotent-Replayed", "true");
    return new Response(body, { status, headers });
  }
}

/** The answer to one entry. */
export class EntryAnswer implements Answer {
  constructor(
    private readonly results: Results,
    private readonly index: number,
    private readonly result: Schemas["BulkResult"],
  ) {}

  get data(): unknown {
    return this.result.body;
  }

  get response(): Response {
    return this.results.response(this.index, this.result);
  }
}

/**
 * Cuts each result's body out of the text, for callers who parse it themselves: parsing and writing
 * it again would round long numbers. A result is an object at depth 2, and its body is the only object in it.
 */
function bodyTexts(text: string): string[] {
  const bodies: string[] = [];
  let [depth, result, start] = [0, -1, 0];
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}]/g)) {
    if (token === "{") {
      depth++;
      if (depth === 2) result++;
      if (depth === 3) start = index;
    } else if (token === "}") {
      if (depth === 3) bodies[result] = text.slice(start, index + 1);
      depth--;
    }
  }
  return bodies;
}
