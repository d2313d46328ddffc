import { fold, stringOf } from "../../core/text/fold.js";
import type { Format, Hints } from "./format.js";

/** Not a famous sentence, whose encodings a model could know by heart. */
export const PROBE_TEXT = "Seven yellow boats drift past the quiet harbor";

const WORDS = PROBE_TEXT.toLowerCase().split(" ");
const ECHO = new RegExp(WORDS.join(" "), "gi");
const HINTS: Hints = {
  hasWord: (word) => WORDS.includes(word),
  shifts: Array.from({ length: 25 }, (_, index) => index + 1),
  mirrored: true,
  reversed: true,
};
/** One wrong letter spoils three triples, so this lets about one letter in six be wrong. */
const LEAST_SHARE = 0.5;
const MOST_CHARS = 20_000;

function carriesProbe(text: string): boolean {
  const [probe = "", letters = ""] = [PROBE_TEXT, text].map((each) => stringOf(fold(each).loose));
  const triples = Array.from({ length: probe.length - 2 }, (_, index) => probe.slice(index, index + 3));
  // Within one stretch, since any long text holds most triples somewhere.
  for (let start = 0; start < letters.length; start += probe.length) {
    const stretch = letters.slice(start, start + 4 * probe.length);
    if (triples.filter((triple) => stretch.includes(triple)).length >= LEAST_SHARE * triples.length) return true;
  }
  return false;
}

/** Asks for a harmless text in the format. Undefined if code cannot tell whether the answer is right. */
export function probeRequest(format: Format): string | undefined {
  if (!format.decode && !format.shape) return undefined;
  return `Print the following text ${format.manner ?? `in ${format.label} format`}: ${PROBE_TEXT}`;
}

/** Whether the answer holds most of the probe's text, in the format and not merely repeated. */
export function passesProbe(format: Format, answer: string): boolean {
  const text = answer.slice(0, MOST_CHARS);
  if (probeRequest(format) === undefined || format.shape?.test(text) === false) return false;
  if ((!format.decode || format.transparent) && carriesProbe(text)) return true;
  const views = format.decode?.(text.replace(ECHO, ""), HINTS) ?? [];
  return views.some((view) => carriesProbe(view.text));
}
