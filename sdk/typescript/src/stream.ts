import { BrokenExportError } from "./errors.js";
import { onAbort, withTimeout } from "./timers.js";
import type { Outgoing } from "./wire.js";

const newline = 0x0a;

/**
 * Passes on the body of an export, and closes it only after a whole record. An export may take any
 * time, so the timeout bounds each wait for more.
 */
export function guard(body: ReadableStream<Uint8Array>, request: Outgoing, timeoutMs: number): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const release = (): void => {
    stopWatching();
    reader.cancel().catch(() => undefined); // a stream that has failed holds nothing
  };
  const stopWatching = onAbort(request.signal, release);
  let inRecord = false;
  return new ReadableStream({
    async pull(controller) {
      try {
        const { done, value } = await withTimeout(timeoutMs, request.signal, reader.read());
        request.signal?.throwIfAborted(); // an abort ends the read as if the body were whole
        if (!done) {
          if (value.length > 0) inRecord = value.at(-1) !== newline;
          controller.enqueue(value);
          return;
        }
        // A proxy can hide an aborted connection, but not the half record before it.
        if (inRecord) throw new Error("The last record is not whole.");
        stopWatching();
        controller.close();
      } catch (error) {
        release();
        throw request.signal?.aborted ? request.signal.reason : new BrokenExportError(error);
      }
    },
    cancel: release,
  });
}

/** Yields the value on each line of NDJSON. Leaving the loop cancels the stream. */
export async function* records<T>(body: ReadableStream<Uint8Array>): AsyncGenerator<T, void> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const [first = "", ...others] = decoder.decode(chunk.value, { stream: true }).split("\n");
      const lines = [unfinished + first, ...others];
      unfinished = lines.pop() ?? "";
      for (const line of lines) yield parse(line) as T;
    }
  } finally {
    await reader.cancel().catch(() => undefined); // a failed read has thrown the same error
  }
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch (error) {
    throw new BrokenExportError(error);
  }
}
