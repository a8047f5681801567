import { signal } from "@preact/signals";

function current(): { path: string; query: URLSearchParams } {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path, query: new URLSearchParams(query) };
}

/** The page that the address names. It is in the fragment, so the server has only one page to serve. */
export const route = signal(current());

addEventListener("hashchange", () => { route.value = current(); });

/** Changes the address, but not the browser's history. */
export function replaceRoute(path: string): void {
  history.replaceState(null, "", `#${path}`);
  route.value = current();
}
