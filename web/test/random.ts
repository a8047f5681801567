import { createHash } from "node:crypto";

/** Draws the same numbers for the same seed. */
export function seeded(seed: number) {
  let count = 0;
  const below = (limit: number): number => Number(createHash("sha256").update(`${seed} ${count++}`).digest().readBigUInt64BE() % BigInt(limit));
  return { below, pick: <T>(items: readonly T[]): T => items[below(items.length)] as T };
}
