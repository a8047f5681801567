import { useId, useState } from "preact/hooks";
import { incompleteTime, Reader } from "../form/fields.js";
import { enterGoesOn, type FieldProps, useFocusAt } from "./binding.js";
import { CustomerPicker } from "./customer-picker.js";
import { MetadataInput } from "./metadata-input.js";

export function Input(props: FieldProps) {
  switch (props.field.type.control) {
    case "customer":
      return <CustomerPicker {...props} />;
    case "metadata":
      return <MetadataInput {...props} />;
    default:
      return <PlainInput {...props} />;
  }
}

function PlainInput({ path, field, binding }: FieldProps) {
  const id = useId();
  const box = useFocusAt<HTMLDivElement>(path, binding);
  const [typing, setTyping] = useState(false);
  const { type, label, hint } = field;
  const text = binding.text(path);
  const readOnly = binding.isReadOnly(field);

  const reader = new Reader(binding.currency);
  const value = binding.isTyped(path) ? reader.read(path, field, text) : undefined;
  // Half of a number is no fault yet.
  const fault = binding.faults[path] ?? (typing ? undefined : reader.faults[path]);

  const common = { id, "aria-invalid": fault ? true : undefined, "aria-describedby": fault ? `${id}-fault` : undefined };
  const typed = {
    ...common,
    value: text,
    readOnly,
    placeholder: hint,
    autocomplete: "off",
    onKeyDown: type.control === "note" ? undefined : enterGoesOn,
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      setTyping(true);
      binding.set(path, type.control === "text" && !text.includes("\n") ? currentTarget.value.replace(/[\r\n]+/g, " ") : currentTarget.value);
    },
    onBlur({ currentTarget }: { currentTarget: Element }) {
      if (document.activeElement === currentTarget) return; // it is the window that has lost the focus
      setTyping(false);
      // Writing a number back shows how it was understood.
      const understood = type.control === "number" && value !== undefined ? type.show(value, binding.currency) : text;
      if (understood !== text) binding.set(path, understood);
    },
  };

  /** A date without its time has no value and fires no input event, so it would pass for an empty field. */
  function noteIncomplete({ currentTarget: { validity, value: entered } }: { currentTarget: HTMLInputElement }): void {
    const now = validity.badInput ? incompleteTime : entered;
    if (now !== text && (validity.badInput || text === incompleteTime)) binding.set(path, now);
  }

  function control() {
    switch (type.control) {
      case "check":
        return <input {...common} type="checkbox" checked={text === "yes"} disabled={readOnly} onChange={({ currentTarget }) => { binding.set(path, currentTarget.checked ? "yes" : "no"); }} />;
      case "select":
        return (
          <select {...common} value={text} disabled={readOnly} onChange={({ currentTarget }) => { binding.set(path, currentTarget.value); }}>
            {Object.entries(type.options ?? {}).map(([option, name]) => <option key={option} value={option}>{name}</option>)}
          </select>
        );
      case "time":
        return <input {...typed} type="datetime-local" value={text === incompleteTime ? "" : text} onKeyUp={noteIncomplete} onFocusOut={noteIncomplete} />;
      case "date":
        return <input {...typed} type="date" />;
      case "number":
        return <input {...typed} class="number" />;
      case "code":
        return <input {...typed} class="capitals" spellcheck={false} />;
      default: // a textarea grows with a long name or street, where an input would cut it off
        return <textarea {...typed} class={type.control} rows={type.control === "note" ? 2 : 1} spellcheck={type.control === "note"} />;
    }
  }

  return (
    <div ref={box} class={`field ${type.control}-field`} data-member={path.split("/").pop()}>
      <label for={id}>{label}</label>
      {control()}
      {fault && <p class="error" id={`${id}-fault`}>{fault}</p>}
    </div>
  );
}
