import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./controls.js";

const pageSize = 50;

/** Cuts a long list into pages. The page stays as the list changes, and turns to the item at `wanted` if there is one. */
export function usePage<T>(items: T[], name: string, wanted: number): { shown: T[]; first: number; pager: ComponentChild } {
  const [chosen, choose] = useState(0);
  const count = Math.ceil(items.length / pageSize);
  const page = wanted >= 0 ? Math.floor(wanted / pageSize) : Math.max(0, Math.min(chosen, count - 1));
  if (page !== chosen) choose(page);
  const first = page * pageSize;
  const range = (at: number): string => `${at * pageSize + 1} to ${Math.min((at + 1) * pageSize, items.length)} of ${items.length}`;
  const pager = count > 1 && (
    <div class="actions pager">
      <Button label={`Previous ${name}`} inactive={page === 0} onPress={() => { choose(page - 1); }}>Previous</Button>
      <select aria-label={`Page of ${name}`} value={page} onChange={({ currentTarget }) => { choose(Number(currentTarget.value)); }}>
        {Array.from({ length: count }, (_, at) => <option key={at} value={at}>{range(at)}</option>)}
      </select>
      <Button label={`Next ${name}`} inactive={page === count - 1} onPress={() => { choose(page + 1); }}>Next</Button>
    </div>
  );
  return { shown: items.slice(first, first + pageSize), first, pager };
}
