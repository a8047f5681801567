import type { Customer } from "@orderlock/sdk";
import { useCallback, useId, useLayoutEffect, useRef } from "preact/hooks";
import { pause } from "../editor/timing.js";
import { searchMark } from "../form/fields.js";
import { type Clerk, take } from "../session/clerk.js";
import { type FieldProps, useFocusAt } from "./binding.js";
import { Button } from "./controls.js";
import { Failure, useLoad } from "./load.js";

const mostMatches = 8;

/** Reads the customer with the id in a field's text. */
export function useCustomer(clerk: Clerk, id: string): Customer | undefined {
  const { value } = useLoad(useCallback(async (signal: AbortSignal) => (/^\d+$/.test(id) ? (await clerk.sdk.customers.get(Number(id), { signal })).value : undefined), [clerk, id]));
  return String(value?.id) === id ? value : undefined;
}

/** Shows the chosen customer by name, or else a search for one. */
export function CustomerPicker({ path, field, binding }: FieldProps) {
  const id = useId();
  const box = useFocusAt<HTMLDivElement>(path, binding);
  const text = binding.text(path);
  const chosen = text.startsWith(searchMark) ? "" : text;
  const customer = useCustomer(binding.clerk, chosen);
  const readOnly = binding.isReadOnly(field);

  const pressed = useRef(false);
  useLayoutEffect(() => {
    if (pressed.current) box.current?.querySelector<HTMLElement>("input, button")?.focus();
    pressed.current = false;
  }, [chosen, box]);
  const set = (next: string): void => {
    pressed.current = true;
    binding.set(path, next);
  };

  return (
    <div ref={box} class="field customer-field" data-member="customer_id">
      {chosen || readOnly ? <span class="label">{field.label}</span> : <label for={id}>{field.label}</label>}
      {chosen || readOnly
        ? (
          <div class="chosen">
            {chosen ? <a href={`#/customers/${chosen}`}>{customer?.name ?? `Customer ${chosen}`}</a> : <span class="muted">None</span>}
            {!readOnly && <Button kind="quiet" label="Remove the customer" onPress={() => { set(""); }}>×</Button>}
          </div>
        )
        : <Search id={id} clerk={binding.clerk} text={text.slice(1)} setText={(typed) => { binding.set(path, typed && searchMark + typed); }} choose={set} />}
      {binding.faults[path] && <p class="error">{binding.faults[path]}</p>}
    </div>
  );
}

function Search({ id, clerk, text, setText, choose }: { id: string; clerk: Clerk; text: string; setText: (text: string) => void; choose: (id: string) => void }) {
  const q = text.trim();
  const found = useLoad(useCallback(async (signal: AbortSignal) => {
    await pause(150, signal);
    return q ? take(clerk.sdk.customers.list({ q, limit: mostMatches + 1 }, { signal }), mostMatches + 1) : [];
  }, [clerk, q]));
  const matches = found.pending ? [] : (found.value ?? []);

  function toFirstMatch(event: KeyboardEvent): void {
    if (!q || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
    event.preventDefault();
    (event.currentTarget as HTMLElement).parentElement?.querySelector<HTMLElement>(".matches button")?.focus();
  }

  const summary = matches.length === 0 ? "No name or email starts so." : matches.length > mostMatches ? "Choose one, or type more to narrow it down." : "Choose one.";
  return (
    <>
      <input id={id} type="search" placeholder="Find by name" autocomplete="off" value={text} onKeyDown={toFirstMatch} onInput={({ currentTarget }) => { setText(currentTarget.value); }} />
      <div class="matches">
        <p class="muted" role="status">{q && !found.pending && !found.error ? summary : ""}</p>
        {matches.slice(0, mostMatches).map(({ id: match, name, email }) => (
          <Button key={match} onPress={() => { choose(String(match)); }}>{name} <span class="muted">{email}</span></Button>
        ))}
        <Failure loading={found} />
      </div>
    </>
  );
}
