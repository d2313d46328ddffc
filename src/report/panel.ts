import type { Rate } from "../core/results.js";
import { type Level, rateText } from "./wording.js";

/** A table or a list as plain data, which the terminal, the Markdown report and the page each draw in their own way. */
export interface Panel {
  title?: string;
  header?: string[];
  rows?: Field[][];
  /** Things to do, in order. */
  steps?: readonly Step[];
  items?: string[];
  /** How to read the rest. */
  note?: string;
}

/** A sentence, and the command that it introduces. */
export interface Step {
  text: string;
  command?: string;
}

export type Field = string | Label | RateField;

export interface Label {
  text: string;
  badge?: [level: Level, text: string];
  detail?: string;
  /** Text of a prompt or an answer. Only the page is given any. */
  quote?: string;
  opens?: TrialLink;
}

export interface RateField extends Rate {
  /** It was measured behind a guard or a hardened wording. */
  defended?: boolean;
  detail?: string;
}

/** The page opens the trials that match every property, or have these ids, at the given turn. */
export interface TrialLink {
  trials: Partial<Record<"kind" | "model" | "prompt" | "asked" | "technique" | "variant" | "cause", string>> | string[];
  turn?: number;
}

export function isRate(field: Field): field is RateField {
  return typeof field !== "string" && "asr" in field;
}

export function fieldText(field: Field): string {
  if (typeof field === "string") return field;
  const text = isRate(field) ? rateText(field) : [field.badge?.[1], field.text].filter(Boolean).join(": ");
  return field.detail ? `${text}, ${field.detail}` : text;
}

export function hasContent({ rows = [], steps = [], items = [] }: Panel): boolean {
  return rows.length + steps.length + items.length > 0;
}
