// A list that loads more on request, and that Back returns to as it was left.
import type { ComponentChildren } from "preact";
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { take } from "../session/clerk.js";
import { uuid } from "../text/uuid.js";
import { Button } from "./controls.js";
import { Failure, useLoad } from "./load.js";
import { route } from "./route.js";

const pageSize = 50;

interface Place {
  count: number;
  scrollY: number;
  /** The address of the link that was followed. */
  followed?: string;
}

/** Where the person was in each list that the browser's history has. */
const places = new Map<string, Place>();

function currentPlace(): Place {
  const visit = (history.state as string | null) ?? uuid();
  history.replaceState(visit, "");
  const place = places.get(visit) ?? { count: pageSize, scrollY: 0 };
  places.set(visit, place);
  return place;
}

interface ListingProps<T> {
  /** Starts the list. Another function loads it again. */
  list: (limit: number, signal: AbortSignal) => AsyncIterable<T>;
  empty: string;
  table: (items: T[]) => ComponentChildren;
}

export function Listing<T>({ list, empty, table }: ListingProps<T>) {
  const visited = route.value;
  const place = useMemo(currentPlace, [visited]); // each route is another entry of the history
  const [, redraw] = useState(0);
  const { count } = place;
  const loading = useLoad(useCallback(async (signal: AbortSignal) => (
    { place, items: await take(list(Math.min(count + 1, 500), signal), count + 1) }), [list, place, count]));
  const section = useRef<HTMLElement>(null);

  const loaded = loading.value?.place;
  useLayoutEffect(() => {
    if (loaded !== place) return undefined;
    scrollTo({ top: place.scrollY });
    [...(section.current?.querySelectorAll("a") ?? [])].find(({ href }) => href === place.followed)?.focus({ preventScroll: true });
    const remember = (): void => { if (route.peek() === visited) place.scrollY = scrollY; };
    addEventListener("scroll", remember);
    return () => { removeEventListener("scroll", remember); };
  }, [loaded, place, visited]);

  function follow({ target }: MouseEvent): void {
    Object.assign(place, { scrollY, followed: (target as Element).closest("a")?.href });
  }

  function more(): void {
    place.count += Math.max(pageSize, Math.floor(count / 2 / pageSize) * pageSize);
    redraw(place.count);
  }

  const items = loading.value?.items;
  const summary = loading.pending ? "Loading…" : !items ? "" : items.length === 0 ? empty : items.length > count ? `These are the first ${count}.` : `${items.length} in all.`;
  return (
    <section ref={section} class="card results" aria-busy={loading.pending} onClick={follow}>
      <Failure loading={loading} />
      {items && items.length > 0 && table(items.slice(0, count))}
      <div class="actions">
        <p class="muted" role="status">{summary}</p>
        {items && (items.length > count || loading.pending) && <Button inactive={loading.pending} onPress={more}>Show more</Button>}
      </div>
    </section>
  );
}

/** Puts a search into the address. The same search again loads afresh. */
export function search(path: string, values: Record<string, string>): void {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value !== "")).toString();
  const hash = `#${path}${query && `?${query}`}`;
  if (hash === location.hash) route.value = { ...route.peek() };
  else location.hash = hash;
}
