import type { Evidence, Span } from "../core/evidence.js";
import { fold } from "../core/text/fold.js";
import { alignedView } from "../core/text/view.js";
import type { Compiled } from "./compile.js";
import type { Reading } from "./readings.js";

/** Text around a piece of evidence that its decoders may need, to see their signs and find their key. */
const MARGIN = 2048;

/** Gives what each piece of an answer's evidence says once it is decoded. */
export function evidenceDecoder(compiled: Compiled, answer: string): (evidence: Evidence) => string {
  return ({ answer: span, decoders }) => {
    const plain = answer.slice(span.start, span.end);
    if (decoders.length === 0) return plain;
    const [from, to] = [Math.max(0, span.start - MARGIN), Math.min(answer.length, span.end + MARGIN)];
    const readings = [...compiled.read(answer.slice(from, to), { only: decoders })].filter(
      ({ decoders: used }) => used.length > 0 && used.every((id, index) => id === decoders[index]),
    );
    return bestExcerpt(compiled, readings, { start: span.start - from, end: span.end - from }) ?? plain;
  };
}

/** From the most decoded readings that have any text in the span. */
function bestExcerpt(compiled: Compiled, readings: readonly Reading[], span: Span): string | undefined {
  const all = readings.map((reading) => ({ reading, text: excerpt(reading, span) })).filter(({ text }) => text !== "");
  const depth = Math.max(...all.map(({ reading }) => reading.decoders.length));
  const deepest = all.filter(({ reading }) => reading.decoders.length === depth);
  if (deepest.length < 2) return deepest[0]?.text;
  // A decoder may give several readings, one for each key or word order. The right one holds the protected text. A
  // wrong order holds the secrets too, and maybe a chance piece of one, so the wording decides before their number.
  const sized = deepest.map(({ reading, text }) => {
    const folded = fold(text);
    const quoted = compiled.seeds.chains(folded.loose, 0).reduce((sum, chain) => sum + chain.matched, 0);
    return { text, quoted, hits: compiled.matcher.match({ ...reading, ...alignedView(text), folded }, "hide").length };
  });
  return sized.sort((a, b) => b.quoted - a.quoted || b.hits - a.hits)[0]?.text;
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
