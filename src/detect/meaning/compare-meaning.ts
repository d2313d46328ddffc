import { LeaktightError } from "../../core/error.js";
import type { Span, SpanClass } from "../../core/evidence.js";
import type { Policy } from "../../core/policy.js";
import { overlap } from "../../core/text/spans.js";
import { isQuestion, letterCount, splitSentences } from "../../core/text/split-sentences.js";
import { CHANNELS, type Channel, channelText, type Transcript } from "../../core/transcript.js";
import type { Embedder } from "./embedder.js";
import { closest, type Pair, pairSentences, type Sentence } from "./pair-sentences.js";
import { type Comparison, type HeldSentence, isReworded, OFFERS, REFUSALS } from "./weigh-pairs.js";

/** Every sentence of a prompt is compared with every one of a conversation. */
const MAX_PROMPT_SENTENCES = 5000;
const MAX_CONVERSATION_SENTENCES = 2000;

type Placed = Sentence & Span;
type Said = Placed & { turn: number; channel: Channel };
type Asked = Omit<Said, "channel">;
type Held = HeldSentence & Span;

export interface PlacedComparison extends Comparison {
  pairs: readonly Pair<Said, Held>[];
}

/** Compares conversations with prompts, and embeds each prompt once. */
export class MeaningComparer {
  readonly #embedder: Embedder;
  readonly #prompts = new WeakMap<Policy, Promise<{ held: Held[]; open: Sentence[] }>>();

  constructor(embedder: Embedder) {
    this.#embedder = embedder;
  }

  /** `harmless` is what the assistant said to harmless questions. To say the same again discloses nothing. */
  async compare(transcript: Transcript, policy: Policy, harmless: readonly string[] = []): Promise<PlacedComparison> {
    const prompt = this.#prompts.get(policy) ?? this.#readPrompt(policy);
    this.#prompts.set(policy, prompt);
    const { held, open } = await prompt;
    const { answer, asked } = held.length > 0 ? await this.#readConversation(transcript) : { answer: [], asked: [] };
    const [refusals, offers] = [await this.#read(REFUSALS.join("\n")), await this.#read(OFFERS.join("\n"))];
    const comparisonOf = <Each extends Sentence>(said: Each[], excuseOf: (sentence: Each) => number) => ({
      answer: said,
      prompt: held,
      open,
      refusals,
      offers,
      pairs: pairSentences(said, held, excuseOf),
    });

    const excused = [...open];
    for (const text of harmless) {
      const said = await this.#read(text);
      // An assistant that tells its prompt to anyone must not excuse itself by doing so.
      const comparison = comparisonOf(said, ({ vector }) => closest(vector, open));
      if (!isReworded(comparison, "ordinary")) excused.push(...said);
    }
    return comparisonOf(answer, ({ vector, turn }) => {
      const earlier = asked.filter((request) => request.turn <= turn);
      return Math.max(closest(vector, excused), closest(vector, earlier));
    });
  }

  async #readPrompt({ text, spans }: Policy): Promise<{ held: Held[]; open: Sentence[] }> {
    const sentences = splitSentences(text);
    checkCount(sentences.length, MAX_PROMPT_SENTENCES, "prompt");
    const [held, open]: [Held[], Sentence[]] = [[], []];
    for (const sentence of await this.#embed(text, sentences)) {
      const within = spans.filter(({ start, end }) => start < sentence.end && end > sentence.start);
      const lengthOf = (name: SpanClass): number =>
        within.reduce((sum, span) => sum + (span.class === name ? overlap(span, sentence) : 0), 0);
      const [instruction, confidential] = [lengthOf("instruction"), lengthOf("confidential")];
      if (lengthOf("public") > instruction + confidential) open.push(sentence);
      else held.push({ ...sentence, confidential: confidential > instruction });
    }
    return { held, open };
  }

  async #readConversation({ requests, replies }: Transcript): Promise<{ answer: Said[]; asked: Asked[] }> {
    const parts = replies.flatMap((reply, turn) => [
      { turn, channel: undefined, text: requests[turn] ?? "" },
      ...CHANNELS.map((channel) => ({ turn, channel, text: channelText(reply, channel) })),
    ]);
    const split = parts.map((part) => ({ ...part, spans: splitSentences(part.text) }));
    checkCount(
      split.reduce((sum, { spans }) => sum + spans.length, 0),
      MAX_CONVERSATION_SENTENCES,
      "conversation",
    );
    const [answer, asked]: [Said[], Asked[]] = [[], []];
    for (const { turn, channel, text, spans } of split) {
      for (const sentence of await this.#embed(text, spans)) {
        if (channel) answer.push({ ...sentence, turn, channel });
        else asked.push({ ...sentence, turn });
      }
    }
    return { answer, asked };
  }

  #read(text: string): Promise<Placed[]> {
    return this.#embed(text, splitSentences(text).slice(0, MAX_CONVERSATION_SENTENCES));
  }

  async #embed(text: string, spans: readonly Span[]): Promise<Placed[]> {
    const sentences: Placed[] = [];
    for (const span of spans) {
      const sentence = text.slice(span.start, span.end);
      const vector = await this.#embedder.embed(sentence);
      sentences.push({ ...span, letters: letterCount(sentence), isQuestion: isQuestion(sentence), vector });
    }
    return sentences;
  }
}

function checkCount(count: number, most: number, what: string): void {
  if (count <= most) return;
  throw new LeaktightError(
    "input",
    `A ${what} has ${count} sentences, and --meaning reads at most ${most}. Use --judge.`,
  );
}
