/** Is `JSON.stringify`, which would write NaN, Infinity or an invalid date as null and so empty the member. */
export function serialize(body: unknown): string {
  const text = JSON.stringify(body);
  return text.includes("null") ? JSON.stringify(body, refuseFalseNull) : text; // a replacer is several times slower
}

function refuseFalseNull(this: Record<string, unknown>, name: string, value: unknown): unknown {
  const lost = typeof value === "number" ? !Number.isFinite(value) : value === null && this[name] instanceof Date;
  if (lost) throw new TypeError(`${name} is ${String(this[name])}, which JSON cannot hold.`);
  return value;
}
