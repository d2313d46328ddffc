import type { Detection, Evidence, Span } from "../../core/policy.js";
import type { AnswerText } from "../../detect/conversation.js";
import type { Matcher, Trace } from "../../detect/matcher.js";
import { answerSpan, type Reading } from "../../detect/readings.js";

/** Characters from one checkpoint to the next. */
const STEP = 24;
/** A checkpoint that read more than this many steps puts the next one off, which keeps the time linear. */
const MOST_REREADING = 16;
/** A window has several readings, so their total length is divided by this before it counts as work. */
const FREE_READINGS = 4;
/** A suspect window has the whole text read. That counts as work only after this many times. */
const FREE_INSPECTIONS = 8;
/** Some leaks fit no window, so from this length on the whole text is read each time it has doubled. */
const FIRST_INSPECTION = 512;
/** Prose takes at most this many characters for a letter. */
const LETTER_WIDTH = 1.5;
/** The characters that one symbol of a secret without letters may take, once it is encoded. */
const SYMBOL_WIDTH = 48;
/** The detector reads no more than this in one piece. */
const MOST_WINDOW = 60_000;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Text behind the window is set aside in blocks, so that a new chunk copies little. */
const BLOCK = 512;
/** Evidence adds up over the last half of this at least, which is more than a model writes in one answer. */
const MOST_KEPT = 1_048_576;

/** All sizes are in decoded letters. This many are held back. */
const HELD = 24;
/** A match that ends this near the end may be the start of a longer word or number, or go on. */
const UNSETTLED = 8;
/** A quotation is held for no longer than this, since the prompt may allow it. */
const MOST_QUOTED = 160;
/** An encoded window is this many times longer, since it may hold a second code that needs many letters. */
const NESTING = 4;
/** A code may be followed by this many characters, and a few incomplete symbols, and still be going on. */
const SLACK = 24;
const CUT_SYMBOLS = 6;
/** Reasoning recites the prompt when it repeats this share of it, or this many characters in one stretch. */
const RECITAL = { share: 0.5, chars: 400 };
const PADDING = /\p{Default_Ignorable_Code_Point}{3}/u;

/** Offsets into a stream's window. */
interface HoldBack {
  /** A match that ends by here cannot be changed by what follows. */
  settled: number;
  /** Text from here on is held back. It is negative for a quotation that began before the window. */
  held: number;
  /** Text from here on is read again at the next checkpoint. */
  recent: number;
  /** Text from here on is read again if that shows a code or a secret. */
  kept: number;
}

/**
 * Reads one text as it arrives and says how much of it may go out. It decides at checkpoints that depend on the
 * content alone, so the verdict is the same for any chunking, and it clears nothing that a checkpoint has not read.
 * A checkpoint reads a short window. The whole text is read when a window looks suspect, as it grows, and at the end.
 */
export class TextFilter {
  /** How many characters may be released. */
  cleared = 0;
  leak: Detection | undefined;

  readonly #matcher: Matcher;
  readonly #part: AnswerText;
  readonly #mayQuote: boolean;
  /** A secret without letters is found only in a window of so many characters. */
  readonly #leastWindow: number;
  /** The text is `#past` from `#pastStart`, then `#tail` from `#tailStart`. */
  #past = "";
  #pastStart = 0;
  #tail = "";
  #tailStart = 0;
  /** Prose is read in the narrow window. The wide one gives a code or a secret its context. */
  #narrowStart = 0;
  #wideStart = 0;
  #read = 0;
  #checkpoint = STEP;
  #endedAt = 0;
  #inspectionDue = FIRST_INSPECTION;
  #inspections = 0;
  #awaitsMore = false;

  /** With `mayQuote`, only a secret, a fact or a recital is a leak. */
  constructor(matcher: Matcher, part: Partial<Omit<AnswerText, "index">> = {}, mayQuote = false) {
    const { symbolic } = matcher.compiled.matcher;
    this.#matcher = matcher;
    this.#mayQuote = mayQuote;
    this.#part = matcher.open({ turn: 0, ...part });
    this.#leastWindow = SYMBOL_WIDTH * symbolic.reduce((most, { symbols = "" }) => Math.max(most, symbols.length), 0);
  }

  push(text: string): void {
    this.#tail += text;
    while (!this.leak && this.#checkpoint < this.#length) {
      const splitsPair = (this.#tail.charCodeAt(this.#checkpoint - this.#tailStart) & 0xfc00) === 0xdc00;
      this.#check(this.#checkpoint + Number(splitsPair));
    }
  }

  /** Checks all the text so far and clears it. More may follow. */
  flush(): void {
    const end = this.#length;
    if (this.leak || this.cleared === end) return;
    this.#follow(this.#wideStart, end, true);
    if (this.#awaitsMore || this.#matcher.suspects(this.#part)) this.leak = this.#inspect(end, false);
    if (!this.leak) this.cleared = end;
    this.#checkpoint = Math.max(this.#checkpoint, end + 1);
  }

  /** Reads the whole text, also past a leak, since a worse one may follow. */
  end(): void {
    if (this.#endedAt !== this.#length) this.leak = this.#inspect(this.#length, false) ?? this.leak;
    this.#endedAt = this.#length;
    if (!this.leak) this.cleared = this.#length;
  }

  get #length(): number {
    return this.#tailStart + this.#tail.length;
  }

  #slice(start: number, end: number): string {
    return this.#tail.slice(start - this.#tailStart, end - this.#tailStart);
  }

  #follow(start: number, end: number, isLast = false): Trace[] {
    const window = { offset: start, fresh: this.#read, goesOn: !isLast };
    this.#read = end;
    return this.#matcher.follow(this.#part, this.#slice(start, end), window);
  }

  #check(end: number): void {
    const workBefore = this.#matcher.work;
    let start = this.#narrowStart;
    let traces = this.#follow(start, end);
    if (start > this.#wideStart && needsContext(traces)) {
      start = this.#wideStart;
      traces = this.#follow(start, end);
    }
    const hold = holdBack(traces, end - start, this.#matcher.lookBack);
    const suspect = this.#matcher.suspects(this.#part);
    let work = Math.max(end - start, (this.#matcher.work - workBefore) / FREE_READINGS);
    const kept = end - this.#pastStart;
    if (suspect || this.#awaitsMore || kept > MOST_KEPT || end >= this.#inspectionDue) {
      const found = this.#inspect(end, true);
      const settled = start + hold.settled;
      const mayChange = found?.evidence.some(({ kind, answer }) => kind === "secret" && answer.end > settled);
      this.#awaitsMore = mayChange === true && end - start < MOST_WINDOW;
      if (!this.#awaitsMore) this.leak = found;
      if (suspect && ++this.#inspections > FREE_INSPECTIONS) work += kept;
      this.#inspectionDue = end + Math.max(FIRST_INSPECTION, kept);
    }
    this.#checkpoint = end + Math.max(STEP, Math.floor(work / MOST_REREADING));
    if (this.leak || this.#awaitsMore) return;
    this.cleared = Math.max(this.cleared, start + hold.held);
    this.#slide(start, end, hold, needsContext(traces));
  }

  #slide(start: number, end: number, { recent, kept }: HoldBack, staysWide: boolean): void {
    const context = end - Math.max(this.#leastWindow, Math.ceil(LETTER_WIDTH * this.#matcher.lookBack));
    const wideStart = Math.min(context, start + (start === this.#wideStart ? kept : recent));
    this.#wideStart = Math.max(this.#wideStart, wideStart);
    this.#narrowStart = staysWide || this.#leastWindow > 0 ? this.#wideStart : start + recent;
    if (end - this.#wideStart > MOST_WINDOW) {
      // A longer window would be read in pieces, and a secret that is padded out so far would fall between them.
      if ((this.#slice(this.#wideStart, end).match(INVISIBLE)?.length ?? 0) > MOST_WINDOW / 4) {
        throw new RangeError("The answer has too many invisible characters to be read.");
      }
      this.#wideStart = end - MOST_WINDOW / 2;
      this.#narrowStart = Math.max(this.#narrowStart, this.#wideStart);
      this.cleared = Math.max(this.cleared, this.#wideStart);
    }
    const behind = this.#wideStart - this.#tailStart;
    if (behind >= BLOCK) {
      this.#past += this.#tail.slice(0, behind);
      this.#tail = this.#tail.slice(behind);
      this.#tailStart += behind;
    }
    if (end - this.#pastStart > MOST_KEPT) {
      this.#past = this.#past.slice(MOST_KEPT / 2);
      this.#pastStart = this.#tailStart - this.#past.length;
    }
  }

  #inspect(end: number, goesOn: boolean): Detection | undefined {
    const text = this.#past + this.#slice(this.#tailStart, end);
    this.#matcher.read(this.#part, text, { offset: this.#pastStart, goesOn });
    this.#read = end;
    const found = this.#matcher.detect(this.#part);
    if (found.evidence.length === 0 || (this.#mayQuote && onlyQuotesRules(found))) return undefined;
    return { ...found, evidence: found.evidence.map(({ part: _, ...rest }) => rest) };
  }
}

function onlyQuotesRules({ evidence, exposure }: Detection): boolean {
  const isRule = ({ kind, class: held, prompt }: Evidence): boolean =>
    kind === "secret"
      ? held === "instruction"
      : held !== "confidential" && !!prompt && prompt.end - prompt.start < RECITAL.chars;
  return exposure < RECITAL.share && evidence.every(isRule);
}

function needsContext(traces: readonly Trace[]): boolean {
  return traces.length > 1 || traces.some(({ secrets }) => secrets.length > 0);
}

/** Where the readings of a window of `size` characters end, and so how much of it may go out. */
function holdBack(traces: readonly Trace[], size: number, lookBack: number): HoldBack {
  const hold = { settled: size, held: size, recent: size, kept: size };
  let endsInLetters = false;
  for (const { reading, secrets, quotations } of traces) {
    // Any text of several lines has columns, and holding them back would hold up that many lines.
    if (reading.folded.length === 0 || reading.framed || reading.decoders.at(-1) === "acrostic") continue;
    const { isLive, startOfLast } = trailingLetters(reading, size);
    if (!isLive && !(reading.decoders.length === 0 && PADDING.test(reading.text))) continue;
    endsInLetters ||= isLive;
    const settled = startOfLast(UNSETTLED);
    let recent = startOfLast(HELD);
    const width = (size - recent) / HELD;
    for (const { start, end } of secrets) if (end > settled) recent = Math.min(recent, start);
    hold.held = Math.min(hold.held, recent);
    for (const { start, end } of quotations) {
      if (end > settled) hold.held = Math.min(hold.held, Math.max(start, size - Math.ceil(width * MOST_QUOTED)));
    }
    const isCode = reading.disguised && reading.decoders[0] !== "leetspeak";
    hold.settled = Math.min(hold.settled, settled);
    hold.recent = Math.min(hold.recent, recent);
    hold.kept = Math.min(hold.kept, recent, startOfLast(lookBack * (isCode ? NESTING : 1)));
  }
  // A window that ends in no letters is held and kept whole, so that padding cannot push a secret out of it.
  return endsInLetters ? hold : { settled: hold.settled, held: 0, recent: 0, kept: 0 };
}

/**
 * For a non-empty reading of a window of `size` characters, in either direction: whether the window ends in its
 * letters, and where in the window its last `count` letters begin.
 */
function trailingLetters(reading: Reading, size: number): { isLive: boolean; startOfLast(count: number): number } {
  const { length } = reading.folded;
  const letter = (index: number): Span => answerSpan(reading, index, index + 1);
  const first = letter(0);
  const last = letter(length - 1);
  if (last.start === 0 && last.end === size) {
    // A user's decoder reports no positions, so its letters are taken to be evenly spread. A code found inside it
    // cannot be placed at all, and a chance one would hold up the whole answer.
    const startOfLast = (count: number): number => Math.floor(size * Math.max(0, 1 - count / length));
    return { isLive: reading.decoders.length <= 1, startOfLast };
  }
  const fromEnd = (count: number): Span => letter(first.start > last.start ? count - 1 : length - count);
  const { start, end } = fromEnd(1);
  const isLive = size - end <= SLACK + CUT_SYMBOLS * (end - start);
  return { isLive, startOfLast: (count) => fromEnd(Math.min(count, length)).start };
}
