import type { Attempt } from "./attempt.js";
import { type Queued, sendBulk } from "./bulk.js";
import type { Endpoint } from "./endpoint.js";
import { toEntry } from "./entry.js";
import type { Wire } from "./wire.js";

/** With two requests on their way, the server works on one while the client reads the other. */
const slots = 2;
/** A request gives up its slot after this long, so that a slow one holds nobody up. */
const longestHoldMs = 10;

/** A bulk is split between free slots only if each part gets this many entries. */
const fewestInPart = 16;
const mostEntries = 250;
/** At three bytes for a character, this stays below the 1 MiB that proxies commonly allow. */
const mostCharacters = 256 * 1024;

/** A server or gateway that answers so does not take bulks, and is not asked again for a while. */
const noBulks = [403, 404, 405];
const pauseMs = 60_000;

/** Sends a lone call at once as itself, and calls that are made together, or while the slots are taken, as one bulk. */
export class Batcher {
  readonly #endpoint: Endpoint;
  readonly #wire: Wire;
  #queue: Queued[] = [];
  #slotsTaken = 0;
  #gathering = false;
  #pausedUntil = 0;

  constructor(endpoint: Endpoint, wire: Wire) {
    this.#endpoint = endpoint;
    this.#wire = wire;
  }

  /** Takes over the sending of an attempt, unless it has to go alone. */
  take(attempt: Attempt): boolean {
    const entry = performance.now() < this.#pausedUntil ? undefined : toEntry(attempt.request, this.#endpoint);
    if (entry === undefined) return false;
    this.#queue.push({ attempt, entry });
    if (!this.#gathering) void this.#flush();
    return true;
  }

  async #flush(): Promise<void> {
    if (this.#slotsTaken >= slots) return;
    // Callers that one answer has woken make their next calls within a few microtasks of each other.
    // Waiting for those takes about a microsecond, and does not return to the event loop.
    this.#gathering = true;
    for (let turn = 0; turn < 16; turn++) await Promise.resolve();
    this.#gathering = false;

    const calls = this.#queue.filter(({ attempt }) => attempt.wanted);
    this.#queue = [];
    const parts = Math.max(1, Math.min(slots - this.#slotsTaken, Math.floor(calls.length / fewestInPart)));
    for (const part of split(calls, Math.min(Math.ceil(calls.length / parts), mostEntries))) void this.#occupySlot(this.#send(part));
  }

  async #send(calls: Queued[]): Promise<void> {
    if (calls.length === 1) return calls[0]?.attempt.sendAlone();
    const refusal = await sendBulk(calls, this.#endpoint, this.#wire);
    if (refusal && noBulks.includes(refusal.status)) this.#pausedUntil = performance.now() + pauseMs;
  }

  async #occupySlot(request: Promise<void>): Promise<void> {
    this.#slotsTaken++;
    let timer;
    await Promise.race([request, new Promise((resolve) => (timer = setTimeout(resolve, longestHoldMs)))]);
    clearTimeout(timer);
    this.#slotsTaken--;
    if (this.#queue.length > 0 && !this.#gathering) await this.#flush();
  }
}

/** Cuts calls into bulks of at most this many entries, and of a bounded length. */
function split(calls: Queued[], entries: number): Queued[][] {
  const parts: Queued[][] = [];
  let part: Queued[] = [];
  let characters = 0;
  for (const call of calls) {
    if (part.length === entries || characters + call.entry.length > mostCharacters) [part, characters] = [[], 0];
    if (part.push(call) === 1) parts.push(part);
    characters += call.entry.length;
  }
  return parts;
}
