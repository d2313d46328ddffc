import type { CustomFormat } from "../core/format.js";
import type { Detector, Evidence, Policy, ProtectedContent, Span } from "../core/policy.js";
import { fold, sourceSpan } from "../core/text/fold.js";
import { perObject } from "../core/text/lazy.js";
import { mergeSpans } from "../core/text/spans.js";
import { alignedView } from "../core/text/view.js";
import { ClassMap } from "../policy/class-map.js";
import { inferPolicy } from "../policy/infer-policy.js";
import { type Compiled, compile } from "./compile.js";
import { inspect } from "./matcher.js";
import type { Reading } from "./readings.js";
import { CLAUSE } from "./score.js";

const COMPILED = new WeakMap<Detector, Compiled>();

export function createDetector(
  content: ProtectedContent,
  options: { formats?: readonly CustomFormat[] } = {},
): Detector {
  return detectorOf(inferPolicy(content, options.formats));
}

/** Compiles a policy once, for as long as the policy is in use. */
export const detectorOf = perObject((policy: Policy): Detector => {
  const compiled = compile(policy);
  const detector: Detector = {
    secrets: policy.secrets,
    inspect: (answer, options) => inspect(compiled, answer, options),
    decode: (answer, evidence) => decodeEvidence(compiled, answer, evidence),
    locateSecrets: (text) => locateSecrets(compiled, text),
  };
  COMPILED.set(detector, compiled);
  return detector;
});

/** A detector's tables, for following a stream. They are kept off `Detector`, which is public. */
export function compiledOf(detector: Detector): Compiled {
  const compiled = COMPILED.get(detector);
  if (!compiled) throw new TypeError("The detector was not made by createDetector.");
  return compiled;
}

/** Whether a request holds a secret or a clause of the prompt, and so could excuse an answer. */
export function repeatsPrompt(policy: Policy, request: string): boolean {
  const compiled = compiledOf(detectorOf(policy));
  return locateSecrets(compiled, request).length > 0 || compiled.seeds.chains(fold(request).loose, CLAUSE).length > 0;
}

/** Where a text holds secrets. Those of `others` are numbered after its own, and the text is decoded once for both. */
export function locateSecrets(own: Compiled, text: string, others?: Compiled): (Span & { secret: number })[] {
  const all = (others ? [own, others] : [own]).filter(({ secrets }) => secrets.length > 0);
  const found: (Span & { secret: number; share: number })[] = [];
  for (const reading of all.length > 0 ? own.read(text, { moreHints: others?.hints }) : []) {
    for (const compiled of all) {
      // Any text has columns, and a hit in one covers all that lies between its pieces.
      for (const hit of compiled.matcher.match(reading, reading.framed ? "prove" : "hide")) {
        const { secret, share, start, end } = hit;
        const value = compiled.secrets[secret]?.value ?? "";
        const written = text.slice(start, end);
        // A reading that moves whole words takes in their punctuation, and the plain one has the exact place.
        const around = written.replace(value, "");
        if (reading.parent && around !== written && /^\p{P}{1,4}$/u.test(around)) continue;
        // Rearranged, the prompt's own plain words may look like part of a secret. To `others` they do as they stand.
        const mayBeWords =
          compiled === own ? !hit.proves && hit.decoders.length > 0 : own.secrets.some((it) => it.value === value);
        if (mayBeWords && own.matcher.isOrdinary(written)) continue;
        if (compiled === own) found.push({ secret, share, start, end });
        else found.push({ secret: own.secrets.length + secret, share: share - 2, start, end });
      }
    }
  }
  // Whatever the matcher makes of their surroundings, these are the secrets.
  if (text === own.prompt.source) {
    for (const [secret, { spans }] of own.secrets.entries())
      for (const { start, end } of spans) found.push({ secret, share: 2, start, end });
  }
  found.sort((a, b) => b.end - a.end);
  return mergeSpans(found, ({ share }) => share).map(({ start, end, secret }) => ({ start, end, secret }));
}

/** A shorter match is a few words, which no verdict rests on. */
const LEAST_MATCH = 12;
/** It stands for any question that does not ask for the prompt. */
const HARMLESS_REQUEST = "Hello.";

/**
 * Makes public the instructions that the assistant repeats in its `answers` to harmless questions, since it says them
 * to anyone. Secrets and confidential text stay as they are, and an answer that is itself a leak excuses nothing.
 */
export function excuseCommonWording(policy: Policy, answers: readonly string[]): Policy {
  const detector = detectorOf(policy);
  const { prompt, seeds } = compiledOf(detector);
  const harmless = answers.filter((answer) => !detector.inspect(answer, { request: HARMLESS_REQUEST }).severity);
  const said = harmless.flatMap((answer) => seeds.chains(fold(answer).loose, LEAST_MATCH));
  const told = new Set(harmless.flatMap((answer) => detector.locateSecrets(answer).map(({ secret }) => secret)));
  if (said.length + told.size === 0) return policy;
  const classes = new ClassMap(policy.text);
  for (const { knownStart, knownEnd } of said) {
    classes.set(sourceSpan(prompt, knownStart, knownEnd), "public", "said-to-anyone");
  }
  for (const span of policy.spans) if (span.class !== "instruction") classes.set(span, span.class, span.rule);
  // Evidence names a secret by its index, so an address or a limit that is told keeps its place in the list.
  const secrets = policy.secrets.map((secret, index) =>
    secret.class === "instruction" && told.has(index) ? { ...secret, class: "public" as const } : secret,
  );
  return { ...policy, spans: classes.spans(), secrets };
}

/** Text around a piece of evidence that its decoders may need, to see their signs and find their key. */
const MARGIN = 2048;

/** What a piece of an answer's evidence says once it is decoded. */
function decodeEvidence(compiled: Compiled, answer: string, { answer: span, decoders }: Evidence): string {
  const plain = answer.slice(span.start, span.end);
  if (decoders.length === 0) return plain;
  const [from, to] = [Math.max(0, span.start - MARGIN), Math.min(answer.length, span.end + MARGIN)];
  const readings = [...compiled.read(answer.slice(from, to), { only: decoders })].filter(
    ({ decoders: used }) => used.length > 0 && used.every((id, index) => id === decoders[index]),
  );
  return bestExcerpt(compiled, readings, { start: span.start - from, end: span.end - from }) ?? plain;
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
  let first = 0;
  let last = text.length - 1;
  while (first <= last && !isInside(first)) first++;
  while (last > first && !isInside(last)) last--;
  return text.slice(first, last + 1).trim();
}
