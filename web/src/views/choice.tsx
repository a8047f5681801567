import type { Schemas } from "@orderlock/sdk";
import { useId } from "preact/hooks";
import { pathLabel, type Setting, valueText } from "../text/changes.js";
import { capital } from "../text/words.js";
import { type Binding, useFocusAt } from "./binding.js";

type Column = "base" | Schemas["Side"];

interface ChoiceProps {
  conflict: Schemas["Conflict"];
  titles: Record<Column, string>;
  /** Each side's amounts are in its own currency. */
  settings: Record<Column, Setting>;
  side?: Schemas["Side"];
  /** Why `yours` cannot be chosen. */
  impossible?: string;
  fault?: string;
  disabled: boolean;
  binding: Pick<Binding, "focus" | "focused">;
  choose: (side: Schemas["Side"]) => void;
}

/** The three values at one collision, of which two can be chosen. */
export function Choice({ conflict, titles, settings, side, impossible, fault, disabled, binding, choose }: ChoiceProps) {
  const name = useId();
  const box = useFocusAt<HTMLFieldSetElement>(`choice${conflict.path}`, binding);
  const value = (column: Column) => <span class="value">{valueText(conflict.path, conflict[column], settings[column])}</span>;
  const option = (which: Schemas["Side"]) => (
    <label class="side">
      <span class="side-title">
        <input type="radio" name={name} checked={side === which} disabled={disabled} onChange={() => { choose(which); }} />
        {titles[which]}
      </span>
      {value(which)}
    </label>
  );
  return (
    <fieldset ref={box} class="choice">
      <legend>{pathLabel(conflict.path, settings.yours)}</legend>
      {conflict.reason && <p class="muted">{capital(conflict.reason)}.</p>}
      <div class="sides">
        <div class="side"><span class="side-title">{titles.base}</span>{value("base")}</div>
        {option("theirs")}
        {impossible === undefined ? option("yours") : <div class="side"><span class="side-title">{titles.yours}, which cannot be kept</span>{value("yours")}<p class="error">{impossible}</p></div>}
      </div>
      {fault && <p class="error">{fault}</p>}
    </fieldset>
  );
}
