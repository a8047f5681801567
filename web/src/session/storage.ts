import { signal } from "@preact/signals";

/** A value that lasts as long as the tab. One that the browser has no room for lasts until a reload. */
export class Item<T> {
  /** Whether the last value is only in memory. */
  readonly unstored = signal(false);
  #text: string | null;

  constructor(private readonly name: string) {
    this.#text = sessionStorage.getItem(name);
  }

  read(): T | undefined {
    return this.#text === null ? undefined : (JSON.parse(this.#text) as T);
  }

  write(value: T | undefined): void {
    this.#text = value === undefined ? null : JSON.stringify(value);
    sessionStorage.removeItem(this.name); // an older value must not come back in place of one that did not fit
    try {
      if (this.#text !== null) sessionStorage.setItem(this.name, this.#text);
      this.unstored.value = false;
    } catch {
      this.unstored.value = true;
    }
  }
}
