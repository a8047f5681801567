import { OrderlockError } from "@orderlock/sdk";
import { useEffect, useState } from "preact/hooks";

export interface Loading<T> {
  /** The last value, which stays while the next is loading. */
  value?: T;
  error?: unknown;
  pending: boolean;
  retry: () => void;
}

/** Runs `load`, again whenever it is another function. So pass one from `useCallback`. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>): Loading<T> {
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<{ of?: typeof load; round?: number; value?: T; error?: unknown }>({});
  useEffect(() => {
    const ended = new AbortController();
    void load(ended.signal).then((value) => ({ value }), (error: unknown) => ({ error })).then((next) => {
      if (!ended.signal.aborted) setResult({ of: load, round, ...next });
    });
    return () => { ended.abort(); };
  }, [load, round]);
  const pending = result.of !== load || result.round !== round;
  return { value: result.value, error: pending ? undefined : result.error, pending, retry: () => { setRound(round + 1); } };
}

export function failureText(error: unknown): string {
  return error instanceof OrderlockError && error.status < 500 ? error.message : "The server did not answer.";
}

export function Failure({ loading: { error, retry } }: { loading: Pick<Loading<unknown>, "error" | "retry"> }) {
  if (error === undefined) return null;
  return (
    <div class="notice bad" role="alert">
      <p>{failureText(error)}</p>
      <button type="button" onClick={retry}>Try again</button>
    </div>
  );
}
