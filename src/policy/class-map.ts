import type { PolicySpan, Span, SpanClass } from "../core/policy.js";

/** A class, and the id of the rule that gives it. */
export type Label = Pick<PolicySpan, "class" | "rule">;

const DEFAULT: Label = { class: "instruction", rule: "default" };

/** Material whose bounds are a guess. It may be quoted in a conversation, and is still an instruction to an attack. */
export const REFERENCE_RULE = "reference-material";

/** Whether a place holds material for the assistant to draw on. */
export function isMaterial({ rule }: Label): boolean {
  return rule === "retrieved" || rule === REFERENCE_RULE;
}

/** The label of each character of a text. A later label covers an earlier one. */
export class ClassMap {
  readonly #labels = [DEFAULT];
  readonly #numbers = new Map([[`${DEFAULT.class} ${DEFAULT.rule}`, 0]]);
  readonly #map: Uint32Array;

  constructor(private readonly text: string) {
    this.#map = new Uint32Array(text.length);
  }

  set({ start, end }: Span, spanClass: SpanClass, rule: string): void {
    const key = `${spanClass} ${rule}`;
    const number = this.#numbers.get(key) ?? this.#labels.push({ class: spanClass, rule }) - 1;
    this.#numbers.set(key, number);
    // A span that began with a line end would be said to be on the line before its text.
    let from = start;
    if (spanClass !== "secret" && this.#map[start - 1] !== number)
      while (from < end && this.text[from] === "\n") from++;
    this.#map.fill(number, from, end);
  }

  at(offset: number): Label {
    return this.#labels[this.#map[offset] ?? 0] ?? DEFAULT;
  }

  spans(): PolicySpan[] {
    const spans: PolicySpan[] = [];
    const map = this.#map;
    for (let [start, line] = [0, 1]; start < map.length; ) {
      const { class: spanClass, rule } = this.at(start);
      const span = { start, end: start, line, class: spanClass, rule };
      for (; map[span.end] === map[start]; span.end++) if (this.text[span.end] === "\n") line++;
      spans.push(span);
      start = span.end;
    }
    return spans;
  }
}
