// A draft is a stored version, and what a person has typed over it. Fields and rows are named by the API's own paths.
import type { Field } from "./fields.js";
import { type Doc, isOrder, shapeOf, storedCurrency } from "./shapes.js";
import { remembered } from "./remembered.js";

export interface Edits {
  /** The text of each field that was typed in. */
  typed: Record<string, string>;
  /** The paths of new rows, which get their ids here. */
  added: string[];
  removed: string[];
}

export interface Draft extends Edits {
  base: Doc;
}

export type Members = Record<string, unknown>;

export const noEdits: Edits = { typed: {}, added: [], removed: [] };

export const draftOf = (base: Doc): Draft => ({ base, ...noEdits });

export const isEdited = ({ typed, added, removed }: Edits): boolean => Object.keys(typed).length + added.length + removed.length > 0;

export const isWithin = (path: string, parent: string): boolean => path === parent || path.startsWith(`${parent}/`);

/** The stored rows by path, in their sequence. */
export const storedRows = remembered((doc: Doc): Map<string, Members> => {
  const rows = isOrder(doc) ? doc.lines : doc.addresses;
  return new Map(rows.map((row) => [`/${shapeOf(doc).list.name}/${row.id}`, row]));
});

/** The paths of the rows that the form shows. */
export function rowPaths({ base, added, removed }: Draft): string[] {
  const gone = new Set(removed);
  return [...storedRows(base).keys(), ...added].filter((path) => !gone.has(path));
}

/** The paths of every field that the form has. */
export function fieldPaths(draft: Draft): string[] {
  const { fields, list } = shapeOf(draft.base);
  return [...Object.keys(fields), ...rowPaths(draft).flatMap((row) => Object.keys(list.fields).map((name) => `${row}/${name}`))];
}

export function fieldAt(doc: Doc, path: string): Field | undefined {
  const { fields, list } = shapeOf(doc);
  const [, member, , name = ""] = path.split("/");
  return member === list.name ? list.fields[name] : fields[path];
}

export function storedAt(doc: Doc, path: string): unknown {
  const { list } = shapeOf(doc);
  const [, member = "", part, name = ""] = path.split("/");
  if (member === list.name) return (storedRows(doc).get(`/${member}/${part ?? ""}`) ?? (list.blank as Members))[name];
  const value = (doc as Members)[member];
  return part === undefined ? value : (value as Members | null)?.[part];
}

const storedText = (doc: Doc, path: string): string => fieldAt(doc, path)?.type.show(storedAt(doc, path), storedCurrency(doc)) ?? "";

export const textAt = ({ base, typed }: Draft, path: string): string => typed[path] ?? storedText(base, path);

/** The currency in which the form's amounts are read. */
export const currencyOf = (draft: Draft): string => textAt(draft, "/currency").trim().toUpperCase();

/** Drops the edits that change nothing, so that a draft that was typed back counts as unedited. */
export function tidy({ base, typed, added, removed }: Draft): Draft {
  const gone = new Set(removed);
  const changes = ([path, text]: [string, string]): boolean => !gone.has(path.split("/", 3).join("/")) && text !== storedText(base, path);
  return {
    base,
    typed: Object.fromEntries(Object.entries(typed).filter(changes)),
    added: added.filter((path) => !gone.has(path) && !storedRows(base).has(path)),
    removed: removed.filter((path) => storedRows(base).has(path)),
  };
}

/** Moves a draft onto another version, less the edits that this version already holds. A row that was typed in and is gone there is added again. */
export function rebase(draft: Draft, base: Doc, saved: Edits): Draft {
  const typed = Object.fromEntries(Object.entries(draft.typed).filter(([path, text]) => text !== saved.typed[path]));
  const typedRows = new Set(Object.keys(typed).map((path) => path.split("/", 3).join("/")));
  const gone = rowPaths(draft).filter((row) => typedRows.has(row) && !storedRows(base).has(row));
  for (const path of fieldPaths(draft)) {
    if (gone.some((row) => isWithin(path, row))) typed[path] = textAt(draft, path);
  }
  const added = new Set([...draft.added.filter((path) => !saved.added.includes(path)), ...gone]);
  return tidy({ base, typed, added: [...added], removed: draft.removed.filter((path) => !saved.removed.includes(path)) });
}

/** Whether anything that was edited after `saved` was sent is now stored as something that the person had not seen there. */
export function isTypedOverChange(draft: Draft, stored: Doc, saved: Edits): boolean {
  const sent = { ...saved, base: draft.base };
  const rows = draft.removed.filter((row) => !saved.removed.includes(row));
  const isNew = (path: string): boolean => draft.typed[path] !== saved.typed[path] || rows.some((row) => isWithin(path, row));
  const edited = fieldPaths(sent).filter(isNew);
  return edited.some((path) => textAt(sent, path) !== storedText(stored, path)) || (edited.length > 0 && currencyOf(sent) !== storedText(stored, "/currency"));
}

/** Types all that a draft shows over another, blank version. */
export function copyOnto(draft: Draft, base: Doc): Draft {
  const typed = Object.fromEntries(fieldPaths(draft).map((path) => [path, textAt(draft, path)]));
  return tidy({ base, typed, added: rowPaths(draft), removed: [] });
}
