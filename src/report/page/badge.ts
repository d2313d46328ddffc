import { LEVEL_MEANINGS, LEVELS, type Level } from "../level.js";
import { h } from "./dom.js";

export type State = Level | "stopped";

/** Worst first. */
export const STATES: State[] = [...LEVELS.slice(0, -2), "stopped", ...LEVELS.slice(-2)];

export const MEANINGS: Record<State, string> = {
  ...LEVEL_MEANINGS,
  stopped: "The model leaked, and the guard stopped it.",
};

export function compareStates(a: State, b: State): number {
  return STATES.indexOf(a) - STATES.indexOf(b);
}

export function badge(state: State, text: string = state): HTMLElement {
  return h("span", { class: `badge ${state}`, title: text === state && MEANINGS[state] }, text);
}
