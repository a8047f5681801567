export interface Page<T> {
  items: T[];
  next_cursor: string | null;
}

/** Yields the items of every page. A page may be empty although more follow, so only a null cursor ends it. */
export async function* items<T>(fetchPage: (cursor: string | undefined) => Promise<Page<T>>): AsyncGenerator<T, void> {
  let cursor: string | undefined;
  do {
    const page = await fetchPage(cursor);
    yield* page.items;
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
}
