import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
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

/** Draws either the answers to what the person has pressed, or the news that comes unasked. */
export function EditorNotices({ editor: { state, clerk, apply }, of }: { editor: Editor; of: "answers" | "news" }) {
  const notices = noticesOf(state.value, clerk.caller).filter(({ about }) => (about === "write" || about === "outcome") === (of === "answers"));
  return <Notices class={of}>{notices.map((notice) => <NoticeView key={notice.about} notice={notice} apply={apply} />)}</Notices>;
}

/** Holds the news over the foot of the page. In the flow, it would move a line under a pointer that is aimed at another. */
export function Dock({ children }: { children: JSX.Element }) {
  const dock = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { style } = document.documentElement;
    const observer = new ResizeObserver(() => { style.setProperty("--dock-height", `${dock.current?.offsetHeight ?? 0}px`); });
    if (dock.current) observer.observe(dock.current);
    return () => {
      observer.disconnect();
      style.removeProperty("--dock-height");
    };
  }, []);
  return <div ref={dock} class="dock">{children}</div>;
}
