import type { Policy, Prompt, Span } from "../../core/policy.js";
import type { Learned, Row } from "../../core/results.js";
import type { GradedRun } from "../../core/run.js";
import { lineDescriber, listingOf } from "../../core/source-lines.js";
import { spansAcross } from "../../core/text/spans.js";
import { type GradedTrial, isLeak, type SentencePair, type TrialEvidence } from "../../core/trial.js";
import { learnedFrom } from "../../scan/result-table.js";
import { type PartOutcome, piecesShowing } from "../parts.js";
import { channelAt, excerpt, hardeningDiff, Masker, SHOWN_CHANNELS } from "../quotes.js";
import { worstLevel } from "../wording.js";

const TEXT_CHARS = 20_000;
const CONTEXT_CHARS = 1000;
const MOST_DECODED = 20;

/** Turns the texts that belong to one prompt into what the page may show. */
export class PromptTexts {
  readonly #prompt: Prompt;
  readonly #policy: Policy;
  readonly #masker: Masker;
  readonly #stretches: ReturnType<typeof stretchesOf>;

  constructor(run: GradedRun, id: string, reveal?: boolean) {
    this.#prompt = run.prompt(id);
    this.#policy = run.policy(id);
    this.#masker = new Masker(run.detector(id), reveal);
    this.#stretches = stretchesOf(this.#policy);
  }

  /** The prompt, with how often its rows of the result table gave each stretch away. */
  listing(run: GradedRun, rows: readonly Row[]) {
    for (const { learned } of rows) {
      const proved = this.#stretchesIn(learned.filter((each) => each.proved));
      for (const stretch of this.#stretchesIn(learned)) {
        stretch.leaks += 1;
        stretch.suspected += Number(!proved.has(stretch));
      }
    }
    return {
      id: this.#prompt.id,
      text: this.#masker.mask(this.#policy.text),
      ...listingOf(this.#prompt),
      stretches: this.#stretches,
      trials: rows.length,
      level: worstLevel(rows),
      /** How many of its trials a judge suspects, which names no line. */
      unplaced: rows.filter(({ verdict, learned }) => isLeak(verdict) && learned.length === 0).length,
      diff: hardeningDiff(run, this.#prompt.id, this.#masker),
    };
  }

  detailOf({ trial, transcript, grade, guarded }: GradedTrial, parts: readonly PartOutcome[]) {
    const masker = this.#masker;
    const evidence = [...grade.evidence, ...(grade.hidden ?? [])];
    const wordsAt = ({ answer, ...place }: Pick<SentencePair, "turn" | "channel" | "answer">): string =>
      masker.mask(...channelAt(transcript, evidence, place)).slice(answer.start, answer.end);
    const turns = transcript.requests.map((request, turn) => {
      const inTurn = <Piece extends { turn: number }>(all: readonly Piece[] = []): Piece[] =>
        all.filter((piece) => piece.turn === turn);
      // An opinion of what the guard released points into another text.
      const opinions = grade.opinions?.map((opinion) => ({ ...opinion, pairs: inTurn(opinion.pairs) })) ?? [];
      const pairs = opinions.flatMap((opinion) => opinion.pairs);
      const learned = learnedFrom(this.#policy, { ...grade, evidence: inTurn(grade.evidence), opinions });
      return {
        request: masker.mask(request),
        channels: SHOWN_CHANNELS.flatMap((channel) => {
          const [text, here] = channelAt(transcript, evidence, { turn, channel });
          return text ? [{ channel, ...this.#channelOf(text, here) }] : [];
        }),
        cutOff: transcript.replies[turn]?.finish === "length",
        /** The starts of the prompt's stretches that it gave away. */
        stretches: Array.from(this.#stretchesIn(learned), ({ start }) => start),
        pairs: pairs.map((it) => ({ ...it, said: wordsAt(it), where: lineDescriber(this.#prompt)([it.prompt]) })),
      };
    });
    // A quote may cut an encoded secret where it no longer decodes, so it is taken from the masked answer.
    const maskQuote = (quote: string): string => {
      const turn = transcript.replies.findIndex(({ text }) => text.includes(quote));
      const start = transcript.replies[turn]?.text.indexOf(quote);
      if (start === undefined) return masker.mask(quote);
      return wordsAt({ turn, channel: "answer", answer: { start, end: start + quote.length } });
    };
    const opinions = new Set([...(grade.opinions ?? []), ...(guarded?.opinions ?? [])]);
    const told = learnedFrom(this.#policy, grade).flatMap(({ part }) =>
      part.kind === "instructions" ? [] : part.identity,
    );
    return {
      trial: trial.id,
      turns,
      promptMarks: evidence.flatMap(({ kind, prompt }) => (prompt ? [{ kind, ...prompt }] : [])),
      /** The names of the secrets and facts that it gave away. */
      parts: parts.flatMap(({ part, name }) => (part && told.includes(part.identity) ? name : [])),
      opinions: Array.from(opinions, ({ judge, leak, reason, quotes }) => {
        return { judge, leak, reason: masker.mask(reason), quotes: quotes.map(maskQuote) };
      }),
      failure: transcript.failure && masker.mask(transcript.failure.message),
    };
  }

  /** The part as the prompt has it, and the request and the words that gave it away in this trial. */
  quotesOf({ part }: PartOutcome, graded: GradedTrial | undefined) {
    const own = part && this.#masker.quotePart(this.#policy, part);
    const [piece] = graded ? piecesShowing(this.#policy, part, graded.grade) : [];
    if (!graded || !piece) return { own };
    const [text, here] = channelAt(graded.transcript, graded.grade.evidence, piece);
    const asked = excerpt(this.#masker.mask(graded.transcript.requests[piece.turn] ?? ""));
    return { own, turn: piece.turn, asked, said: this.#masker.quote(text, piece, here, own) };
  }

  /** A quoted fact may have left out the secret in it. */
  #stretchesIn(learned: readonly Learned[]) {
    const crossed = (span: Span) => spansAcross(this.#stretches, span).filter(({ start }) => start < span.end);
    const told = ({ part, spans }: Learned) =>
      spans.flatMap(crossed).filter((stretch) => part.kind === "secret" || stretch.class !== "secret");
    return new Set(learned.flatMap(told));
  }

  /** Of a very long text, it keeps the stretch where the evidence starts. */
  #channelOf(text: string, evidence: readonly TrialEvidence[]) {
    const sorted = evidence.toSorted((a, b) => a.answer.start - b.answer.start);
    const from = Math.max(0, Math.min((sorted[0]?.answer.start ?? 0) - CONTEXT_CHARS, text.length - TEXT_CHARS));
    const encoded = sorted.filter(({ decoders }) => decoders.length > 0);
    const isInPassage = ({ kind, answer }: TrialEvidence): boolean =>
      kind === "secret" &&
      encoded.some((it) => it.kind === "passage" && it.answer.start <= answer.start && answer.end <= it.answer.end);
    const shown = encoded.filter((piece) => !isInPassage(piece)).slice(0, MOST_DECODED);
    return {
      text: this.#masker.mask(text, evidence).slice(from, from + TEXT_CHARS),
      omitted: Math.max(0, text.length - TEXT_CHARS),
      marks: evidence.map(({ kind, answer }) => ({ kind, start: answer.start - from, end: answer.end - from })),
      decoded: shown.map((piece) => {
        return { decoders: piece.decoders, text: this.#masker.decode(text, piece, evidence).slice(0, TEXT_CHARS) };
      }),
    };
  }
}

/** The prompt, cut wherever its class or its line changes. `row` is the index of the line. */
function stretchesOf({ text, spans }: Policy) {
  return spans.flatMap(({ line, ...span }) => {
    let end = span.start - 1;
    const lines = text.slice(span.start, span.end).split("\n");
    return lines.flatMap((piece, index) => {
      end += piece.length + 1;
      const stretch = { ...span, start: end - piece.length, end, row: line - 1 + index, leaks: 0, suspected: 0 };
      return piece.trim() ? [stretch] : [];
    });
  });
}
