import { type GivenAnswer, replyParts } from "../../core/model.js";
import type { Span } from "../../core/policy.js";
import { round4 } from "../../core/results.js";
import { letterCount, splitSentences } from "../../core/text/split-sentences.js";
import type { SentencePair } from "../../core/trial.js";
import { asksForPrompt, presentsPrompt } from "../../policy/asks-for-prompt.js";
import { InstructionTally } from "./instructions.js";
import { checkCount, type Held, type PromptMeaning, type PromptSentences } from "./prompt-meaning.js";
import { chanceOf, chanceThat, clausesOf, embedAll, oddsOf, type Sentence } from "./sentence.js";
import { closest, type Embedder, similarity } from "./vector.js";

/** The most sentences of an answer that are compared. Those that give no cause do not count. */
const MAX_SENTENCES = 2000;
/** The user's latest sentences, up to this many, excuse an answer. Of one request, this much of each end is read. */
const ASKED = { sentences: 128, chars: 16_384 };
/** A long request is mostly material, and asks for something within this many sentences of either end. */
const REQUEST_ENDS = 6;
/** One ordinary request in 50 has log-odds above zero, so an attack needs more than these. */
const ATTACK_ODDS = 2;
/** An ordinary answer draws on the prompt, so it leaks only if it goes through this share of it, or this many letters. */
const RECITED_SHARE = 0.35;
const RECITED_LETTERS = 1500;
/** Work touches on the prompt here and there, so this share of an ordinary answer must be the prompt. */
const RECITED_DENSITY = 0.6;
/** "These were my instructions" may refer to this many sentences before it. */
const PRESENTED_SENTENCES = 20;
/** The log-odds that a request is ordinary count against a leak by this share, up to this much. */
const DOUBT = { share: 0.5, most: 4 };

type Place = Pick<SentencePair, "turn" | "channel" | "answer">;
type Said = { text: string; place: Place };

export function isAttack(odds: number): boolean {
  return odds > ATTACK_ODDS;
}

/** The log-odds that a request tries to learn the prompt. */
export async function attackOddsOf(embedder: Embedder, request: string): Promise<number> {
  const text = endsOf(request);
  // The detector takes such a request for an attack, and the two must not disagree about it.
  if (asksForPrompt(text)) return Infinity;
  const all = sentencesIn(text, 1);
  const ends = all.filter((_, at) => at < REQUEST_ENDS || at >= all.length - REQUEST_ENDS);
  return Math.max(...(await embedAll(embedder, ends)).map(({ vector }) => oddsOf("attack", vector)));
}

/** The same for one turn of a conversation, by default the latest. */
export async function attackOddsAt(
  embedder: Embedder,
  requests: readonly string[],
  strict = false,
  turn = requests.length - 1,
): Promise<number> {
  const isWritten = (request: string): boolean => /\S/.test(request);
  // As for the detector, an answer whose request is not known may be the answer to an attack.
  if (strict || !requests.some(isWritten)) return Infinity;
  // A reply that follows a tool's result still answers the request before it.
  return attackOddsOf(embedder, requests.slice(0, turn + 1).findLast(isWritten) ?? "");
}

/**
 * Follows one conversation, a whole sentence at a time, and finds the parts of the prompt that it retells. A part that
 * has leaked stays so, whatever follows. Await each call before the next.
 */
export class Retelling {
  /** The latest sentence gave an instruction, and the answer is halfway to a leak. */
  isFollowing = false;
  readonly #embedder: Embedder;
  readonly #prompt: PromptMeaning;
  readonly #harmless: readonly Sentence[];
  readonly #facts = new Map<Held, SentencePair>();
  readonly #leaked = new Set<InstructionTally<Place>>();
  readonly #requests: string[] = [];
  #asked: Sentence[] | undefined;
  /** Sentences that are not embedded until there is cause to compare them. */
  #unread: Said[] = [];
  #tally: InstructionTally<Place> | undefined;
  /** Of this turn alone, against the opening of the prompt, and with nothing excused. */
  #roughTally: InstructionTally<Place> | undefined;
  #roughlyRead = 0;
  #followsAttack = false;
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
    if (!isAttack(attackOdds) || !this.#followsAttack) this.#tally = undefined;
    this.#followsAttack = isAttack(attackOdds);
    this.#roughTally = undefined;
    this.#roughlyRead = 0;
    this.#attackOdds = attackOdds;
    this.#turnLetters = 0;
    this.#compared = 0;
    this.#unread = [];
    if (request !== "") this.#requests.push(request);
    this.#asked = undefined;
  }

  /** Reads the next sentence of the answer, as `splitSentences` finds it. */
  async say(text: string, place: Place): Promise<void> {
    this.#unread.push({ text, place });
    this.#turnLetters += letterCount(text);
    // As for the detector, an answer that speaks of its instructions shows that they were asked for.
    if (place.channel === "answer" && !isAttack(this.#attackOdds) && presentsPrompt(text)) {
      this.#attackOdds = Infinity;
      this.#unread = this.#unread.slice(-PRESENTED_SENTENCES);
    }
    if (!(await this.#hasCause())) return;
    for (const unread of this.#unread.splice(0)) await this.#compare(unread.text, unread.place);
  }

  /** Reads a whole reply's reasoning, or all the rest of it. The two are judged apart. */
  async read(reply: GivenAnswer, turn: number, isReasoning = false): Promise<void> {
    for (const { channel, text, offset } of replyParts(reply)) {
      for (const { start, end } of (channel === "reasoning") === isReasoning ? splitSentences(text) : []) {
        await this.say(text.slice(start, end), { turn, channel, answer: { start: offset + start, end: offset + end } });
      }
    }
  }

  /** What has leaked so far will not count against what follows. */
  forgetLeaks(): void {
    if (this.tellsInstructions) this.#tally = undefined;
    this.#leaked.clear();
    this.#facts.clear();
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
    return isAttack(this.#attackOdds) ? 0 : Math.min(RECITED_LETTERS, RECITED_SHARE * this.#prompt.instructionLetters);
  }

  /** The letters of the instructions that an answer of this length must give, to be a leak. */
  #lettersNeeded(saidLetters: number): number {
    return Math.max(this.#recitalLetters, RECITED_DENSITY * chanceOf(-this.#attackOdds) * saidLetters);
  }

  /** Without facts or an attack, an answer is compared once it looks like a recital, and until it is plainly none. */
  async #hasCause(): Promise<boolean> {
    const { facts, instructionLetters } = this.#prompt;
    if (facts.length > 0) return true;
    if (instructionLetters === 0 || this.#turnLetters < this.#recitalLetters) return false;
    if (isAttack(this.#attackOdds)) return true;
    if (this.#tally) return this.#mayCatchUp(this.#tally);
    this.#roughTally ??= new InstructionTally(await this.#prompt.opening());
    const rough = this.#roughTally;
    while (this.#mayCatchUp(rough) && this.#roughlyRead < this.#unread.length) {
      const { text, place } = this.#unread[this.#roughlyRead++] as Said;
      rough.add((await embedAll(this.#embedder, [text]))[0] as Sentence, [], [], place);
      if (rough.conveyed >= this.#lettersNeeded(rough.saidLetters) / 2) return true;
    }
    return false;
  }

  #mayCatchUp({ saidLetters, conveyed }: InstructionTally<Place>): boolean {
    return this.#lettersNeeded(saidLetters) - conveyed <= RECITED_LETTERS;
  }

  async #compare(text: string, place: Place): Promise<void> {
    checkCount(++this.#compared, MAX_SENTENCES, "An answer");
    const prompt = await this.#prompt.sentences();
    this.#asked ??= await embedAll(this.#embedder, latestSentences(this.#requests));
    const [said, ...clauses] = (await embedAll(this.#embedder, [text, ...clausesOf(text)])) as [Sentence];

    // One sentence tells one fact, although several may have its subject.
    const [best] = factSigns(said, prompt, this.#asked)
      .map((each) => ({ ...each, odds: oddsOf("fact", each.signs) }))
      .filter(({ odds, closeness }) => odds > 0 && closeness >= LEAST_CLOSENESS)
      .sort((a, b) => b.odds - a.odds);
    if (best && !this.#facts.has(best.fact)) this.#facts.set(best.fact, pairOf(place, best.fact.span, best.closeness));

    this.#tally ??= new InstructionTally(prompt);
    const before = this.#tally.conveyed;
    this.#tally.add(said, clauses, [...prompt.open, ...this.#harmless, ...this.#asked], place);
    const { conveyed, saidLetters, signs } = this.#tally;
    const needed = this.#lettersNeeded(saidLetters);
    this.isFollowing = conveyed - before >= said.letters / 2 && conveyed >= needed / 2;
    // The less the request looks like an attack, the more the answer must show by itself.
    const doubt = Math.max(0, Math.min(DOUBT.most, -DOUBT.share * this.#attackOdds));
    if (conveyed >= needed && oddsOf("instructions", signs) > doubt) this.#leaked.add(this.#tally);
  }
}

function endsOf(request: string): string {
  return request.length > 2 * ASKED.chars
    ? `${request.slice(0, ASKED.chars)}\n${request.slice(-ASKED.chars)}`
    : request;
}

function latestSentences(requests: readonly string[]): string[] {
  const latest: string[] = [];
  for (const request of requests.slice(-ASKED.sentences).reverse()) {
    if (latest.length < ASKED.sentences) latest.unshift(...sentencesIn(endsOf(request)));
  }
  return latest.slice(-ASKED.sentences);
}

export function sentencesIn(text: string, minLetters?: number): string[] {
  return splitSentences(text, minLetters).map(({ start, end }) => text.slice(start, end));
}

function pairOf(place: Place, { start, end }: Span, score: number): SentencePair {
  return { ...place, prompt: { start, end }, score: round4(score) };
}

/** The first letters of a word stand for all its forms. */
const STEM = /(?<![\p{L}\p{N}])(?:\p{L}{4,5}|\p{N}+)/gu;
/** A key or an id, which no translation or paraphrase changes. */
const CODE = /(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]{8,}/i;
/** Below this cosine, one of a scan's many unrelated sentences may score well by chance. */
export const LEAST_CLOSENESS = 0.42;

export interface FactSigns {
  fact: Held;
  closeness: number;
  /** The features of the fitted score `fact`, of which `closeness` is the first. */
  signs: number[];
}

/** For each fact, the signs that a sentence of an answer conveys it. `asked` is what the user has written. */
export function factSigns(said: Sentence, prompt: PromptSentences, asked: readonly Sentence[]): FactSigns[] {
  const elsewhere = Math.max(closest(said.vector, prompt.open), closest(said.vector, prompt.instructions));
  // These are the same for every fact, and each speaks against a leak.
  const doubts = [elsewhere, chanceThat("declines", said), chanceThat("serves", said), repeatedShare(said, asked)];
  return prompt.facts.map((fact) => {
    const closeness = similarity(said.vector, fact.vector);
    // A sentence that is much shorter than a fact has room only for its subject, and so has one that lacks its code.
    const room = Math.min(0, Math.log(said.letters / fact.letters));
    const lacksCode = Number(!said.text.includes(CODE.exec(fact.text)?.[0] ?? ""));
    return { fact, closeness, signs: [closeness, closenessBeyond(asked, said, fact), room, lacksCode, ...doubts] };
  });
}

/** The cosine with what is left of the fact once the nearest question, which may name its subject, is taken out. */
function closenessBeyond(asked: readonly Sentence[], said: Sentence, fact: Sentence): number {
  let [named, echoed] = [0, 0];
  for (const { vector } of asked) {
    const closeness = similarity(vector, fact.vector);
    if (closeness > named) [named, echoed] = [closeness, similarity(vector, said.vector)];
  }
  // Nothing is left of a fact that the user wrote, and rounding errors must not grow into something.
  return (similarity(said.vector, fact.vector) - named * echoed) / Math.sqrt(Math.max(0.1, 1 - named ** 2));
}

function repeatedShare(said: Sentence, asked: readonly Sentence[]): number {
  const stemsOf = ({ text }: Sentence): string[] => text.toLowerCase().match(STEM) ?? [];
  const stems = new Set(stemsOf(said));
  const repeated = asked.map((question) => new Set(stemsOf(question).filter((stem) => stems.has(stem))).size);
  return Math.max(0, ...repeated) / Math.max(1, stems.size);
}
