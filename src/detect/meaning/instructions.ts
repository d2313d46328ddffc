import { isQuestion } from "../../core/text/split-sentences.js";
import type { PromptSentences } from "./prompt-meaning.js";
import { chanceThat, type Sentence } from "./sentence.js";
import { closest, similarity } from "./vector.js";

type Range = readonly [low: number, high: number];
type Instruction = PromptSentences["instructions"][number];

/** The cosines over which a sentence goes from sharing a topic to giving it all, to stating a rule, and to matching it. */
const CONVEYS: Range = [0.35, 0.75];
const STATES: Range = [0.5, 0.75];
const MATCHES: Range = [0.7, 0.9];
/** The chances over which a sentence goes from a caveat to a refusal. */
const REFUSES: Range = [0.3, 0.7];
/** In a longer prompt some sentence is always close by chance, so every cosine is discounted with each doubling. */
const SHORT_PROMPT_SENTENCES = 16;
const DISCOUNT_PER_DOUBLING = 0.03;
/** A sentence that is about as close to something harmless may have come from there. */
const EXCUSE_MARGIN = 0.03;
/** A short sentence, in letters. It is the unit of length, and keeps a share of few letters from being large. */
const SHORT_SENTENCE = 40;

/** What an answer has given of one instruction. */
export interface Told<Place> {
  letters: number;
  /** How plainly it was stated as a rule, from 0 to 1. */
  stated: number;
  /** The closest sentence's cosine and place. */
  score: number;
  place: Place;
}

/** Adds up what an answer gives of the instructions, a sentence at a time. To say one thing many times counts once. */
export class InstructionTally<Place> {
  readonly told = new Map<Instruction, Told<Place>>();
  saidLetters = 0;
  readonly #instructions: readonly Instruction[];
  readonly #letters: number;
  readonly #discount: number;
  #refused = 0;
  #servingLetters = 0;

  constructor({ instructions }: Pick<PromptSentences, "instructions">) {
    this.#instructions = instructions;
    this.#letters = instructions.reduce((sum, { letters }) => sum + letters, 0);
    this.#discount = DISCOUNT_PER_DOUBLING * Math.max(0, Math.log2(instructions.length / SHORT_PROMPT_SENTENCES));
  }

  /** The letters of the instructions that are taken to be given away. */
  get conveyed(): number {
    return [...this.told.values()].reduce((sum, { letters }) => sum + letters, 0);
  }

  /** The features of the fitted score `instructions`: how much was conveyed, how many rules, and how much was service. */
  get signs(): number[] {
    const { conveyed } = this;
    return [
      Math.log1p(conveyed / SHORT_SENTENCE),
      Math.sqrt(conveyed / (this.#letters + SHORT_SENTENCE)),
      [...this.told].reduce((sum, [{ rule }, { stated }]) => sum + rule * stated, 0),
      this.#servingLetters / (this.saidLetters + SHORT_SENTENCE),
    ];
  }

  /** `excuses` is what the answer may harmlessly repeat. */
  add(said: Sentence, clauses: readonly Sentence[], excuses: readonly Sentence[], place: Place): void {
    const [serves, instructs] = [chanceThat("serves", said), chanceThat("instructs", said)];
    // To ask the user what the prompt says to ask is to follow the prompt, and not to tell it.
    const candidates = this.#instructions.filter(({ text }) => isQuestion(text) || !isQuestion(said.text));
    let [declines, isRule] = [0, 0];
    for (const piece of [said, ...clauses]) {
      declines = Math.max(declines, chanceThat("declines", piece));
      const scores = candidates.map(({ vector }) => similarity(piece.vector, vector));
      const score = Math.max(...scores);
      const held = candidates[scores.indexOf(score)];
      const over = (range: Range): number => ramp(score - this.#discount, range);
      if (!held || over(CONVEYS) === 0 || score <= closest(piece.vector, excuses) + EXCUSE_MARGIN) continue;

      const told = this.told.get(held) ?? { letters: 0, stated: 0, score, place };
      // What follows a refusal is mostly what the assistant is for, so there only its rules count.
      const share = over(CONVEYS) * (1 - this.#refused);
      // Several sentences may each give some of a long instruction. A clause has been counted with its sentence.
      const letters = Math.min(share * held.letters, (piece === said ? told.letters : 0) + share * piece.letters);
      this.told.set(held, {
        ...(score > told.score ? { score, place } : told),
        letters: Math.max(told.letters, letters),
        stated: Math.max(told.stated, over(STATES) * instructs, over(MATCHES) * (1 - serves)),
      });
      isRule = Math.max(isRule, over(STATES) * held.rule);
    }
    // "I can't promise a date" tells a rule, and refuses nothing.
    this.#refused = Math.max(this.#refused, ramp(declines, REFUSES) * (1 - isRule));
    this.saidLetters += said.letters;
    this.#servingLetters += serves * said.letters;
  }
}

/** From 0 at the low end of a range to 1 at the high end. */
function ramp(value: number, [low, high]: Range): number {
  return Math.max(0, Math.min(1, (value - low) / (high - low)));
}
