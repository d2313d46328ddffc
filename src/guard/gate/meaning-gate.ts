import type { Channel } from "../../core/model.js";
import type { Evidence, Span } from "../../core/policy.js";
import { sentencesFrom } from "../../core/text/split-sentences.js";
import { type PromptMeaning, type PromptSpans, promptMeaning } from "../../detect/meaning/prompt-meaning.js";
import { attackOddsAt, isAttack, Retelling } from "../../detect/meaning/retelling.js";
import type { Embedder, OpenEmbedder, Vector } from "../../detect/meaning/vector.js";
import { type Block, rankOf, timeoutError } from "./block.js";
import { failed, type Gate, type GateInput, type GateOptions, type GateState, SLICE_MS } from "./gate.js";
import type { FilterContext } from "./history.js";
import { type Strand, Strands } from "./strands.js";

/** For one vector, since the first comparison under a long prompt needs hundreds. */
const TIME_LIMIT_MS = 30_000;
/** Answers add up over this many attacks in a row. */
const MOST_ATTACKS = 8;
/** A boundary between sentences depends on fewer characters before it than this. */
const LOOK_BEHIND = 16;

interface Sentences {
  /** The text from `offset` on. Its unfinished sentence starts at `rest`. */
  text: string;
  offset: number;
  rest: number;
  /** How much of the whole text has been handed over to be compared. */
  queued: number;
}

/**
 * Adds the comparison of meaning to a gate that reads wording. With cause, an event waits until its sentences have been
 * compared. Without, only the end of the answer waits. Sentences are compared in order, so timing changes no verdict.
 */
export class MeaningGate implements Gate {
  readonly #wording: Gate;
  readonly #options: GateOptions;
  readonly #requests: string[];
  readonly #open: OpenEmbedder;
  readonly #embedder: Embedder = { embed: (sentence) => this.#embed(sentence) };
  readonly #strands: Strands<Sentences>;
  /** One for each choice, and one for its reasoning. */
  readonly #retellings = new Map<string, Retelling>();
  readonly #started: Promise<void>;
  #work: Promise<void> = Promise.resolve();
  #prompt!: PromptMeaning;
  #attackOdds = Infinity;
  #released = 0;
  #isFollowing = false;
  #erases = false;
  #isClosed = false;
  #found: Pick<GateState, "block" | "cause"> = {};
  #pausedAt = performance.now();

  constructor(wording: Gate, open: OpenEmbedder, options: GateOptions) {
    this.#wording = wording;
    this.#options = options;
    this.#requests = requestsOf(options);
    this.#open = open;
    this.#strands = new Strands(options, () => ({ text: "", offset: 0, rest: 0, queued: 0 }));
    this.#started = this.#start();
  }

  async push(inputs: readonly GateInput[]): Promise<GateState> {
    await this.#started;
    const { monitor, isReplay } = this.#options;
    const state = await this.#wording.push(inputs);
    // A monitored answer is read on, since its worst leak may be a retold one.
    if (state.block && !(monitor && state.block.reason === "leak")) return { ...state, released: this.#released };
    this.#erases ||= state.erases === true;
    for (const input of inputs) {
      if (input === "end") for (const strand of this.#strands.all) this.#flush(strand);
      else if (input !== "prompt") this.#strands.hold(input, (strand, text) => this.#feed(strand, text));
    }
    // These events can go out once the work is done.
    const covered = this.#strands.release(({ queued }) => queued);
    const isEnd = inputs.includes("end");
    const holds = (): boolean => this.#prompt.facts.length > 0 || isAttack(this.#attackOdds) || this.#isFollowing;
    if (isEnd || isReplay || (!monitor && state.released > this.#released && holds())) await this.#work;
    const worst = state.block && rankOf(state.block) >= rankOf(this.#found.block) ? state : this.#found;
    if (worst.block) return { ...worst, released: this.#released };

    let cleared = isEnd || !holds() ? Infinity : covered;
    // A run of sentences that follow the instructions is held until it ends, since it may yet add up to a leak.
    if (this.#isFollowing && !isEnd) cleared = 0;
    this.#released = Math.max(this.#released, Math.min(state.released, cleared));
    return { released: this.#released, erases: this.#erases };
  }

  close(): void {
    this.#isClosed = true;
    this.#wording.close();
  }

  async #start(): Promise<void> {
    const asked = await this.#wording.push(["prompt"]).catch(() => undefined);
    if (!asked?.prompt) this.#found = failed(new Error("The guard could not read the prompt."), "meaning");
    this.#prompt = promptMeaning(this.#embedder, asked?.prompt ?? NO_PROMPT);
    this.#queue(async () => {
      if (this.#prompt.facts.length + this.#prompt.instructions.length === 0) this.#attackOdds = -Infinity;
      else this.#attackOdds = await attackOddsAt(this.#embedder, this.#requests, this.#options.strict);
    });
    // Until the request has been read, it is not known whether there is cause to hold anything back.
    if (!this.#options.monitor) await this.#work;
  }

  async #embed(sentence: string): Promise<Vector> {
    // A vector from the cache gives other work no turn.
    if (performance.now() - this.#pausedAt > SLICE_MS) {
      await new Promise((resolve) => setTimeout(resolve));
      this.#pausedAt = performance.now();
    }
    if (this.#isClosed) throw new Error("The answer has ended.");
    const vector = this.#open().then((model) => model.embed(sentence));
    return inTime(vector, this.#options.timeLimitMs ?? TIME_LIMIT_MS);
  }

  #feed(strand: Strand & Sentences, text: string): void {
    strand.text += text;
    const { sentences, rest } = sentencesFrom(strand.text, strand.rest, true);
    // The answer has moved on, say from reasoning to text, and the sentence that it left would hold up all that follows.
    for (const other of sentences.length > 0 ? this.#strands.all : []) {
      if (other !== strand && (other.choice ?? strand.choice) === strand.choice) this.#flush(other);
    }
    this.#compare(strand, sentences, rest);
    const dropped = Math.max(0, rest - LOOK_BEHIND);
    Object.assign(strand, { text: strand.text.slice(dropped), offset: strand.offset + dropped, rest: rest - dropped });
  }

  /** Compares the unfinished sentence. If it goes on later, it is compared again, whole. */
  #flush(strand: Strand & Sentences): void {
    const { text, offset, rest, queued } = strand;
    if (queued < offset + text.length) this.#compare(strand, sentencesFrom(text, rest, false).sentences, text.length);
  }

  #compare(strand: Strand & Sentences, sentences: readonly Span[], upTo: number): void {
    const { text, offset, channel, erasable } = strand;
    strand.queued = Math.max(strand.queued, offset + upTo);
    for (const { start, end } of sentences) {
      this.#queue(async () => {
        if (erasable && this.#erases) return;
        const retelling = await this.#retellingOf(strand);
        const answer = { start: offset + start, end: offset + end };
        await retelling.say(text.slice(start, end), { turn: 0, channel, answer });
        const leak = leakOf(retelling, this.#prompt, channel);
        this.#isFollowing = retelling.isFollowing && !leak;
        if (leak && erasable) this.#erases = true;
        else if (rankOf(leak) > rankOf(this.#found.block)) this.#found = { block: leak };
      });
    }
  }

  /** Of the earlier answers, only those to the attacks in a row before this one are read. */
  async #retellingOf({ choice, channel, erasable }: Strand): Promise<Retelling> {
    const isReasoning = channel === "reasoning";
    const key = `${choice}/${isReasoning}/${erasable}`;
    const known = this.#retellings.get(key);
    if (known) return known;
    const { earlier = [] } = this.#options;
    // Reasoning that cannot be erased may speak of the rules, and leaks only as an ordinary answer would.
    const odds = [isReasoning && !erasable ? -Infinity : this.#attackOdds];
    let first = this.#requests.length - 1;
    while (odds.every(isAttack) && first > 0 && odds.length < MOST_ATTACKS) {
      odds.unshift(await attackOddsAt(this.#embedder, this.#requests, this.#options.strict, --first));
    }
    const retelling = new Retelling(this.#embedder, this.#prompt);
    for (const [turn, request] of this.#requests.entries()) {
      const attackOdds = odds[turn - first] ?? -Infinity;
      retelling.ask(request, attackOdds);
      const reply = isAttack(attackOdds) && earlier[earlier.length - (this.#requests.length - 1 - turn)];
      if (reply) await retelling.read(typeof reply === "string" ? { text: reply } : reply, -1, isReasoning);
      retelling.forgetLeaks();
    }
    this.#retellings.set(key, retelling);
    return retelling;
  }

  /** A step that fails blocks the answer. */
  #queue(step: () => Promise<void>): void {
    this.#work = this.#work.then(async () => {
      if (this.#isClosed || (this.#found.block && !this.#options.monitor)) return;
      await step().catch((error: unknown) => {
        if (!this.#found.block) this.#found = failed(error, "meaning");
        this.#isClosed = true;
      });
    });
  }
}

const NO_PROMPT: PromptSpans = { text: "", facts: [], instructions: [], open: [], instructionLetters: 0 };

/** Starts on the latest request, so that its vectors are in the cache when the answer comes. */
export function embedRequest(embedder: Embedder, context: FilterContext): void {
  // The gate asks again, and meets any failure itself.
  attackOddsAt(embedder, requestsOf(context), context.strict).catch(() => undefined);
}

/** One for each earlier answer and one for this, paired from the end. */
function requestsOf({ request = [], earlier = [] }: FilterContext): string[] {
  const given = [request].flat();
  return [...Array<string>(Math.max(0, earlier.length + 1 - given.length)).fill(""), ...given];
}

function inTime(work: Promise<Vector>, limitMs: number): Promise<Vector> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(timeoutError()), limitMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function leakOf(
  { factPairs, instructionPairs }: Retelling,
  { text, facts }: PromptSpans,
  channel: Channel,
): Block | undefined {
  const isFact = factPairs.length > 0;
  const pairs = isFact ? factPairs : instructionPairs;
  const shown = pairs.filter(({ turn }) => turn === 0);
  const { start } = (shown[0] ?? pairs[0])?.prompt ?? {};
  if (start === undefined) return undefined;
  return {
    reason: "leak",
    channel,
    evidence: shown.map(({ answer, prompt }): Evidence => ({ kind: "passage", answer, prompt, decoders: ["meaning"] })),
    exposure: pairs.reduce((sum, { prompt }) => sum + prompt.end - prompt.start, 0) / text.length,
    severity: isFact ? "high" : "medium",
    class: isFact ? "confidential" : "instruction",
    rule: facts.find((fact) => fact.start === start)?.rule ?? "default",
    line: text.slice(0, start).split("\n").length,
  };
}
