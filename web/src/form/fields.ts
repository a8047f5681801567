// The kinds of field. A form holds only text, so whatever a person types can be kept, valid or not.
import { BadInput } from "../text/numbers.js";
import { numbers, when } from "../text/words.js";

export interface FieldType {
  control: "text" | "code" | "note" | "number" | "time" | "date" | "check" | "select" | "customer" | "metadata";
  options?: Record<string, string>;
  /** Writes a stored value as the text of its control. */
  show(value: unknown, currency: string): string;
  /** Returns the value to send, or throws `BadInput`. */
  read(text: string, currency: string, stored?: unknown): unknown;
  /** Writes a value for reading, where that differs from `show`. */
  describe?(value: unknown, currency: string): string;
  /** Returns the amount that is written with the same figure in another currency, or throws `BadInput`. */
  reprice?(value: unknown, from: string, to: string): number;
}

export interface Field {
  label: string;
  type: FieldType;
  hint?: string;
  /** When the field stops taking changes, if not as the order is shipped or cancelled. */
  freezes?: "never" | "atPayment";
  /** Whether the totals follow from it. */
  prices?: boolean;
}

const showText = (value: unknown): string => (typeof value === "string" ? value : "");

export const text: FieldType = { control: "text", show: showText, read: (typed) => typed };
export const note: FieldType = { ...text, control: "note" };
export const trimmed: FieldType = { ...text, read: (typed) => typed.trim() };

/** A code of an ISO list. The server knows the list. */
function code(pattern: RegExp, fault: string): FieldType {
  return {
    control: "code",
    show: showText,
    read(typed) {
      const capitals = typed.trim().toUpperCase();
      if (!pattern.test(capitals)) throw new BadInput(fault);
      return capitals;
    },
  };
}

export const currency = code(/^[A-Z]{3}$/, "Type the currency's three letters, such as EUR.");
export const country = code(/^([A-Z]{2})?$/, "Type the country's two letters, such as GB.");

interface Limits {
  /** What an empty field means. Without it, the field must be filled in. */
  blank?: number | null;
  sign?: "any" | "positive";
}

function numeric(write: (value: number, currency: string) => string, read: (typed: string, currency: string) => number, { blank, sign }: Limits): FieldType {
  return {
    control: "number",
    show: (value, unit) => (typeof value === "number" ? write(value, unit) : ""),
    read(typed, unit) {
      if (typed.trim() === "" && blank !== undefined) return blank;
      const value = read(typed, unit);
      if (sign === "positive" && value <= 0) throw new BadInput("This must be more than zero.");
      if (sign !== "any" && value < 0) throw new BadInput("This cannot be negative.");
      return value;
    },
  };
}

export const amount = (limits: Limits): FieldType => ({
  ...numeric((value, unit) => numbers.amount(value, unit), (typed, unit) => numbers.readAmount(typed, unit), limits),
  describe: (value, unit) => numbers.money(value as number, unit),
  reprice: (value, from, to) => numbers.reprice(value as number, from, to),
});

function readRate(typed: string): number {
  const ppm = numbers.readPercent(typed);
  if (ppm > 1_000_000) throw new BadInput("A rate is at most 100%.");
  return ppm;
}

export const percent = (limits: Limits): FieldType => ({
  ...numeric((value) => numbers.percent(value), readRate, limits),
  describe: (value) => `${numbers.percent(value as number)}%`,
});

export const quantity = (limits: Limits): FieldType => numeric((value) => numbers.quantity(value), (typed) => numbers.readQuantity(typed), limits);

export const whole = (limits: Limits): FieldType => numeric((value) => numbers.quantity(value), (typed) => numbers.readWhole(typed), limits);

export const incompleteTime = "incomplete";

/** A time in the browser's zone, to the minute. Left empty, a new one is chosen by the server. */
export const time: FieldType = {
  control: "time",
  show(value) {
    if (typeof value !== "string" || value === "") return "";
    const date = new Date(value);
    return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  },
  read(typed, _currency, stored) {
    if (typed === "" && !stored) return undefined;
    if (Number.isNaN(Date.parse(typed))) throw new BadInput(stored ? "Give both a date and a time." : "Give both a date and a time, or neither.");
    return new Date(typed).toISOString();
  },
  describe: (value) => when(value as string),
};

export const date: FieldType = { ...text, control: "date" };

export const check: FieldType = {
  control: "check",
  show: (value) => (value ? "yes" : "no"),
  read: (typed) => typed === "yes",
};

export const choice = (options: Record<string, string>): FieldType => ({
  ...text,
  control: "select",
  options,
  describe: (value) => options[value as string] ?? showText(value),
});

/** A customer field holds an id, or this mark and a search that has not led to a choice yet. */
export const searchMark = "?";

export const customer: FieldType = {
  control: "customer",
  show: (value) => (typeof value === "number" ? String(value) : ""),
  read(typed) {
    if (typed.startsWith(searchMark)) throw new BadInput("Choose a customer from the matches, or empty this.");
    return typed === "" ? null : Number(typed);
  },
  describe: (value) => `Customer ${value as number}`,
};

export type Entry = [key: string, value: string];

/** Its text is a JSON list of entries, since a map could not hold one whose key is still being typed. */
export const metadata: FieldType = {
  control: "metadata",
  show: (value) => JSON.stringify(Object.entries(value ?? {})),
  read(typed, _currency, stored) {
    const entries = (JSON.parse(typed) as Entry[]).filter(([key, value]) => key !== "" || value !== "");
    const keys = entries.map(([key]) => key);
    if (keys.includes("")) throw new BadInput("Each value needs a key.");
    const repeated = keys.find((key, i) => keys.indexOf(key) !== i);
    if (repeated !== undefined) throw new BadInput(`The key ${repeated} is used twice.`);
    const removed = Object.keys(stored ?? {}).map((key): [string, string | null] => [key, null]);
    return Object.fromEntries([...removed, ...entries]);
  },
  describe: (value) => Object.entries(value as Record<string, string>).map((entry) => entry.join(": ")).join("\n"),
};

/** Reads each of some fields, and collects what is wrong with them by path. */
export class Reader {
  readonly faults: Record<string, string> = {};

  constructor(private readonly unit: string) {}

  read(path: string, { type }: Field, typed: string, stored?: unknown): unknown {
    return this.attempt(path, () => type.read(typed, this.unit, stored));
  }

  attempt(path: string, read: () => unknown): unknown {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      this.faults[path] = error.message;
      return undefined;
    }
  }
}
