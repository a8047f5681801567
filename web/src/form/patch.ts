import type { Problem } from "@orderlock/sdk";
import { capital } from "../text/words.js";
import { currencyOf, type Draft, fieldAt, isWithin, type Members, rowPaths, storedAt, storedRows, textAt } from "./draft.js";
import { remembered } from "./remembered.js";
import { type Field, Reader } from "./fields.js";
import { addressFields, isOrder, shapeOf } from "./shapes.js";

export interface Reading {
  /** A merge patch of what was edited, and of nothing else. For a new order or customer it is the body of the create. */
  patch: Members;
  /** Why a field cannot be read, by path. With any, the patch is not to be sent. */
  faults: Record<string, string>;
}

export const readDraft = remembered((draft: Draft): Reading => {
  const { base, typed, added, removed } = draft;
  const { fields, list } = shapeOf(base);
  const reader = new Reader(currencyOf(draft));
  // Another currency keeps each figure as it is written, so every amount is read again.
  const repriced = isOrder(base) && currencyOf(draft) !== base.currency;
  const isEdited = (path: string, field: Field): boolean => path in typed || (repriced && field.type.reprice !== undefined);
  function read(path: string, field: Field): unknown {
    const stored = storedAt(base, path);
    if (path in typed || !repriced || !field.type.reprice || stored === undefined) return reader.read(path, field, textAt(draft, path), stored);
    return reader.attempt(path, () => field.type.reprice?.(stored, base.currency, currencyOf(draft)));
  }

  const patch: Members = base.id ? {} : isOrder(base) ? { currency: base.currency } : { name: "" };
  for (const [path, field] of Object.entries(fields)) {
    if (!isEdited(path, field)) continue;
    const [, member = "", part] = path.split("/");
    patch[member] = part === undefined ? read(path, field) : addressPatch(draft, member, { ...(patch[member] as Members), [part]: read(path, field) });
  }

  if (repriced || added.length + removed.length > 0 || Object.keys(typed).some((path) => isWithin(path, `/${list.name}`))) {
    patch[list.name] = rowPaths(draft).map((row) => {
      const stored = storedRows(base).get(row);
      const members: Members = { id: row.split("/")[2] };
      for (const [name, field] of Object.entries(list.fields)) {
        const path = `${row}/${name}`;
        members[name] = stored && !isEdited(path, field) ? stored[name] : read(path, field);
      }
      return members;
    });
  }
  return { patch, faults: reader.faults };
});

/** An address that has been emptied is removed. */
function addressPatch(draft: Draft, member: string, parts: Members): Members | null {
  return Object.keys(addressFields).some((part) => textAt(draft, `/${member}/${part}`) !== "") ? parts : null;
}

/** Whether the draft's totals may differ from those of its base. */
export function changesTotals({ base, typed, added, removed }: Draft): boolean {
  return isOrder(base) && (added.length + removed.length > 0 || Object.keys(typed).some((path) => fieldAt(base, path)?.prices));
}

/** Returns the path of the field that an error of the server is about, if the form has one. The server counts rows, and the form names them. */
export function fieldOfError(draft: Draft, error: NonNullable<Problem["errors"]>[number]): string | undefined {
  const [, member = "", part = "", name = ""] = error.path.replace(/^\/patch(?=\/)/, "").split("/");
  const candidates = member === shapeOf(draft.base).list.name ? [`${rowPaths(draft)[Number(part)] ?? ""}/${name}`] : [`/${member}/${part}`, `/${member}`];
  return candidates.find((path) => fieldAt(draft.base, path));
}

/** The server's messages continue a sentence that the path begins. Codes are put in capitals here, so that is never what is wrong. */
export const faultText = (message: string): string => `${capital(message.replace(" in capitals", ""))}.`;
