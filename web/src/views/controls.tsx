import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { capital } from "../text/words.js";

interface ButtonProps {
  children: ComponentChildren;
  onPress: () => void;
  /** It keeps its place and the focus, which a disabled button would lose. */
  inactive?: boolean;
  kind?: "primary" | "danger" | "quiet" | "primary danger";
  label?: string;
}

/** The second click of a double click does nothing, since the first may have put another button under the pointer. */
export function Button({ children, onPress, inactive = false, kind, label }: ButtonProps) {
  const press = (event: MouseEvent): void => {
    if (!inactive && event.detail < 2) onPress();
  };
  return <button type="button" class={kind} aria-label={label} aria-disabled={inactive || undefined} onClick={press}>{children}</button>;
}

export function Badge({ state }: { state: string }) {
  return <span class="badge" data-state={state}>{state === "partial" ? "Partly paid" : capital(state)}</span>;
}

/** Names the page in the browser's tab, starts it at the top, and takes the focus if the last page has left it nowhere. */
export function PageTitle({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => { document.title = `${children} · Orderlock`; }, [children]);
  useLayoutEffect(() => {
    scrollTo({ top: 0 });
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  }, []);
  return <h1 ref={heading} tabIndex={-1}>{children}</h1>;
}

/** Opens at its top with the focus, and gives the focus and the place on the page back when it closes. */
export function Panel({ title, class: kind, onEscape, children }: { title: string; class: string; onEscape?: () => void; children: ComponentChildren }) {
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const [opener, element] = [document.activeElement, section.current];
    const bar = element?.closest(".editor")?.querySelector<HTMLElement>(".editor-top");
    element?.querySelector("h2")?.focus({ preventScroll: true });
    const below = Math.max(bar?.getBoundingClientRect().bottom ?? 0, 0) + 8;
    const { top = 0, bottom = 0 } = element?.getBoundingClientRect() ?? {};
    if (top < below || bottom > innerHeight) scrollBy({ top: top - (bar?.offsetHeight ?? 0) - 8 });
    return () => {
      queueMicrotask(() => {
        if (document.activeElement !== document.body) return;
        (opener instanceof HTMLElement && opener.isConnected && opener !== document.body ? opener : bar?.querySelector<HTMLElement>("[tabindex='-1']"))?.focus();
      });
    };
  }, []);
  return (
    <section ref={section} class={`card panel ${kind}`} aria-label={title} onKeyDown={({ key }) => { if (key === "Escape") onEscape?.(); }}>
      <h2 tabIndex={-1}>{title}</h2>
      {children}
    </section>
  );
}

/** A table that becomes a list of labelled values on a narrow screen. */
export function Table({ columns, rows, class: kind }: { columns: string[]; rows: { key: string | number; cells: ComponentChildren[] }[]; class: string }) {
  return (
    <table class={kind}>
      <thead><tr>{columns.map((column) => <th key={column} scope="col">{column}</th>)}</tr></thead>
      <tbody>
        {rows.map(({ key, cells }) => <tr key={key}>{cells.map((cell, i) => <td key={i} data-column={columns[i]}>{cell}</td>)}</tr>)}
      </tbody>
    </table>
  );
}
