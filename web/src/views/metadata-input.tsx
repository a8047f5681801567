import { useLayoutEffect, useRef } from "preact/hooks";
import type { Entry } from "../form/fields.js";
import { enterGoesOn, type FieldProps, useFocusAt } from "./binding.js";
import { Button } from "./controls.js";

export function MetadataInput({ path, field, binding }: FieldProps) {
  const box = useFocusAt<HTMLFieldSetElement>(path, binding);
  const entries = JSON.parse(binding.text(path)) as Entry[];
  const readOnly = binding.isReadOnly(field);
  const set = (next: Entry[]): void => { binding.set(path, JSON.stringify(next)); };

  const pressed = useRef<"add" | "remove">(undefined);
  useLayoutEffect(() => {
    const selector = pressed.current === "add" ? ".entry:last-of-type textarea" : ":scope > button";
    if (pressed.current) box.current?.querySelector<HTMLElement>(selector)?.focus();
    pressed.current = undefined;
  }, [entries.length, box]);

  return (
    <fieldset ref={box} class="metadata">
      <legend>{field.label}</legend>
      {entries.map(([key, value], i) => (
        <div key={i} class="entry">
          <textarea class="text" rows={1} aria-label={`Key ${i + 1}`} placeholder="Key" value={key} readOnly={readOnly} onKeyDown={enterGoesOn}
            onInput={({ currentTarget }) => { set(entries.with(i, [currentTarget.value, value])); }} />
          <textarea class="text" rows={1} aria-label={`Value ${i + 1}`} placeholder="Value" value={value} readOnly={readOnly} onKeyDown={enterGoesOn}
            onInput={({ currentTarget }) => { set(entries.with(i, [key, currentTarget.value])); }} />
          {!readOnly && <Button kind="quiet" label={`Remove key ${i + 1}`} onPress={() => { pressed.current = "remove"; set(entries.toSpliced(i, 1)); }}>×</Button>}
        </div>
      ))}
      {binding.faults[path] && <p class="error">{binding.faults[path]}</p>}
      {readOnly ? entries.length === 0 && <p class="muted">None.</p> : <Button onPress={() => { pressed.current = "add"; set([...entries, ["", ""]]); }}>Add key</Button>}
    </fieldset>
  );
}
