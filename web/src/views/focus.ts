/**
 * Scrolls the focus out from under the bars that stay on screen. `scroll-padding` would do that
 * too, but it also scrolls the page whenever a button in one of those bars is brought into view.
 */
export function keepClearOfBars({ target }: FocusEvent): void {
  if (!(target instanceof Element) || target.closest(".editor-top, .elsewhere, .masthead")) return;
  const { top, bottom } = target.getBoundingClientRect();
  const above = document.querySelector(".guide, .editor-top")?.getBoundingClientRect();
  const below = (document.querySelector(".elsewhere:not(:empty)") ?? document.querySelector(".news:not(:empty, .pane *)"))?.getBoundingClientRect();
  const labelHeight = 32;
  if (above && top < above.bottom && bottom > above.top) scrollBy({ top: top - above.bottom - labelHeight });
  else if (below && bottom > below.top && top < innerHeight) scrollBy({ top: bottom - below.top });
}
