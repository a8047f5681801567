import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { addRow, removeRow } from "../editor/edits.js";
import type { Transition } from "../editor/state.js";
import { type Draft, isWithin, rowPaths } from "../form/draft.js";
import { shapeOf } from "../form/shapes.js";
import { capital } from "../text/words.js";
import type { Binding } from "./binding.js";
import { Button } from "./controls.js";
import { usePage } from "./pages.js";

interface RowsProps {
  draft: Draft;
  binding: Binding;
  apply: (transition: Transition) => void;
  /** Draws one row, with the button that removes it. */
  row: (path: string, name: string, remove: ComponentChildren) => ComponentChildren;
}

/** The lines of an order, or the addresses of a customer. */
export function Rows({ draft, binding, apply, row }: RowsProps) {
  const { name, rowName } = shapeOf(draft.base).list;
  const paths = rowPaths(draft);
  const { focus } = binding;
  const { shown, first, pager } = usePage(paths, name, focus === undefined ? -1 : paths.findIndex((path) => isWithin(focus, path)));
  const readOnly = binding.isReadOnly({});

  // The focus goes from a removed row to the one that takes its place.
  const section = useRef<HTMLElement>(null);
  const removedAt = useRef<number>(undefined);
  useLayoutEffect(() => {
    const rows = section.current?.querySelectorAll(".row");
    const next = removedAt.current === undefined ? undefined : (rows?.[removedAt.current] ?? section.current?.querySelector(".row-actions"));
    next?.querySelector<HTMLElement>("textarea, button")?.focus();
    removedAt.current = undefined;
  }, [paths.length]);

  return (
    <section ref={section} class={`card ${name}`}>
      <h2>{capital(name)}</h2>
      <div class="rows">
        {paths.length === 0 && <p class="muted">No {name}.</p>}
        {shown.map((path, i) => {
          const title = `${rowName} ${first + i + 1}`;
          const remove = !readOnly && <Button kind="quiet" label={`Remove ${title}`} onPress={() => { removedAt.current = i; apply(removeRow(path)); }}>×</Button>;
          return <div key={path} class="row" role="group" aria-label={capital(title)} data-number={first + i + 1}>{row(path, title, remove)}</div>;
        })}
      </div>
      <div class="actions row-actions">
        {!readOnly && <Button onPress={() => { apply(addRow); }}>Add {rowName}</Button>}
        {pager}
      </div>
    </section>
  );
}

/** Whether a part of the form is unfolded. It unfolds by itself when one of its fields is to get the focus. */
export function useUnfolded(wanted: boolean): [boolean, (open: boolean) => void] {
  const [open, setOpen] = useState(false);
  if (wanted && !open) setOpen(true);
  return [open || wanted, setOpen];
}
