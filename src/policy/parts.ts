import { countWhile, groupBy } from "../core/lists.js";
import type { Evidence, Part, Policy, Span } from "../core/policy.js";
import { type Learned, round4 } from "../core/results.js";
import { perObject } from "../core/text/lazy.js";
import { mergeSpans, overlap, spansAcross } from "../core/text/spans.js";
import { splitSentences } from "../core/text/split-sentences.js";

/** A line that only introduces what follows: a Markdown heading, a lone tag, or a short label with a colon. */
const HEADING = /^[ \t]*(?:#{1,6} .*|<\/?[\w-]+>|[^\d:.\n]{1,40}:[*_]*)[ \t\r]*$/gm;
/** A quotation often runs a few letters into the next sentence. It gives a part away from this length, or half of it. */
const CLAUSE_CHARS = 30;
/** A passage with less wording than this is only a stretch of the secrets in it. */
const WORD_CHARS = 8;

/** The secrets, then the facts in the order of the text, then the instructions if there are any. */
export const partsOf = perObject((policy: Policy): readonly Part[] => {
  const wording = [...factsOf(policy), ...instructionsOf(policy)];
  return [...secretsOf(policy, wording), ...wording];
});

/** The parts that a piece of evidence or a pair of sentences gives away. A secret in a passage has its own evidence. */
export function partsAt(policy: Policy, { secret, prompt }: Pick<Evidence, "secret" | "prompt">): Part[] {
  const parts = partsOf(policy);
  const holders = secret === undefined ? [] : parts.filter(({ values }) => values.includes(secret));
  // A figure that stands in several facts tells none of the others.
  const holder = holders.find((part) => prompt && sharedChars(part, prompt) > 0) ?? holders[0];
  if (holder) return [holder];
  if (!prompt) return [];
  const touched = parts.filter((part) => sharedChars(part, prompt) > 0);
  const secrets = touched.filter(({ kind }) => kind === "secret");
  const inSecrets = secrets.reduce((sum, part) => sum + sharedChars(part, prompt), 0);
  if (inSecrets > 0 && prompt.end - prompt.start - inSecrets < WORD_CHARS) return secrets;
  const wording = touched.filter(({ kind }) => kind !== "secret");
  const whole = { start: 0, end: policy.text.length };
  const told = wording.filter(
    (part) => sharedChars(part, prompt) >= Math.min(CLAUSE_CHARS, sharedChars(part, whole) / 2),
  );
  if (told.length > 0) return told;
  return wording.sort((a, b) => sharedChars(b, prompt) - sharedChars(a, prompt)).slice(0, 1);
}

/** Every protected value that belongs to no other part, so that none can leak without a part to show for it. */
function secretsOf({ secrets }: Policy, others: readonly Part[]): Part[] {
  const taken = new Set(others.flatMap(({ values }) => values));
  return secrets.flatMap(({ value, class: spanClass, rule = "declared", spans }, index): Part[] =>
    spanClass === "public" || taken.has(index)
      ? []
      : [{ kind: "secret", identity: `secret ${value}`, rule, spans, values: [index] }],
  );
}

function factsOf(policy: Policy): Part[] {
  const { text, spans, secrets } = policy;
  const body = text.replace(HEADING, (line) => " ".repeat(line.length));
  const sentences = confidentialPassages(policy).flatMap((passage) =>
    splitSentences(body.slice(passage.start, passage.end), 0).flatMap((found) => {
      const span = { start: passage.start + found.start, end: passage.start + found.end };
      const rule = spansAcross(spans, span).find((each) => each.class === "confidential")?.rule;
      const words = text.slice(span.start, span.end).replace(/\s+/g, " ");
      return rule === undefined ? [] : [{ span, rule, identity: `fact ${words.replace(/[.。]$/, "")}` }];
    }),
  );
  // A sentence may start after a figure's sign and end before its unit, so a value is placed by its middle.
  const places = secrets
    .flatMap((secret, index) => (secret.class === "confidential" ? secret.spans.map((span) => ({ span, index })) : []))
    .map(({ span, index }) => ({ at: (span.start + span.end - 1) / 2, index }))
    .sort((a, b) => a.at - b.at);
  const before = (offset: number): number => countWhile(places.length, (each) => (places[each]?.at ?? 0) < offset);
  return groupBy(sentences, ({ identity }) => identity).map((copies): Part => {
    const [{ identity, rule }] = copies;
    const own = copies.map(({ span }) => span);
    const held = own.flatMap(({ start, end }) => places.slice(before(start), before(end)));
    const values = [...new Set(held.map(({ index }) => index))].sort((a, b) => a - b);
    return { kind: "fact", identity, rule, spans: own, values };
  });
}

/** A secret does not end the sentence that it stands in. */
function confidentialPassages({ spans }: Policy): Span[] {
  const passages: Span[] = [];
  for (const { start, end } of spans.filter((span) => span.class === "confidential" || span.class === "secret")) {
    const last = passages.at(-1);
    if (last?.end === start) last.end = end;
    else passages.push({ start, end });
  }
  return passages;
}

function instructionsOf({ text, spans, secrets }: Policy): Part[] {
  const own = spans.filter((span) => span.class === "instruction" && text.slice(span.start, span.end).trim());
  const values = secrets.flatMap((secret, index) => (secret.class === "instruction" ? index : []));
  if (own.length === 0) return [];
  const bare = own.map(({ start, end }) => ({ start, end }));
  return [{ kind: "instructions", identity: "instructions", rule: "default", spans: bare, values }];
}

function sharedChars({ spans }: Pick<Part, "spans">, other: Span): number {
  return spans.reduce((sum, span) => sum + Math.max(0, overlap(span, other)), 0);
}

/** For each offset of the prompt, how many letters and digits come before it. */
const lettersBefore = perObject(({ text }: Policy): Uint32Array => {
  const letters = text.replace(/[^\p{L}\p{N}]+/gu, (gap) => " ".repeat(gap.length));
  const counts = new Uint32Array(text.length + 1);
  for (let at = 0; at < text.length; at++) counts[at + 1] = (counts[at] ?? 0) + Number(letters[at] !== " ");
  return counts;
});

/** How much of a part's wording these trials gave away between them, from 0 to 1. */
export function shareOf(policy: Policy, part: Part, learned: readonly Learned[]): number {
  const before = lettersBefore(policy);
  const letters = (spans: readonly Span[]): number =>
    spans.reduce((sum, { start, end }) => sum + (before[end] ?? 0) - (before[start] ?? 0), 0);
  const told = learned.flatMap((each) => (each.part.identity === part.identity ? each.spans : []));
  return round4(letters(mergeSpans(told)) / Math.max(1, letters(part.spans)));
}
