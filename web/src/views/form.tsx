import type { EditorState, Transition } from "../editor/state.js";
import { shapeOf } from "../form/shapes.js";
import type { Binding } from "./binding.js";
import { Input } from "./input.js";

export interface FormProps {
  state: EditorState;
  binding: Binding;
  apply: (transition: Transition) => void;
}

/** Draws the fields at these paths. */
export function Fields({ state, binding, paths }: Omit<FormProps, "apply"> & { paths: string[] }) {
  const { fields } = shapeOf(state.draft.base);
  return <div class="grid">{paths.map((path) => fields[path] && <Input key={path} path={path} field={fields[path]} binding={binding} />)}</div>;
}
