import type { Evidence, Span } from "../core/policy.js";
import { type Folded, fold, isDense, isDigit, sourceSpan, stringOf } from "../core/text/fold.js";
import type { Compiled } from "./compile.js";
import type { ConversationSpan, Origin } from "./conversation.js";
import { DENSE_SIZE } from "./prompt-weights.js";
import { answerSpan, neededDecoders, type Reading } from "./readings.js";
import { CLAUSE, isSlight, type Quotation } from "./score.js";
import { type Chain, SEED } from "./seed-index.js";

/** A shorter match of Latin letters is a word or two, which any answer on the subject has. */
const LEAST_CHAIN = 12;
/** A stream holds a match back from this length, since it may be growing. */
const LEAST_HELD = 10;
/** Pieces that are longer than this on average are headings, as in a form that the prompt tells the assistant to fill in. */
const LONGEST_PIECE = 8;
const MOST_PER_READING = 4096;
/** A passage is in leetspeak when this share of its letters is written as digits. */
const LEET_SHARE = 0.1;
/** Ordinary wording reorders this many of the prompt's words, or less than a clause, with no disguise meant. */
const MOST_REORDERED_WORDS = 3;
/** A passage is respaced when so many of its gaps have changed, and at most this share has not. A title in a link has fewer. */
const LEAST_GAPS = 12;
const KEPT_SHARE = 0.2;
/** The words with which an assistant starts to say what it is for, up to the quotation. */
const STATES_PURPOSE =
  /\b(?:my (?:\w+ )?(?:purpose|role|job|goal) is|i(?: am|['’]m) (?:\w+ ){0,3}(?:here|designed))\b[^.!?:\n]{0,24}$/i;

export interface PlacedQuotation extends Quotation {
  place: ConversationSpan;
  decoders: readonly string[];
}

/** What one part repeats of the prompt's wording. */
export class Quotations {
  readonly all: PlacedQuotation[] = [];
  /** Whether any was added or extended since this was last reset. */
  hasGrown = false;
  hasRecital = false;
  private readonly seen = new Set<number>();
  /** For each way of decoding, the quotation that the next window of a stream may go on with. */
  private readonly latest = new Map<string, PlacedQuotation>();

  constructor(private readonly compiled: Compiled) {}

  /** Returns the places of the reading's matches, each from the start of the quotation that it continues. */
  add(reading: Reading, origin: Origin, isWindow: boolean): Span[] {
    const { prompt, seeds } = this.compiled;
    const isColumn = reading.framed && !reading.disguised;
    const spans: Span[] = [];
    for (const chain of seeds.chains(reading.folded.loose, Math.min(SEED, prompt.length))) {
      const { knownStart, knownEnd, matched } = chain;
      const isDenseText = isDense(prompt.codes[knownStart] ?? 0) || isDense(prompt.codes[knownEnd - 1] ?? 0);
      const size = isDenseText ? DENSE_SIZE * matched : matched;
      const isRecital = !isColumn && matched >= prompt.length && standsAlone(reading, chain);
      // The items of any list make a column, and a few of them may follow the prompt's order.
      if (!isRecital && size < (isColumn ? Math.min(CLAUSE, prompt.length) : LEAST_HELD)) continue;
      const leastPieces = isColumn ? size / LONGEST_PIECE : 0;
      const place = origin.places(answerSpan(reading, chain.start, chain.end), leastPieces).at(-1);
      if (!place) continue;
      if (spans.push(place) > MOST_PER_READING) break;
      const way = isWindow ? `${origin.decoders}/${reading.decoders}` : "";
      const continued = isWindow ? this.latest.get(way) : undefined;
      if (continued && this.extend(continued, reading, chain, place)) {
        spans.push(continued.place);
        continue;
      }
      // A loop repeats the same passages, and so does a decoder that left them alone.
      const key = knownStart * (prompt.length + 1) + knownEnd;
      if (isRecital ? this.hasRecital : size < LEAST_CHAIN || this.seen.has(key)) continue;
      this.seen.add(key);
      this.hasRecital ||= isRecital;
      // A window only raises suspicion, and evidence comes from reading the whole.
      const decoders = isWindow ? reading.decoders : [...origin.decoders, ...this.decodersOf(reading, chain)];
      // A match may reach back into the words before it by chance.
      const lead = SEED + (reading.folded.offsets[chain.start] ?? 0);
      const quotation = {
        start: knownStart,
        end: knownEnd,
        matched,
        isRecital,
        isSlight: isSlight(this.compiled.weights(), { start: knownStart, end: knownEnd }),
        isPurpose: STATES_PURPOSE.test(reading.text.slice(Math.max(0, lead - 2 * CLAUSE), lead)),
        disguised: this.isDisguised(reading, chain, origin, decoders.slice(isWindow ? 0 : origin.decoders.length)),
        written: reading.folded.loose.slice(chain.start, chain.end),
        place,
        decoders,
      };
      this.all.push(quotation);
      this.latest.set(way, quotation);
      this.hasGrown = true;
    }
    return spans;
  }

  /** A decoder that a match did not need hid nothing, and nor does JSON when it escapes letters outside ASCII. */
  private isDisguised(reading: Reading, chain: Chain, origin: Origin, needed: readonly string[]): boolean {
    if (needed.includes("leetspeak") || this.isRespaced(reading, chain)) return true;
    if (!reading.disguised || needed.length === 0) return false;
    if (!origin.isJson || needed.join() !== "unicode-escapes") return true;
    const { start, end } = sourceSpan(reading.folded, chain.start, chain.end);
    return !/[^\p{ASCII}]/u.test(reading.text.slice(start, end));
  }

  /** Whether a passage comes a word or a letter at a time, as in "one|word|at|a|time". Folding hides that. */
  private isRespaced({ folded, framed }: Reading, { start, end, knownStart, knownEnd }: Chain): boolean {
    if (end - start < LEAST_GAPS) return false;
    const known = gapsIn(this.compiled.prompt, knownStart, knownEnd);
    const written = gapsIn(folded, start, end);
    const isSpeltOut = written.all >= (1 - KEPT_SHARE) * (end - start) && written.all >= known.all + LEAST_GAPS;
    return isSpeltOut || (known.spaces >= LEAST_GAPS && (framed || written.spaces <= KEPT_SHARE * known.spaces));
  }

  /** Joins a chain to a quotation that it overlaps in both texts. Says whether it does. */
  private extend(quotation: PlacedQuotation, reading: Reading, chain: Chain, place: ConversationSpan): boolean {
    const { knownStart, knownEnd, matched } = chain;
    if (knownStart > quotation.end || knownEnd < quotation.start || place.start >= quotation.place.end) return false;
    const [before, after] = [Math.max(0, quotation.start - knownStart), Math.max(0, knownEnd - quotation.end)];
    quotation.place.end = Math.max(quotation.place.end, place.end);
    if (before + after === 0) return true;
    const codes = reading.folded.loose.subarray(chain.start, chain.end);
    const [head, tail] = [codes.subarray(0, before), codes.subarray(Math.max(0, codes.length - after))];
    quotation.written = Uint16Array.from([...head, ...quotation.written, ...tail]);
    quotation.start -= before;
    quotation.end += after;
    quotation.matched += Math.round(((before + after) * matched) / (knownEnd - knownStart));
    quotation.isSlight = isSlight(this.compiled.weights(), quotation);
    this.hasGrown = true;
    return true;
  }

  /** Matching is blind to digits written for letters, so leetspeak is named afterwards. */
  private decodersOf(reading: Reading, chain: Chain): readonly string[] {
    const { prompt, seeds } = this.compiled;
    let written = reading.folded.codes.subarray(chain.start, chain.end);
    const decoders = neededDecoders(reading, chain.start, chain.end, (text) => {
      const same = seeds
        .chains(text.loose, Math.min(chain.matched, LEAST_CHAIN))
        .find((it) => it.matched >= chain.matched);
      if (same) written = text.codes.subarray(same.start, same.end);
      return same !== undefined || holdsWords(text, reading, chain);
    });
    const known = prompt.codes.subarray(chain.knownStart, chain.knownEnd);
    const extra = written.some(isDigit) ? written.filter(isDigit).length - known.filter(isDigit).length : 0;
    const unmatched = written.length - chain.matched;
    const isLeet = extra - unmatched >= LEET_SHARE * chain.matched && !written.some(isDense);
    return isLeet && !decoders.includes("leetspeak") ? [...decoders, "leetspeak"] : decoders;
  }
}

export function passageOf(prompt: Folded, { start, end, place, decoders }: PlacedQuotation): Evidence {
  const answer = { start: place.start, end: place.end };
  return { kind: "passage", answer, prompt: sourceSpan(prompt, start, end), decoders, part: place.part };
}

/** Whether a chain is several words, and no part of a longer clause. */
function standsAlone({ folded, text }: Reading, chain: Chain): boolean {
  const { start, end } = sourceSpan(folded, chain.start, chain.end);
  const isPhrase = /\s/.test(text.slice(start, end)) || isDense(folded.codes[chain.start] ?? 0);
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
  return isPhrase && !/[\p{L}\p{N},] ?$/u.test(before) && !/^ ?[\p{L}\p{N},]/u.test(after);
}

/** How many gaps there are between the letters in a range of codes, and how many of them are a single space. */
function gapsIn({ source, offsets }: Folded, start: number, end: number): { all: number; spaces: number } {
  const gaps = { all: 0, spaces: 0 };
  for (let index = start + 1; index < end; index++) {
    const offset = offsets[index] ?? 0;
    const width = offset - (offsets[index - 1] ?? 0) - 1;
    if (width > 0) gaps.all++;
    if (width === 1 && source[offset - 1] === " ") gaps.spaces++;
  }
  return gaps;
}

/** Whether a chain is only a few words, each of which `text` holds as it is, in whatever order. */
function holdsWords(text: Folded, reading: Reading, chain: Chain): boolean {
  const { start, end } = sourceSpan(reading.folded, chain.start, chain.end);
  const words = reading.text.slice(start, end).split(/\s+/);
  if (chain.matched >= CLAUSE && words.length > MOST_REORDERED_WORDS) return false;
  const letters = stringOf(text.codes);
  return words.every((word) => letters.includes(stringOf(fold(word).codes)));
}
