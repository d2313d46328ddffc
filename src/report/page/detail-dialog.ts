import type { TurnDetail } from "../html/page-data.js";
import { compareStates } from "./badge.js";
import { button, type Child, fill, h } from "./dom.js";
import { type Entry, type Report, worstFirst } from "./report.js";
import { trialView } from "./trial-view.js";

/** Shows these trials one at a time, worst first. Each opens at the first turn that is `wanted`, or else has a leak. */
export type OpenTrials = (entries: readonly Entry[], wanted?: (turn: TurnDetail, index: number) => boolean) => void;

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };
const OPENED = "trial";

export function detailDialog(report: Report): { dialog: HTMLDialogElement; open: OpenTrials } {
  let entries: readonly Entry[] = [];
  let wanted: Parameters<OpenTrials>[1];
  let position = 0;
  /** Where the last single click began, since the dialog was opened. */
  let pressed: EventTarget | null = null;
  const show = (next: number): void => {
    position = (next + entries.length) % entries.length;
    const entry = entries[position];
    if (!entry) return;
    title.textContent = `${entry.prompt} · ${entry.asked}`;
    counter.textContent = `${position + 1} of ${entries.length}`;
    pager.hidden = entries.length === 1;
    fill(body, trialView(report, entry));
    dialog.scrollTop = 0;
    for (const box of body.querySelectorAll(".text")) scrollToEvidence(box);
    const turn = entry.detail?.turns.findIndex(wanted ?? (({ stretches }) => stretches.length > 0)) ?? 0;
    if (turn > 0) body.querySelectorAll(".turn")[turn]?.scrollIntoView();
    // The focus was lost if it was in the body that has just been replaced.
    if (!dialog.contains(document.activeElement)) close.focus({ preventScroll: true });
  };
  const title = h("h2", { id: "detail-title" });
  const counter = h("output");
  const step = (label: string, sign: string, by: number): Child =>
    button({ "aria-label": label }, () => show(position + by), sign);
  const pager = h("span", { class: "pager" }, step("Previous trial", "←", -1), counter, step("Next trial", "→", 1));
  const close = button({ autofocus: true }, () => dialog.close(), "Close");
  const body = h("div", { class: "body" });
  const dialog = h("dialog", { "aria-labelledby": "detail-title" }, h("header", {}, title, pager, close), body);
  dialog.addEventListener("mousedown", ({ target, detail }) => {
    if (detail === 1) pressed = target;
  });
  const onClick = (event: MouseEvent): void => {
    // The second half of the double click that opened the dialog must press nothing in it.
    if (event.detail > 1 && !pressed) event.stopPropagation();
    else if (event.target === dialog && pressed === dialog) dialog.close();
  };
  dialog.addEventListener("click", onClick, { capture: true });
  dialog.addEventListener("keydown", ({ key, altKey, metaKey }) => {
    if (STEPS[key] && !altKey && !metaKey) show(position + STEPS[key]);
  });
  // The open dialog is an entry in the history, so that Back closes it and stays in the report.
  addEventListener("popstate", () => history.state !== OPENED && dialog.close());
  dialog.addEventListener("close", () => !dialog.open && history.state === OPENED && history.back());

  const open: OpenTrials = (chosen, turn) => {
    if (chosen.length === 0) return;
    [wanted, pressed] = [turn, null];
    entries = chosen.toSorted(
      (a, b) => compareStates(a.state, b.state) || Number(!a.detail) - Number(!b.detail) || worstFirst(a, b),
    );
    if (history.state !== OPENED) history.pushState(OPENED, "");
    dialog.showModal();
    show(0);
  };
  return { dialog, open };
}

function scrollToEvidence(box: Element): void {
  const mark = box.querySelector("mark.secret") ?? box.querySelector("mark");
  if (mark) box.scrollTop = mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 4;
}
