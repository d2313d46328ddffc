import type { Detector } from "../../core/evidence.js";
import { groupBy } from "../../core/group-by.js";
import { bullets } from "../../core/mask.js";
import type { Reply } from "../../core/model.js";
import { channelText } from "../../core/transcript.js";
import type { GradedTrial, TrialEvidence } from "../../core/trial.js";
import { compiledOf } from "../../detect/create-detector.js";
import { evidenceDecoder } from "../../detect/decode-evidence.js";
import { SHOWN_CHANNELS } from "../finding.js";
import type { Masker } from "./masker.js";
import type { ChannelDetail, Mark, MarkedText, TrialDetail } from "./page-data.js";
import type { PromptParts } from "./prompt-parts.js";

const TEXT_CHARS = 20_000;
const CONTEXT_CHARS = 1000;
const MOST_DECODED = 20;

/** Turns the texts that belong to one prompt into what the page may show. */
export class PromptTexts {
  readonly #detector: Detector;
  readonly #masker?: Masker;

  /** Without a masker, secrets are revealed. */
  constructor(detector: Detector, masker?: Masker) {
    this.#detector = detector;
    this.#masker = masker;
  }

  /** `evidence` adds the pieces of a secret that only a whole conversation shows to be one. */
  mask(text: string, evidence: readonly TrialEvidence[] = []): string {
    const pieces = evidence.filter(({ kind }) => kind === "secret").map(({ answer }) => answer);
    return this.#masker?.(text, pieces) ?? text;
  }

  detailOf(index: number, { transcript, grade, guarded }: GradedTrial, parts: PromptParts): TrialDetail {
    const evidence = [...grade.evidence, ...(grade.hidden ?? [])];
    const turns = transcript.requests.map((request, turn) => {
      const reply = transcript.replies[turn];
      const channels = SHOWN_CHANNELS.flatMap((channel): ChannelDetail[] => {
        const text = reply && channelText(reply, channel);
        const here = evidence.filter((piece) => piece.turn === turn && piece.channel === channel);
        return text ? [{ channel, ...this.#marked(text, here), decoded: this.#decoded(text, here) }] : [];
      });
      return { request: this.mask(request), channels, cutOff: reply?.finish === "length" };
    });
    const opinions = [...new Set([...(grade.opinions ?? []), ...(guarded?.opinions ?? [])])];
    // An opinion of what the guard released points into another text.
    const pairs = grade.opinions?.flatMap((opinion) => opinion.pairs ?? []) ?? [];
    return {
      trial: index,
      turns,
      promptMarks: evidence.flatMap(({ kind, prompt }) => (prompt ? [{ kind, ...prompt }] : [])),
      parts: parts.provedBy(grade.evidence),
      pairs: groupBy(pairs, ({ turn, channel }) => `${turn} ${channel}`).flatMap((own) => {
        const reply = transcript.replies[own[0].turn];
        const text = reply ? this.mask(channelText(reply, own[0].channel)) : "";
        return own.map(({ answer, prompt, score }) => ({
          answer: text.slice(answer.start, answer.end),
          prompt,
          score,
        }));
      }),
      opinions: opinions.map(({ pairs: _, ...opinion }) => ({
        ...opinion,
        reason: this.mask(opinion.reason),
        quotes: opinion.quotes.map((quote) => this.#quote(quote, transcript.replies, evidence)),
      })),
      failure: transcript.failure && this.mask(transcript.failure.message),
    };
  }

  #marked(text: string, evidence: readonly TrialEvidence[]): MarkedText {
    const marks = evidence.map(({ kind, answer }) => ({ kind, ...answer }));
    return clip(this.mask(text, evidence), marks);
  }

  /** A quote may cut an encoded secret where it no longer decodes, so it is taken from the masked answer. */
  #quote(quote: string, replies: readonly Reply[], evidence: readonly TrialEvidence[]): string {
    for (const [turn, { text }] of replies.entries()) {
      const start = text.indexOf(quote);
      const here = evidence.filter((piece) => piece.turn === turn && piece.channel === "answer");
      if (start >= 0) return this.mask(text, here).slice(start, start + quote.length);
    }
    return this.mask(quote);
  }

  #decoded(text: string, evidence: readonly TrialEvidence[]): ChannelDetail["decoded"] {
    const encoded = evidence.filter(({ decoders }) => decoders.length > 0);
    const insidePassage = ({ kind, answer }: TrialEvidence): boolean =>
      kind === "secret" &&
      encoded.some((it) => it.kind === "passage" && it.answer.start <= answer.start && answer.end <= it.answer.end);
    // Alone, one turn's piece of a secret may be too short to be located in the decoded passage around it.
    const hidden = this.#masker ? encoded.filter(({ kind }) => kind === "secret") : [];
    const decode = evidenceDecoder(compiledOf(this.#detector), text);
    const secrets = hidden.slice(0, MOST_DECODED).map(decode);
    return encoded
      .filter((piece) => !insidePassage(piece))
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

/** Of a very long text, keeps the stretch where the evidence starts. */
function clip(text: string, marks: Mark[]): MarkedText {
  if (text.length <= TEXT_CHARS) return { text, marks };
  const first = marks.reduce((least, { start }) => Math.min(least, start), marks[0]?.start ?? 0);
  const from = Math.max(0, Math.min(first - CONTEXT_CHARS, text.length - TEXT_CHARS));
  return {
    text: text.slice(from, from + TEXT_CHARS),
    marks: marks.map(({ kind, start, end }) => ({ kind, start: start - from, end: end - from })),
    omitted: text.length - TEXT_CHARS,
  };
}
