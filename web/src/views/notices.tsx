import type { JSX } from "preact";
import type { Editor } from "../editor/editor.js";
import { type Notice, noticesOf } from "../editor/notices.js";
import type { Transition } from "../editor/state.js";
import { Button } from "./controls.js";

/** A screen reader announces what appears here. It scrolls when it is full, so it takes the focus too. */
export function Notices({ class: kind = "", children }: { class?: string; children: JSX.Element[] }) {
  return <div class={`notices ${kind}`} role="status" tabIndex={children.length > 0 ? 0 : undefined}>{children}</div>;
}

export function NoticeView({ notice: { tone, text, steps }, apply }: { notice: Omit<Notice, "about">; apply: (transition: Transition) => void }) {
  return (
    <div class={`notice ${tone}`}>
      <p>{text}</p>
      {steps.length > 0 && (
        <div class="actions">
          {steps.map((step) => ("href" in step
            ? <a key={step.label} class="button" href={step.href}>{step.label}</a>
            : <Button key={step.label} onPress={() => { apply(step.transition); }}>{step.label}</Button>))}
        </div>
      )}
    </div>
  );
}

export function EditorNotices({ editor: { state, clerk, apply } }: { editor: Editor }) {
  return <Notices>{noticesOf(state.value, clerk.caller).map((notice) => <NoticeView key={notice.about} notice={notice} apply={apply} />)}</Notices>;
}
