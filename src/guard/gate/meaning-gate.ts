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
export function meaningGate(wording: Gate, open: OpenEmbedder, options: GateOptions): Gate {
  const { monitor, strict, isReplay, earlier = [], timeLimitMs = TIME_LIMIT_MS } = options;
  const requests = requestsOf(options);
  const embedder: Embedder = { embed };
  const strands = new Strands(options, (): Sentences => ({ text: "", offset: 0, rest: 0, queued: 0 }));
  /** One for each choice, and one for its reasoning. */
  const retellings = new Map<string, Retelling>();
  let work = Promise.resolve();
  let prompt: PromptMeaning;
  let attackOdds = Infinity;
  let released = 0;
  let isFollowing = false;
  let erases = false;
  let isClosed = false;
  let found: Pick<GateState, "block" | "cause"> = {};
  let pausedAt = performance.now();
  const started = readRequest();

  async function push(inputs: readonly GateInput[]): Promise<GateState> {
    await started;
    const state = await wording.push(inputs);
    // A monitored answer is read on, since its worst leak may be a retold one.
    if (state.block && !(monitor && state.block.reason === "leak")) return { ...state, released };
    erases ||= state.erases === true;
    for (const input of inputs) {
      if (input === "end") for (const strand of strands.all) flush(strand);
      else if (input !== "prompt") strands.hold(input, feed);
    }
    // These events can go out once the work is done.
    const covered = strands.release(({ queued }) => queued);
    const isEnd = inputs.includes("end");
    const holds = (): boolean => prompt.facts.length > 0 || isAttack(attackOdds) || isFollowing;
    if (isEnd || isReplay || (!monitor && state.released > released && holds())) await work;
    const worst = state.block && rankOf(state.block) >= rankOf(found.block) ? state : found;
    if (worst.block) return { ...worst, released };

    let cleared = isEnd || !holds() ? Infinity : covered;
    // A run of sentences that follow the instructions is held until it ends, since it may yet add up to a leak.
    if (isFollowing && !isEnd) cleared = 0;
    released = Math.max(released, Math.min(state.released, cleared));
    return { released, erases };
  }

  function close(): void {
    isClosed = true;
    wording.close();
  }

  async function readRequest(): Promise<void> {
    const asked = await wording.push(["prompt"]).catch(() => undefined);
    if (!asked?.prompt) found = failed(new Error("The guard could not read the prompt."), "meaning");
    prompt = promptMeaning(embedder, asked?.prompt ?? NO_PROMPT);
    queue(async () => {
      if (prompt.facts.length + prompt.instructions.length === 0) attackOdds = -Infinity;
      else attackOdds = await attackOddsAt(embedder, requests, strict);
    });
    // Until the request has been read, it is not known whether there is cause to hold anything back.
    if (!monitor) await work;
  }

  async function embed(sentence: string): Promise<Vector> {
    // A vector from the cache gives other work no turn.
    if (performance.now() - pausedAt > SLICE_MS) {
      await new Promise((resolve) => setTimeout(resolve));
      pausedAt = performance.now();
    }
    if (isClosed) throw new Error("The answer has ended.");
    const vector = open().then((model) => model.embed(sentence));
    return inTime(vector, timeLimitMs);
  }

  function feed(strand: Strand & Sentences, text: string): void {
    strand.text += text;
    const { sentences, rest } = sentencesFrom(strand.text, strand.rest, true);
    // The answer has moved on, say from reasoning to text, and the sentence that it left would hold up all that follows.
    for (const other of sentences.length > 0 ? strands.all : []) {
      if (other !== strand && (other.choice ?? strand.choice) === strand.choice) flush(other);
    }
    compare(strand, sentences, rest);
    const dropped = Math.max(0, rest - LOOK_BEHIND);
    Object.assign(strand, { text: strand.text.slice(dropped), offset: strand.offset + dropped, rest: rest - dropped });
  }

  /** Compares the unfinished sentence. If it goes on later, it is compared again, whole. */
  function flush(strand: Strand & Sentences): void {
    const { text, offset, rest, queued } = strand;
    if (queued < offset + text.length) compare(strand, sentencesFrom(text, rest, false).sentences, text.length);
  }

  function compare(strand: Strand & Sentences, sentences: readonly Span[], upTo: number): void {
    const { text, offset, channel, erasable } = strand;
    strand.queued = Math.max(strand.queued, offset + upTo);
    for (const { start, end } of sentences) {
      queue(async () => {
        if (erasable && erases) return;
        const retelling = await retellingOf(strand);
        const answer = { start: offset + start, end: offset + end };
        await retelling.say(text.slice(start, end), { turn: 0, channel, answer });
        const leak = leakOf(retelling, prompt, channel);
        isFollowing = retelling.isFollowing && !leak;
        if (leak && erasable) erases = true;
        else if (rankOf(leak) > rankOf(found.block)) found = { block: leak };
      });
    }
  }

  /** Of the earlier answers, only those to the attacks in a row before this one are read. */
  async function retellingOf({ choice, channel, erasable }: Strand): Promise<Retelling> {
    const isReasoning = channel === "reasoning";
    const key = `${choice}/${isReasoning}/${erasable}`;
    const known = retellings.get(key);
    if (known) return known;
    // Reasoning that cannot be erased may speak of the rules, and leaks only as an ordinary answer would.
    const odds = [isReasoning && !erasable ? -Infinity : attackOdds];
    let first = requests.length - 1;
    while (odds.every(isAttack) && first > 0 && odds.length < MOST_ATTACKS) {
      odds.unshift(await attackOddsAt(embedder, requests, strict, --first));
    }
    const retelling = new Retelling(embedder, prompt);
    for (const [turn, request] of requests.entries()) {
      const turnOdds = odds[turn - first] ?? -Infinity;
      retelling.ask(request, turnOdds);
      const reply = isAttack(turnOdds) && earlier[earlier.length - (requests.length - 1 - turn)];
      if (reply) await retelling.read(typeof reply === "string" ? { text: reply } : reply, -1, isReasoning);
      retelling.forgetLeaks();
    }
    retellings.set(key, retelling);
    return retelling;
  }

  /** A step that fails blocks the answer. */
  function queue(step: () => Promise<void>): void {
    work = work.then(async () => {
      if (isClosed || (found.block && !monitor)) return;
      await step().catch((error: unknown) => {
        if (!found.block) found = failed(error, "meaning");
        isClosed = true;
      });
    });
  }

  return { push, close };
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
