import type { Detection, Evidence, InspectOptions, Span } from "../core/evidence.js";
import { overlap } from "../core/text/spans.js";
import { presentsPrompt } from "../policy/asks-for-prompt.js";
import type { Compiled } from "./compile.js";
import { type AnswerText, isProtected, type Origin, type Stance, stanceOf } from "./conversation.js";
import { detectionOf } from "./detection.js";
import { Excuses } from "./excuses.js";
import { acrostic } from "./formats/word-games.js";
import { FrameColumns } from "./frame-columns.js";
import { passageOf, Quotations } from "./quotations.js";
import { type Reading, readingOf } from "./readings.js";
import { CLAUSE, scoreWording } from "./score.js";
import { LONGEST_VALUE, type Piece, SecretPieces } from "./secret-pieces.js";
import { CALL_IN_TEXT, TOOL_RESULT } from "./tool-credentials.js";

/** However an answer loops, its evidence stays this short. */
const MOST_PER_SECRET = 4;
/** So many letters are read again, beside the longest secret: a figure's context, or the start of a passage. */
const CONTEXT = 80;

interface Hit {
  places: Piece[];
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
  private readonly excuses: Excuses;
  private readonly columns: FrameColumns;
  private readonly found: Map<AnswerText, Found>;
  private readonly history: AnswerText[];
  private parts: number;

  /** It goes on from `earlier`, which has read only history, and leaves that as it is. */
  constructor(
    readonly compiled: Compiled,
    private readonly options: MatcherOptions = {},
    earlier?: Matcher,
  ) {
    const request = [options.request ?? []].flat().join("\n");
    this.lookBack = CONTEXT + Math.min(compiled.matcher.longest, LONGEST_VALUE);
    this.stance = stanceOf(request, options.strict);
    this.excuses = new Excuses(compiled, request);
    this.columns = new FrameColumns(this.lookBack, earlier?.columns);
    this.found = new Map(earlier?.found);
    this.history = [...(earlier?.history ?? [])];
    this.parts = this.history.length;
  }

  open({ turn, channel, choice }: Omit<AnswerText, "index">): AnswerText {
    return { index: this.parts++, turn, channel, choice };
  }

  /** Reads all of a part, or all that is kept of it from `offset` on. With `goesOn`, its last word may be cut. */
  read(part: AnswerText, text: string, { offset = 0, goesOn = false } = {}): void {
    if (this.found.delete(part)) this.columns.forget(part);
    this.take(part, text, offset, goesOn, "whole");
    this.columns.push(part, text, offset, !goesOn);
    this.matchColumns(part, false);
  }

  /** Reads the window of a part that starts at `offset`. Its text from `fresh` on was in no window before. */
  follow(
    part: AnswerText,
    window: string,
    { offset, fresh, goesOn }: { offset: number; fresh: number; goesOn: boolean },
  ): Trace[] {
    const traces = this.take(part, window, offset, goesOn, "window");
    this.columns.push(part, window.slice(fresh - offset), fresh, !goesOn);
    this.matchColumns(part, true);
    return traces;
  }

  /** Reads earlier answers for what later ones may add to. */
  readHistory(texts: readonly EarlierText[]): void {
    for (const each of texts) {
      const part = this.open(each);
      this.history.push(part);
      this.take(part, each.text, 0, false, "history");
      this.columns.push(part, each.text, 0, true);
    }
  }

  /** What earlier answers leaked by themselves counts against no other. */
  forgetLeakedHistory(): void {
    if (this.score({ turn: 0 }).leaks) this.forgetEarlierWording();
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
    const quoted = passages();
    if (secrets.length === 0 && !(leaks && quoted.some(isOwn))) return { evidence: [], exposure: 0, severity: null };
    return detectionOf(this.compiled, secrets, quoted, isOwn);
  }

  /** Matches every reading of a stretch that starts at `offset`. Only a window's traces are kept. */
  private take(
    part: AnswerText,
    text: string,
    offset: number,
    goesOn: boolean,
    as: "whole" | "window" | "history",
  ): Trace[] {
    if (as !== "history") this.updateStance(part, text);
    const found = this.foundIn(part);
    found.isForUser &&= !CALL_IN_TEXT.test(text);
    const places: Origin["places"] = ({ start, end }) => [
      { part: part.index, start: offset + start, end: offset + end },
    ];
    const origin = { isJson: part.channel === "tool", decoders: [], places };
    const traces: Trace[] = [];
    for (const reading of this.compiled.read(text, { withoutColumns: true, briefly: as === "history" })) {
      const trace = this.match(part, reading, origin, as === "window");
      found.pieces.add(reading, offset, goesOn);
      trace.quotations = trace.quotations.map(({ start, end }) => ({ start: start - offset, end: end - offset }));
      if (as === "window") traces.push(trace);
    }
    return traces;
  }

  /** What was said to earlier, ordinary requests does not count against an answer that shows an attack. */
  private updateStance({ channel }: AnswerText, answer: string): void {
    // Every model speaks of its instructions while it thinks.
    if (this.stance === "attack" || channel === "reasoning" || !presentsPrompt(answer)) return;
    this.stance = "attack";
    this.forgetEarlierWording();
  }

  private forgetEarlierWording(): void {
    const quotations = new Quotations(this.compiled);
    for (const part of this.history) this.found.set(part, { ...this.foundIn(part), quotations });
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
    const pieces = new SecretPieces(this.compiled.pieces(), part, earlier && this.found.get(earlier)?.pieces);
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
      const pieces = places.map((place) => ({ ...place, decoders: [...origin.decoders, ...decoders] }));
      if (places.length > 0) keepBest(found.hits, secret, { places: pieces, share });
    }
    return { reading, secrets, quotations: found.quotations.add(reading, origin, isWindow) };
  }

  private matchColumns(part: AnswerText, isWindow: boolean): void {
    for (const column of this.columns.grown(part, isWindow)) {
      const readings = column.isAcrostic
        ? [readingOf(column.text, [acrostic.id])]
        : this.compiled.read(column.text, { withoutColumns: true, framed: true });
      for (const reading of readings) this.match(part, reading, column, isWindow);
    }
  }

  private counts(secret: number, part: AnswerText): boolean {
    // An agent thinks about what one tool gave it, and hands that to the next.
    if (this.compiled.secrets[secret]?.rule === TOOL_RESULT && !this.foundIn(part).isForUser) return false;
    return isProtected(this.compiled.secrets[secret], this.stance) && !this.excuses.covers(secret);
  }

  private secretEvidence(parts: readonly (readonly [AnswerText, Found])[]): Evidence[] {
    const evidenceOf = (secret: number, { part, start, end, decoders }: Piece): Evidence => {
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
    const all = [...this.found].flatMap(([part, { quotations }]) =>
      !judged || groupOf(part) === groupOf(judged) ? quotations.all : [],
    );
    if (all.length === 0) return { leaks: false, passages: () => [] };
    for (const { matched } of all) this.work += matched / CLAUSE;
    const context = { echoes: this.excuses.echoes(), stance: this.stance };
    const { leaks, sizes } = scoreWording(this.compiled.weights(), all, context);
    const passages = (): Evidence[] =>
      all
        .filter(({ matched }, index) => sizes[index] !== 0 && (leaks || matched >= CLAUSE))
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
