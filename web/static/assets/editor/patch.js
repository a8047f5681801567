/** @import { Draft } from "../types.js" */

const lineMembers = /** @type {const} */ (["id", "sku", "name", "quantity", "unit_price"]);

/**
 * The merge patch (RFC 7396) from one draft to another. It names only what was
 * edited, so the rest is never rewritten.
 * @param {Draft} base @param {Draft} draft
 */
export function patchBetween(base, draft) {
  const { lines, metadata, ...plain } = draft;
  /** @type {Record<string, unknown>} */
  const patch = Object.fromEntries(Object.entries(plain).filter(([name, value]) => value !== base[/** @type {keyof Draft} */ (name)]));

  const sameLines = lines.length === base.lines.length && lines.every((line, i) => lineMembers.every((name) => line[name] === base.lines[i][name]));
  if (!sameLines) patch.lines = lines;

  const entries = [
    ...Object.keys(base.metadata).filter((key) => !Object.hasOwn(metadata, key)).map((key) => [key, null]),
    ...Object.entries(metadata).filter(([key, value]) => value !== base.metadata[key]),
  ];
  if (entries.length > 0) patch.metadata = Object.fromEntries(entries);
  return patch;
}
