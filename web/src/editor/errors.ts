// The SDK's errors, as the editor needs them.
import { OrderlockError } from "@orderlock/sdk";
import type { Refusal } from "./state.js";

export const isRefusal = (error: unknown, ...codes: OrderlockError["code"][]): error is OrderlockError => error instanceof OrderlockError && codes.includes(error.code);

export function refusalOf({ problem, status }: OrderlockError): Refusal {
  if (!problem) return { detail: `A proxy refused the request with status ${status}.` };
  return { ...problem, current: undefined, changes: undefined } as Refusal;
}
