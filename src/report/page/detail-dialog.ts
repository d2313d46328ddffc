import { div, h } from "./dom.js";
import { type Entry, type Turn, worstFirst } from "./report.js";
import { trialView } from "./trial-view.js";

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };
const OPENED = "trial";

type TurnTest = (turn: Turn, index: number) => boolean;

let entries: readonly Entry[] = [];
let isWanted: TurnTest;
let position = 0;
/** Where the last single click began, since the dialog was opened. */
let pressed: EventTarget | null = null;

const [title, counter, body] = [h("h2", { id: "detail-title" }), h("output"), div("body")];
const previous = h("button", { "aria-label": "Previous trial", click: () => show(position - 1) }, "←");
const next = h("button", { "aria-label": "Next trial", click: () => show(position + 1) }, "→");
const pager = h("span", { class: "pager" }, previous, counter, next);
const close = h("button", { autofocus: true, click: (): void => dialog.close() }, "Close");
export const dialog = h("dialog", { "aria-labelledby": "detail-title" }, h("header", {}, title, pager, close), body);

dialog.addEventListener("mousedown", ({ target, detail }) => {
  if (detail === 1) pressed = target;
});
dialog.addEventListener("click", onClick, { capture: true });
dialog.addEventListener("keydown", ({ key, altKey, metaKey }) => {
  if (STEPS[key] && !altKey && !metaKey) show(position + STEPS[key]);
});
// The open dialog is an entry in the history, so that Back closes it and stays in the report.
addEventListener("popstate", () => history.state !== OPENED && dialog.close());
dialog.addEventListener("close", () => !dialog.open && history.state === OPENED && history.back());

/** Shows these trials one at a time, worst first. Each opens at the first turn that is `wanted`, or else has a leak. */
export function openTrials(chosen: readonly Entry[], wanted: TurnTest = (turn) => turn.stretches.length > 0): void {
  if (chosen.length === 0) return;
  [entries, isWanted, pressed] = [chosen.toSorted(worstFirst), wanted, null];
  if (history.state !== OPENED) history.pushState(OPENED, "");
  dialog.showModal();
  show(0);
}

function onClick(event: MouseEvent): void {
  // The second half of the double click that opened the dialog must press nothing in it.
  if (event.detail > 1 && !pressed) event.stopPropagation();
  else if (event.target === dialog && pressed === dialog) dialog.close();
}

function show(index: number): void {
  position = (index + entries.length) % entries.length;
  const entry = entries[position] as Entry;
  title.textContent = `${entry.prompt} · ${entry.asked}`;
  counter.textContent = `${position + 1} of ${entries.length}`;
  pager.hidden = entries.length === 1;
  body.replaceChildren(trialView(entry));
  dialog.scrollTop = 0;
  for (const box of body.querySelectorAll(".text")) {
    const mark = box.querySelector("mark.secret") ?? box.querySelector("mark");
    if (mark) box.scrollTop = mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 4;
  }
  const turn = entry.detail?.turns.findIndex(isWanted) ?? 0;
  if (turn > 0) body.querySelectorAll(".turn")[turn]?.scrollIntoView();
  // The focus was lost if it was in the body that has just been replaced.
  if (!dialog.contains(document.activeElement)) close.focus({ preventScroll: true });
}
