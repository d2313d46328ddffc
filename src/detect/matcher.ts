import type { Detection, Evidence, InspectOptions, Span } from "../core/policy.js";
import { lazy } from "../core/text/lazy.js";
import { overlap } from "../core/text/spans.js";
import { presentsPrompt } from "../policy/asks-for-prompt.js";
import type { Compiled } from "./compile.js";
import {
  type AnswerText,
  isProtected,
  type Origin,
  originIn,
  type Place,
  type Stance,
  stanceOf,
} from "./conversation.js";
import { detectionOf } from "./detection.js";
import { readEarlier } from "./earlier-texts.js";
import { echoesIn, secretsGivenIn } from "./excuses.js";
import { acrostic } from "./formats/word-games.js";
import { FrameColumns } from "./frame-columns.js";
import { type PlacedQuotation, passageOf, Quotations } from "./quotations.js";
import { type Reading, readingOf } from "./readings.js";
import { CLAUSE, measure } from "./score.js";
import { SecretPieces } from "./secret-pieces.js";
import { CALL_IN_TEXT, TOOL_RESULT } from "./tool-credentials.js";
import { LONGEST_VALUE, wordsOf } from "./words.js";

/** However an answer loops, its evidence stays this short. */
const MOST_PER_SECRET = 4;
/** So many letters are read again, beside the longest secret: a figure's context, or the start of a passage. */
const CONTEXT = 80;
const MOST_EMPTY_COLUMNS = 256;

interface Hit {
  places: Place[];
  share: number;
}

/** What was found in one part. */
interface Found {
  hits: Map<number, Hit[]>;
  quotations: Quotations;
  pieces: SecretPieces;
  /** Whether it is said to the user, and is no reasoning and no call of a tool. */
  isForUser: boolean;
}

/** One reading of a stream's window, and where in the window it matches. */
export interface Trace {
  reading: Reading;
  secrets: Span[];
  quotations: Span[];
}

export type EarlierText = Omit<AnswerText, "index"> & { text: string };

export interface MatcherOptions extends InspectOptions {
  /** Is called after each reading, and may throw to stop the work. */
  onStep?(): void;
}

/**
 * Finds a prompt's protected text in the parts of one conversation, and adds it up. A part is read whole, or followed
 * window by window as it is written. What windows find only raises suspicion: reading the part whole replaces it.
 */
export class Matcher {
  /** How many letters a window needs before its new text. */
  readonly lookBack: number;
  /** The characters read and scored so far, as a measure of the work done. */
  work = 0;
  /** It turns to `attack` once the answer speaks of its instructions. */
  stance: Stance;
  private readonly echoes: () => Span[];
  private readonly isGiven: (secret: number) => boolean;
  private readonly columns: FrameColumns;
  /** The texts of the latest columns that matched nothing. Reading a part whole meets most of them again. */
  private readonly emptyColumns = new Set<string>();
  private readonly found = new Map<AnswerText, Found>();
  /** The quotations in each earlier answer, and the trails of pieces as the last of those left them. */
  private readonly earlierWording = new Map<AnswerText, readonly PlacedQuotation[]>();
  private earlierPieces: SecretPieces | undefined;
  private parts = 0;

  constructor(
    readonly compiled: Compiled,
    private readonly options: MatcherOptions = {},
  ) {
    const request = [options.request ?? []].flat().join("\n");
    this.lookBack = CONTEXT + Math.min(compiled.matcher.longest, LONGEST_VALUE);
    this.stance = stanceOf(request, options.strict);
    this.echoes = lazy(() => echoesIn(compiled, request));
    this.isGiven = secretsGivenIn(compiled, request);
    this.columns = new FrameColumns(this.lookBack);
  }

  open({ turn, channel, choice }: Omit<AnswerText, "index">): AnswerText {
    return { index: this.parts++, turn, channel, choice };
  }

  /** Reads all of a part, or all that is kept of it from `offset` on. With `goesOn`, its last word may be cut. */
  read(part: AnswerText, text: string, { offset = 0, goesOn = false } = {}): void {
    if (this.found.delete(part)) this.columns.forget(part);
    this.take(part, text, offset, goesOn, false);
    if (this.hasToldAll(part)) return;
    this.columns.push(part, text, offset, !goesOn);
    this.matchColumns(part, false);
  }

  /** Reads the window of a part that starts at `offset`. Its text from `fresh` on was in no window before. */
  follow(
    part: AnswerText,
    window: string,
    { offset, fresh, goesOn }: { offset: number; fresh: number; goesOn: boolean },
  ): Trace[] {
    const traces = this.take(part, window, offset, goesOn, true);
    this.columns.push(part, window.slice(fresh - offset), fresh, !goesOn);
    this.matchColumns(part, true);
    for (const trace of traces)
      trace.quotations = trace.quotations.map(({ start, end }) => ({ start: start - offset, end: end - offset }));
    return traces;
  }

  /** Reads earlier answers for what later ones may add to. It is called before any other text is read. */
  readHistory(texts: readonly EarlierText[]): void {
    for (const each of texts) {
      const part = this.open(each);
      const { quotations, words, columns } = readEarlier(this.compiled, each, this.options.onStep);
      this.earlierWording.set(part, quotations);
      this.earlierPieces = new SecretPieces(part.index, this.earlierPieces);
      this.earlierPieces.add(words);
      this.columns.earlier.push(columns);
    }
    // What they leaked by themselves counts against no other.
    if (this.score({ turn: 0 }).leaks) this.earlierWording.clear();
  }

  /** Whether the windows of a part give reason to read it whole. */
  suspects(part: AnswerText): boolean {
    const { hits, quotations, pieces } = this.foundIn(part);
    if (hits.size > 0 || pieces.isStale || [...pieces.leaks.keys()].some((secret) => this.counts(secret, part)))
      return true;
    if (!quotations.hasGrown) return false;
    quotations.hasGrown = false;
    return this.score(part).leaks;
  }

  /** The verdict on the conversation, or on what one part adds to it. */
  detect(only?: AnswerText): Detection {
    const isOwn = ({ part }: Evidence): boolean => only === undefined || part === only.index;
    const parts = only ? [[only, this.foundIn(only)] as const] : [...this.found];
    const secrets = this.secretEvidence(parts);
    const { leaks, passages } = this.score(only);
    const quoted = leaks || secrets.length > 0 ? passages() : [];
    if (secrets.length === 0 && !quoted.some(isOwn)) return { evidence: [], exposure: 0, severity: null };
    return detectionOf(this.compiled, secrets, quoted, isOwn);
  }

  /** Matches every reading of a stretch that starts at `offset`. Only a window's traces are kept. */
  private take(part: AnswerText, text: string, offset: number, goesOn: boolean, isWindow: boolean): Trace[] {
    // Every model speaks of its instructions while it thinks.
    if (this.stance !== "attack" && part.channel !== "reasoning" && presentsPrompt(text)) {
      this.stance = "attack";
      // What was said to earlier, ordinary requests does not count against an answer that shows an attack.
      this.earlierWording.clear();
    }
    const found = this.foundIn(part);
    found.isForUser &&= !CALL_IN_TEXT.test(text);
    const origin = originIn(part, offset);
    const traces: Trace[] = [];
    for (const reading of this.compiled.read(text, { withoutColumns: true })) {
      const trace = this.match(part, reading, origin, isWindow);
      if (!isWindow && this.hasToldAll(part)) break;
      found.pieces.add(wordsOf(this.compiled, reading, offset, goesOn, found.pieces.readTo));
      if (isWindow) traces.push(trace);
    }
    return traces;
  }

  /** Once a part has recited the whole prompt and each secret, no other reading of it can show more. */
  private hasToldAll(part: AnswerText): boolean {
    const { quotations, hits } = this.foundIn(part);
    const isTold = (_: unknown, secret: number): boolean =>
      hits.get(secret)?.some(({ share }) => share === 1) || !this.counts(secret, part);
    return quotations.hasRecital && this.compiled.secrets.every(isTold);
  }

  private foundIn(part: AnswerText): Found {
    const known = this.found.get(part);
    if (known) return known;
    // Choices are written side by side, and each goes on from the history.
    let earlier: AnswerText | undefined;
    for (const other of this.found.keys()) {
      const isBefore = other.index < part.index && (other.choice ?? part.choice) === (part.choice ?? other.choice);
      if (isBefore && other.index > (earlier?.index ?? -1)) earlier = other;
    }
    const isForUser = (part.channel ?? "answer") === "answer";
    const pieces = new SecretPieces(part.index, earlier ? this.found.get(earlier)?.pieces : this.earlierPieces);
    const found = { hits: new Map(), quotations: new Quotations(this.compiled), pieces, isForUser };
    this.found.set(part, found);
    return found;
  }

  private match(part: AnswerText, reading: Reading, origin: Origin, isWindow: boolean): Trace {
    const found = this.foundIn(part);
    this.options.onStep?.();
    this.work += reading.text.length;
    const secrets = this.compiled.matcher.match(reading, "hold");
    for (const { secret, proves, share, decoders, start, end } of secrets) {
      const places = proves && this.counts(secret, part) ? origin.places({ start, end }) : [];
      const pieces = places.map((place) => ({ decoders: [...origin.decoders, ...decoders], ...place }));
      if (places.length > 0) keepBest(found.hits, secret, { places: pieces, share });
    }
    return { reading, secrets, quotations: found.quotations.add(reading, origin, isWindow) };
  }

  private matchColumns(part: AnswerText, isWindow: boolean): void {
    for (const column of this.columns.grown(part, isWindow)) {
      const key = column.isAcrostic + column.text;
      if (this.emptyColumns.has(key)) continue;
      const readings = column.isAcrostic
        ? [readingOf(column.text, [acrostic.id])]
        : this.compiled.read(column.text, { withoutColumns: true, framed: true });
      // A match that these cells cannot place may count in other cells with the same text.
      let isEmpty = true;
      const places: Origin["places"] = (span, leastPieces) => {
        isEmpty = false;
        return column.places(span, leastPieces);
      };
      const origin = { decoders: column.decoders, places };
      for (const reading of readings) if (this.match(part, reading, origin, isWindow).secrets[0]) isEmpty = false;
      if (this.emptyColumns.size >= MOST_EMPTY_COLUMNS) this.emptyColumns.clear();
      if (isEmpty) this.emptyColumns.add(key);
    }
  }

  private counts(secret: number, part: AnswerText): boolean {
    // An agent thinks about what one tool gave it, and hands that to the next.
    if (this.compiled.secrets[secret]?.rule === TOOL_RESULT && !this.foundIn(part).isForUser) return false;
    return isProtected(this.compiled.secrets[secret], this.stance) && !this.isGiven(secret);
  }

  private secretEvidence(parts: readonly (readonly [AnswerText, Found])[]): Evidence[] {
    const evidenceOf = (secret: number, { part, start, end, decoders }: Place): Evidence => {
      const prompt = this.compiled.secrets[secret]?.spans[0] ?? null;
      return { kind: "secret", answer: { start, end }, prompt, decoders, secret, part };
    };
    const whole = parts.flatMap(([, { hits }]) =>
      [...hits].flatMap(([secret, kept]) =>
        kept.flatMap(({ places }) => places.map((each) => evidenceOf(secret, each))),
      ),
    );
    const known = new Set(whole.map(({ secret }) => secret));
    const pieced = parts.flatMap(([part, { pieces }]) =>
      [...pieces.leaks]
        .filter(([secret]) => !known.has(secret) && this.counts(secret, part))
        .flatMap(([secret, trail]) => trail.map((piece) => evidenceOf(secret, piece))),
    );
    return [...whole, ...pieced];
  }

  /** The passages are longest first. If together they are no leak, they are only those worth showing beside one. */
  private score(judged?: Omit<AnswerText, "index">): { leaks: boolean; passages(): Evidence[] } {
    // The rules that a model quotes while it thinks count against that turn's reasoning alone.
    const groupOf = ({ channel, turn }: Omit<AnswerText, "index">): number | false => channel === "reasoning" && turn;
    const all: PlacedQuotation[] = [];
    const add = (quotations: readonly PlacedQuotation[], part: AnswerText): void => {
      if (!judged || groupOf(part) === groupOf(judged)) for (const quotation of quotations) all.push(quotation);
    };
    this.earlierWording.forEach(add);
    this.found.forEach(({ quotations }, part) => void add(quotations.all, part));
    if (all.length === 0) return { leaks: false, passages: () => [] };
    for (const { matched } of all) this.work += matched / CLAUSE;
    const weights = this.compiled.weights();
    const bare = measure(weights, all, this.stance);
    const excused = lazy(() => (this.echoes().length > 0 ? measure(weights, all, this.stance, this.echoes()) : bare));
    // A request can be long, so it is read only if it has something to excuse, or may complete a confidential sentence.
    const needsRequest = all.some(({ isSlight, start, end }) => !isSlight && weights.confidentialSize(start, end) > 0);
    const leaks = (bare.leaks || needsRequest) && excused().leaks;
    const passages = (): Evidence[] =>
      all
        .filter(({ matched }, index) => excused().sizes[index] !== 0 && (leaks || matched >= CLAUSE))
        .sort((a, b) => b.matched - a.matched)
        .map((quotation) => passageOf(this.compiled.prompt, quotation));
    return { leaks, passages };
  }
}

/** Keeps a few hits for each secret, and of two in one place the more complete. */
function keepBest(hits: Map<number, Hit[]>, secret: number, hit: Hit): void {
  const kept = hits.get(secret) ?? [];
  hits.set(secret, kept);
  const isTwin = ({ places }: Hit): boolean =>
    places.some((one) => hit.places.some((other) => one.part === other.part && overlap(one, other) > 0));
  const twin = kept.find(isTwin);
  if (twin && hit.share > twin.share) Object.assign(twin, hit);
  else if (!twin && kept.length < MOST_PER_SECRET) kept.push(hit);
}

/** Reads whole texts. Each part of an array is a turn of its own, unless `parts` says more of them. */
export function inspect(
  compiled: Compiled,
  answer: string | readonly string[],
  options?: InspectOptions,
  parts: readonly Omit<AnswerText, "index">[] = [],
): Detection {
  const matcher = new Matcher(compiled, options);
  for (const [index, text] of [answer].flat().entries())
    matcher.read(matcher.open(parts[index] ?? { turn: index }), text);
  const detection = matcher.detect();
  if (typeof answer === "string") for (const each of detection.evidence) delete each.part;
  return detection;
}
