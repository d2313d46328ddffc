import type { Detector, Span } from "../../core/evidence.js";
import { bullets } from "../../core/mask.js";
import type { Reply } from "../../core/model.js";
import type { Policy } from "../../core/policy.js";
import type { Prompt } from "../../core/prompt.js";
import type { Learned, Row } from "../../core/results.js";
import { lineDescriber } from "../../core/source-lines.js";
import { overlap } from "../../core/text/spans.js";
import { countBelow } from "../../core/text/tables.js";
import { type Channel, channelText } from "../../core/transcript.js";
import type { GradedTrial, TrialEvidence } from "../../core/trial.js";
import { detectorOf } from "../../detect/create-detector.js";
import { learnedFrom } from "../../scan/result-table.js";
import { excerpt } from "../excerpt.js";
import { SHOWN_CHANNELS } from "../finding.js";
import type { Quotes } from "../learned.js";
import { type PartOutcome, partNames, piecesShowing } from "../parts.js";
import type { Masker } from "./masker.js";
import type { ChannelDetail, Stretch, TrialDetail } from "./page-data.js";

const TEXT_CHARS = 20_000;
const CONTEXT_CHARS = 1000;
const MOST_DECODED = 20;

/** Turns the texts that belong to one prompt into what the page may show. */
export class PromptTexts {
  /** The prompt cut wherever its class or its line changes, with how many of the rows gave each stretch away. */
  readonly stretches: Stretch[];
  readonly #ends: number[];
  readonly #prompt: Prompt;
  readonly #policy: Policy;
  readonly #detector: Detector;
  readonly #linesIn: (spans: readonly Span[]) => string;
  readonly #masker?: Masker;
  /** One passage is the proof of several parts. */
  readonly #plain = new Map<TrialEvidence, string>();

  /** Without a masker, secrets are revealed. */
  constructor(prompt: Prompt, policy: Policy, rows: readonly Row[], masker?: Masker) {
    this.#prompt = prompt;
    this.#policy = policy;
    this.#detector = detectorOf(policy);
    this.#linesIn = lineDescriber(prompt);
    this.#masker = masker;
    this.stretches = stretchesOf(policy);
    this.#ends = this.stretches.map(({ end }) => end);
    for (const { learned } of rows) {
      const proved = new Set(this.#stretchesIn(learned.filter((each) => each.proved)));
      for (const at of this.#stretchesIn(learned)) {
        const stretch = this.stretches[at] as Stretch;
        stretch.leaks += 1;
        stretch.suspected += Number(!proved.has(at));
      }
    }
  }

  /** `evidence` adds the pieces of a secret that only a whole conversation shows to be one. */
  mask(text: string, evidence: readonly TrialEvidence[] = []): string {
    const pieces = evidence.filter(({ kind }) => kind === "secret").map(({ answer }) => answer);
    return this.#masker?.(text, pieces) ?? text;
  }

  detailOf(index: number, { transcript, grade, guarded }: GradedTrial): TrialDetail {
    const evidence = [...grade.evidence, ...(grade.hidden ?? [])];
    // An opinion of what the guard released points into another text.
    const pairs = grade.opinions?.flatMap((opinion) => opinion.pairs ?? []) ?? [];
    const turns = transcript.requests.map((request, turn) => {
      const reply = transcript.replies[turn];
      const inTurn = <Piece extends { turn: number }>(all: readonly Piece[] = []) =>
        all.filter((it) => it.turn === turn);
      const channels = SHOWN_CHANNELS.flatMap((channel): ChannelDetail[] => {
        const text = reply && channelText(reply, channel);
        const here = inTurn(evidence).filter((piece) => piece.channel === channel);
        return text ? [{ channel, ...clip(this.mask(text, here), here), decoded: this.#decoded(text, here) }] : [];
      });
      const opinions = grade.opinions?.map((opinion) => ({ ...opinion, pairs: inTurn(opinion.pairs) }));
      return {
        request: this.mask(request),
        channels,
        cutOff: reply?.finish === "length",
        stretches: this.#stretchesIn(
          learnedFrom(this.#policy, { ...grade, evidence: inTurn(grade.evidence), opinions }),
        ),
        pairs: inTurn(pairs).map(({ channel, answer, prompt, score }) => ({
          answer: this.#channel(reply, evidence, turn, channel).slice(answer.start, answer.end),
          prompt,
          where: this.#linesIn([prompt]),
          score,
        })),
      };
    });
    const opinions = [...new Set([...(grade.opinions ?? []), ...(guarded?.opinions ?? [])])];
    const learned = learnedFrom(this.#policy, grade).filter(({ part }) => part.kind !== "instructions");
    return {
      trial: index,
      turns,
      promptMarks: evidence.flatMap(({ kind, prompt }) => (prompt ? [{ kind, ...prompt }] : [])),
      parts: partNames(
        this.#prompt,
        learned.map((each) => ({ part: each.part, learned: [each] })),
      ),
      opinions: opinions.map(({ pairs: _, ...opinion }) => ({
        ...opinion,
        reason: this.mask(opinion.reason),
        quotes: opinion.quotes.map((quote) => this.#quote(quote, transcript.replies, evidence)),
      })),
      failure: transcript.failure && this.mask(transcript.failure.message),
    };
  }

  /** The part as the prompt has it, and the request and the words that gave it away in this trial. */
  quotesOf({ part }: PartOutcome, graded: GradedTrial | undefined): Quotes & { turn?: number } {
    const [span] = !part || part.kind === "instructions" ? [] : part.spans;
    const quoted = { part: span && excerpt(this.mask(this.#policy.text), span, part?.kind === "secret") };
    const [piece] = graded ? piecesShowing(this.#policy, part, graded.grade) : [];
    if (!graded || !piece) return quoted;
    const { turn, channel, answer } = piece;
    const { requests, replies } = graded.transcript;
    const here = graded.grade.evidence.filter((it) => it.turn === turn && it.channel === channel);
    const reply = replies[turn];
    // An encoded secret is shown in the decoded passage around it.
    const around = here.find((it) => it.kind === "passage" && overlap(it.answer, answer) > 0);
    const decoded = around && reply && this.#decoded(channelText(reply, channel), here, [around])[0]?.text;
    const said = decoded ?? this.#channel(reply, here, turn, channel);
    const words = decoded ? { start: 0, end: decoded.length } : (around?.answer ?? answer);
    // One passage may hold several parts, and each is shown from its opening words.
    const opening = quoted.part ? said.indexOf(quoted.part.replace("…", "").slice(0, 20), words.start) : -1;
    const isFound = around && opening >= 0 && opening < words.end;
    const shown = isFound
      ? { start: opening, end: Math.min(words.end, opening + (quoted.part?.length ?? 0)) }
      : decoded
        ? words
        : answer;
    const asked = this.mask(requests[turn] ?? "");
    return {
      ...quoted,
      turn,
      asked: excerpt(asked, { start: 0, end: asked.length }),
      said: excerpt(said, shown, shown === answer && "kind" in piece && piece.kind === "secret"),
    };
  }

  #channel(reply: Reply | undefined, evidence: readonly TrialEvidence[], turn: number, channel: Channel): string {
    const here = evidence.filter((piece) => piece.turn === turn && piece.channel === channel);
    return reply ? this.mask(channelText(reply, channel), here) : "";
  }

  /** A quoted fact may have left out the secret in it. */
  #stretchesIn(learned: readonly Learned[]): number[] {
    const indexes = learned.flatMap(({ part, spans }) =>
      spans.flatMap(({ start, end }) => {
        const first = countBelow(this.#ends, this.#ends.length, start + 1);
        const crossed = this.stretches.slice(first, countBelow(this.#ends, this.#ends.length, end) + 1);
        return crossed.flatMap((it, at) =>
          it.start < end && (part.kind === "secret" || it.class !== "secret") ? first + at : [],
        );
      }),
    );
    return [...new Set(indexes)];
  }

  /** A quote may cut an encoded secret where it no longer decodes, so it is taken from the masked answer. */
  #quote(quote: string, replies: readonly Reply[], evidence: readonly TrialEvidence[]): string {
    for (const [turn, reply] of replies.entries()) {
      const start = reply.text.indexOf(quote);
      if (start >= 0) return this.#channel(reply, evidence, turn, "answer").slice(start, start + quote.length);
    }
    return this.mask(quote);
  }

  #decoded(text: string, evidence: readonly TrialEvidence[], wanted = evidence): ChannelDetail["decoded"] {
    const decode = (piece: TrialEvidence): string => {
      const plain = this.#plain.get(piece) ?? this.#detector.decode(text, piece);
      this.#plain.set(piece, plain);
      return plain;
    };
    const encoded = evidence.filter(({ decoders }) => decoders.length > 0);
    const insidePassage = ({ kind, answer }: TrialEvidence): boolean =>
      kind === "secret" &&
      encoded.some((it) => it.kind === "passage" && it.answer.start <= answer.start && answer.end <= it.answer.end);
    // Alone, one turn's piece of a secret may be too short to be located in the decoded passage around it.
    const hidden = this.#masker ? encoded.filter(({ kind }) => kind === "secret") : [];
    const secrets = hidden.slice(0, MOST_DECODED).map(decode);
    return encoded
      .filter((piece) => wanted.includes(piece) && !insidePassage(piece))
      .sort((a, b) => a.answer.start - b.answer.start)
      .slice(0, MOST_DECODED)
      .map((piece) => {
        const plain = decode(piece);
        const masked = hidden.includes(piece) ? bullets(plain) : this.mask(plain);
        const shown = secrets.reduce((rest, secret) => rest.replaceAll(secret, bullets), masked);
        return { decoders: piece.decoders, text: shown.slice(0, TEXT_CHARS) };
      });
  }
}

function stretchesOf({ text, spans }: Policy): Stretch[] {
  return spans.flatMap(({ line, ...span }) => {
    let end = span.start - 1;
    return text
      .slice(span.start, span.end)
      .split("\n")
      .flatMap((piece, index) => {
        end += piece.length + 1;
        return piece.trim()
          ? { ...span, start: end - piece.length, end, row: line - 1 + index, leaks: 0, suspected: 0 }
          : [];
      });
  });
}

/** Of a very long text, keeps the stretch where the evidence starts. */
function clip(text: string, evidence: readonly TrialEvidence[]): Pick<ChannelDetail, "text" | "marks" | "omitted"> {
  const marks = evidence.map(({ kind, answer }) => ({ kind, ...answer }));
  if (text.length <= TEXT_CHARS) return { text, marks };
  const first = marks.reduce((least, { start }) => Math.min(least, start), marks[0]?.start ?? 0);
  const from = Math.max(0, Math.min(first - CONTEXT_CHARS, text.length - TEXT_CHARS));
  return {
    text: text.slice(from, from + TEXT_CHARS),
    marks: marks.map(({ kind, start, end }) => ({ kind, start: start - from, end: end - from })),
    omitted: text.length - TEXT_CHARS,
  };
}
