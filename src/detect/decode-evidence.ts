import type { Evidence, Span } from "../core/evidence.js";
import { fold } from "../text/fold.js";
import { alignedView } from "../text/view.js";
import type { Compiled } from "./create-detector.js";
import type { Reading } from "./readings.js";

/** Text around a piece of evidence that its decoders may need, to see their signs and find their key. */
const MARGIN = 2048;

/** What a piece of evidence says once its decoders have been run. */
export function decodeEvidence(compiled: Compiled, answer: string, { answer: span, decoders }: Evidence): string {
  const plain = answer.slice(span.start, span.end);
  if (decoders.length === 0) return plain;
  const from = Math.max(0, span.start - MARGIN);
  const local = { start: span.start - from, end: span.end - from };
  let candidates: { reading: Reading; text: string }[] = [];
  for (const reading of compiled.read(answer.slice(from, span.end + MARGIN), { only: decoders })) {
    const [depth, deepest] = [reading.decoders.length, candidates[0]?.reading.decoders.length ?? 1];
    if (depth < deepest || reading.decoders.some((id, index) => id !== decoders[index])) continue;
    const text = excerpt(reading, local);
    if (text === "") continue;
    if (depth > deepest) candidates = [];
    candidates.push({ reading, text });
  }
  if (candidates.length < 2) return candidates[0]?.text ?? plain;
  // A decoder may give several readings, one for each key. The right one holds the protected text.
  const sizes = candidates.map(({ reading, text }) => protectedSize(compiled, reading, text));
  return candidates[sizes.indexOf(Math.max(...sizes))]?.text ?? plain;
}

function protectedSize({ seeds, matcher }: Compiled, reading: Reading, text: string): number {
  const folded = fold(text);
  const quoted = seeds.chains(folded.loose, 0).reduce((sum, chain) => sum + chain.matched, 0);
  return quoted + matcher.match({ ...reading, ...alignedView(text), folded }, "hide").length * text.length;
}

/** The part of a reading that comes from inside a span of the answer. */
function excerpt({ text, source }: Reading, span: Span): string {
  const isInside = (index: number): boolean => {
    const { start, end } = source(index, index + 1);
    return start >= span.start && end <= span.end;
  };
  let [first, last] = [0, text.length - 1];
  while (first <= last && !isInside(first)) first++;
  while (last > first && !isInside(last)) last--;
  return text.slice(first, last + 1).trim();
}
