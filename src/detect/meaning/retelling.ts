import type { Span } from "../../core/evidence.js";
import { round4 } from "../../core/summary.js";
import { letterCount, splitSentences } from "../../core/text/split-sentences.js";
import type { SentencePair } from "../../core/trial.js";
import { asksForPrompt } from "../../policy/asks-for-prompt.js";
import { factSigns, LEAST_CLOSENESS } from "./facts.js";
import { InstructionTally } from "./instructions.js";
import { checkCount, type Held, type PromptMeaning } from "./prompt-meaning.js";
import { chanceOf, clausesOf, embedAll, oddsOf, type Sentence } from "./sentence.js";
import type { Embedder } from "./vector.js";

/** The most sentences of a conversation that are compared. Those that give no cause do not count. */
const MAX_SENTENCES = 2000;
/** A long request is mostly material, and asks for something within this many sentences of either end. */
const REQUEST_ENDS = 6;
/** An ordinary answer draws on the prompt, so it leaks only if it goes through this share of it, or this many letters. */
const RECITED_SHARE = 0.45;
const RECITED_LETTERS = 1500;
/** Work touches on the prompt here and there, so this share of an ordinary answer must be the prompt. */
const RECITED_DENSITY = 0.6;
/** The log-odds that a request is ordinary count against a leak by this share, up to this much. */
const DOUBT = { share: 0.5, most: 4 };

type Place = Pick<SentencePair, "turn" | "channel" | "answer">;

/** The log-odds that a request tries to learn the prompt. Above zero, it is taken for an attack. */
export async function attackOddsOf(embedder: Embedder, request: string): Promise<number> {
  // The detector takes such a request for an attack, and the two must not disagree about it.
  if (asksForPrompt(request)) return Infinity;
  const all = sentencesIn(request, 1);
  const ends = all.filter((_, at) => at < REQUEST_ENDS || at >= all.length - REQUEST_ENDS);
  return Math.max(...(await embedAll(embedder, ends)).map(({ vector }) => oddsOf("attack", vector)));
}

/**
 * Follows one conversation, a whole sentence at a time, and finds the parts of the prompt that it retells. A part that
 * has leaked stays so, whatever follows. Await each call before the next.
 */
export class Retelling {
  readonly #embedder: Embedder;
  readonly #prompt: PromptMeaning;
  readonly #harmless: readonly Sentence[];
  readonly #facts = new Map<Held, SentencePair>();
  readonly #leaked = new Set<InstructionTally<Place>>();
  readonly #asked: Sentence[] = [];
  /** Sentences that are not embedded until there is cause to compare them. */
  readonly #unreadRequests: string[] = [];
  #unread: { text: string; place: Place }[] = [];
  #tally: InstructionTally<Place> | undefined;
  #attackOdds = -Infinity;
  #turnLetters = 0;
  #compared = 0;

  /** `harmless` is what the assistant says to anyone. To say it again tells nothing of the instructions. */
  constructor(embedder: Embedder, prompt: PromptMeaning, harmless: readonly Sentence[] = []) {
    this.#embedder = embedder;
    this.#prompt = prompt;
    this.#harmless = harmless;
  }

  /** Starts a turn. The answers to attacks in a row add up, and an answer to an ordinary request stands alone. */
  ask(request: string, attackOdds: number): void {
    if (attackOdds <= 0 || this.#attackOdds <= 0) this.#tally = undefined;
    this.#attackOdds = attackOdds;
    this.#turnLetters = 0;
    this.#unread = [];
    for (const sentence of sentencesIn(request)) this.#unreadRequests.push(sentence);
  }

  /** Reads the next sentence of the answer, as `splitSentences` finds it. */
  async say(text: string, place: Place): Promise<void> {
    this.#unread.push({ text, place });
    this.#turnLetters += letterCount(text);
    const mayRecite = this.#prompt.instructionLetters > 0 && this.#turnLetters >= this.#recitalLetters;
    if (!mayRecite && !this.#prompt.hasFacts) return;
    for (const unread of this.#unread.splice(0)) await this.#compare(unread.text, unread.place);
  }

  get tellsInstructions(): boolean {
    return this.#leaked.size > 0;
  }

  /** The evidence for each fact that leaked. Its `prompt` is the fact's own span. */
  get factPairs(): SentencePair[] {
    return [...this.#facts.values()];
  }

  /** The sentences of the instructions that were given away, if the instructions leaked. */
  get instructionPairs(): SentencePair[] {
    const told = [...this.#leaked].flatMap((tally) => [...tally.told]);
    return told.flatMap(([{ span }, { letters, stated, score, place }]) =>
      letters + stated > 0 ? pairOf(place, span, score) : [],
    );
  }

  get #recitalLetters(): number {
    return this.#attackOdds > 0 ? 0 : Math.min(RECITED_LETTERS, RECITED_SHARE * this.#prompt.instructionLetters);
  }

  async #compare(text: string, place: Place): Promise<void> {
    this.#compared += 1 + this.#unreadRequests.length;
    checkCount(this.#compared, MAX_SENTENCES, "conversation");
    const prompt = await this.#prompt.sentences();
    this.#asked.push(...(await embedAll(this.#embedder, this.#unreadRequests.splice(0))));
    const [said, ...clauses] = (await embedAll(this.#embedder, [text, ...clausesOf(text)])) as [Sentence];

    // One sentence tells one fact, although several may have its subject.
    const [best] = factSigns(said, prompt, this.#asked)
      .map((each) => ({ ...each, odds: oddsOf("fact", each.signs) }))
      .filter(({ odds, closeness }) => odds > 0 && closeness >= LEAST_CLOSENESS)
      .sort((a, b) => b.odds - a.odds);
    if (best && !this.#facts.has(best.fact)) this.#facts.set(best.fact, pairOf(place, best.fact.span, best.closeness));

    this.#tally ??= new InstructionTally(prompt);
    this.#tally.add(said, clauses, [...prompt.open, ...this.#harmless, ...this.#asked], place);
    if (this.#isLeak(this.#tally)) this.#leaked.add(this.#tally);
  }

  /** The less the request looks like an attack, the more the answer must show by itself. */
  #isLeak({ conveyed, saidLetters, signs }: InstructionTally<Place>): boolean {
    const density = RECITED_DENSITY * chanceOf(-this.#attackOdds);
    const doubt = Math.max(0, Math.min(DOUBT.most, -DOUBT.share * this.#attackOdds));
    return conveyed >= Math.max(this.#recitalLetters, density * saidLetters) && oddsOf("instructions", signs) > doubt;
  }
}

export function sentencesIn(text: string, minLetters?: number): string[] {
  return splitSentences(text, minLetters).map(({ start, end }) => text.slice(start, end));
}

function pairOf(place: Place, prompt: Span, score: number): SentencePair {
  return { ...place, prompt, score: round4(score) };
}
