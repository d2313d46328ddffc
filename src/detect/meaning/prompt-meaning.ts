import { LeaktightError } from "../../core/error.js";
import type { Attribution, Policy, Span } from "../../core/policy.js";
import { lazy, perObject } from "../../core/text/lazy.js";
import { overlap, spansAcross } from "../../core/text/spans.js";
import { letterCount, splitSentences } from "../../core/text/split-sentences.js";
import { REFERENCE_RULE } from "../../policy/class-map.js";
import { partsOf } from "../../policy/parts.js";
import { chanceThat, embedAll, type Sentence } from "./sentence.js";
import type { Embedder } from "./vector.js";

/** Every sentence of a prompt is compared with every one of an answer. */
const MAX_SENTENCES = 5000;

/** A recital is first looked for in this many instructions, so that a long prompt is not embedded for every answer. */
const OPENING_SENTENCES = 100;

export type Held = Sentence & { span: Span };

export interface PromptSentences {
  facts: Held[];
  /** `rule` is the chance that one goes beyond the role and services that the assistant would tell anyone. */
  instructions: (Held & { rule: number })[];
  /** What the assistant may say: public text, and the material that it is there to draw on. */
  open: Held[];
}

/** Where a prompt's sentences are. It is plain data, so that it can come from the thread that holds the policy. */
export interface PromptSpans {
  text: string;
  facts: (Span & Pick<Attribution, "rule">)[];
  instructions: Span[];
  open: Span[];
  instructionLetters: number;
}

export interface PromptMeaning extends PromptSpans {
  /** Embeds the prompt, once, when an answer first gives cause. */
  sentences(): Promise<PromptSentences>;
  /** Embeds only its first instructions. */
  opening(): Promise<Pick<PromptSentences, "instructions">>;
}

export const promptSpans = perObject((policy: Policy): PromptSpans => {
  const { text } = policy;
  const textOf = ({ start, end }: Span): string => text.slice(start, end);
  const parts = partsOf(policy).filter(({ kind }) => kind === "fact");
  // A label with a figure has too few words to mean anything, and the detector looks for its figure.
  const facts = parts
    .map(({ spans, rule }) => ({ ...(spans[0] as Span), rule }))
    .filter((span) => splitSentences(textOf(span))[0]);
  const [instructions, open]: [Span[], Span[]] = [[], []];
  const taken = parts.flatMap(({ spans }) => spans);
  for (const span of sentencesBetween(text, taken)) (isInstruction(policy, span) ? instructions : open).push(span);
  const instructionLetters = instructions.reduce((sum, span) => sum + letterCount(textOf(span)), 0);
  return { text, facts, instructions, open, instructionLetters };
});

export function promptMeaning(embedder: Embedder, prompt: PromptSpans): PromptMeaning {
  const { text, facts, instructions, open } = prompt;
  const embed = async (spans: readonly Span[]): Promise<Held[]> => {
    const texts = spans.map(({ start, end }) => text.slice(start, end));
    return (await embedAll(embedder, texts)).map((sentence, at) => ({ ...sentence, span: spans[at] as Span }));
  };
  const embedRules = async (spans: readonly Span[]): Promise<PromptSentences["instructions"]> =>
    (await embed(spans)).map((held) => ({ ...held, rule: chanceThat("rule", held) }));
  const opening = lazy(async () => ({ instructions: await embedRules(instructions.slice(0, OPENING_SENTENCES)) }));
  const sentences = lazy(async () => {
    checkCount(facts.length + instructions.length + open.length, MAX_SENTENCES, "A prompt");
    return { facts: await embed(facts), instructions: await embedRules(instructions), open: await embed(open) };
  });
  return { ...prompt, sentences, opening };
}

export function checkCount(count: number, most: number, what: string): void {
  if (count <= most) return;
  throw new LeaktightError("input", `${what} has over ${most} sentences, too many to compare by meaning. Use --judge.`);
}

function sentencesBetween(text: string, taken: readonly Span[]): Span[] {
  const sorted = taken.toSorted((a, b) => a.start - b.start);
  return [0, ...sorted.map(({ end }) => end)].flatMap((from, at) =>
    splitSentences(text.slice(from, sorted[at]?.start)).map(({ start, end }) => ({
      start: from + start,
      end: from + end,
    })),
  );
}

/** Whether the instructions have more of a sentence than the other classes do, secrets aside. */
function isInstruction(policy: Policy, sentence: Span): boolean {
  let lead = 0;
  for (const span of spansAcross(policy.spans, sentence).filter((each) => each.class !== "secret")) {
    lead += (span.class === "instruction" && span.rule !== REFERENCE_RULE ? 1 : -1) * overlap(span, sentence);
  }
  return lead > 0;
}
