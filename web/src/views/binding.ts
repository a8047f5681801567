import { type RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Field } from "../form/fields.js";
import type { Clerk } from "../session/clerk.js";

/** Connects fields to whatever holds their text: a draft, an action or a search. */
export interface Binding {
  clerk: Clerk;
  currency: string;
  text: (path: string) => string;
  set: (path: string, text: string) => void;
  isTyped: (path: string) => boolean;
  isReadOnly: (field: Pick<Field, "freezes">) => boolean;
  /** Why the last write refused each field. */
  faults: Record<string, string>;
  /** The path of a field that is to take the focus, and to call `focused` when it has. */
  focus?: string;
  focused: () => void;
}

export interface FieldProps {
  path: string;
  field: Field;
  binding: Binding;
}

/** Gives the focus to the first control in an element, when the binding asks for it at this path. */
export function useFocusAt<T extends HTMLElement>(path: string, { focus, focused }: Pick<Binding, "focus" | "focused">): RefObject<T | null> {
  const element = useRef<T>(null);
  useLayoutEffect(() => {
    if (focus !== path) return;
    element.current?.querySelector<HTMLElement>("input:enabled, textarea, select, button")?.focus({ preventScroll: true });
    element.current?.scrollIntoView({ block: "center" });
    focused();
  }, [focus, path, focused]);
  return element;
}

/** Enter goes to the next field and submits nothing, since a barcode scanner presses it after each code. */
export function enterGoesOn(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const control = event.currentTarget as HTMLElement;
  const form = control.closest("form");
  if (form) {
    form.requestSubmit(); // only a search is a form
    return;
  }
  const all = [...(control.closest(".panel, .editor")?.querySelectorAll<HTMLElement>("input, textarea, select, .row-actions > button") ?? [])];
  const next = all[all.indexOf(control) + 1];
  next?.focus();
  // What is typed next replaces the field's text. Otherwise 2 after a quantity of 1 would be 12.
  if (next instanceof HTMLInputElement || next?.matches("textarea.text")) (next as HTMLInputElement).select();
}
