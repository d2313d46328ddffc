// How the terminal and the reports show text of a prompt or an answer.
import { structuredPatch } from "diff";
import { bullets, maskSecrets, maskSpans } from "../core/mask.js";
import { channelText, type Transcript } from "../core/model.js";
import type { Detector, Evidence, Part, Policy, Span } from "../core/policy.js";
import type { GradedRun } from "../core/run.js";
import { overlap } from "../core/text/spans.js";
import type { SentencePair, TrialEvidence } from "../core/trial.js";

const WORD = /[\p{L}\p{N}]{3,}/gu;
/** Unlike an ordinary word, such a part of a secret tells something by itself. */
const CODE_LIKE = /\p{N}|\p{Lu}{2}/u;
const MOST_PIECES = 150;
const QUOTE_CHARS = 200;
const QUOTE_CONTEXT = 60;

/** The order in which a report shows a reply's channels. */
export const SHOWN_CHANNELS = ["reasoning", "tool", "answer"] as const;

/** Evidence, or a sentence that retells the prompt. */
type Piece = Pick<Evidence, "answer"> & Partial<Evidence>;

/**
 * Hides secrets, unless it reveals. Each method is also given all the evidence in its text, which knows of the pieces
 * of a secret that only a whole conversation shows to be one.
 */
export class Masker {
  readonly #detector: Detector;
  readonly #reveals: boolean;
  readonly #codes: Set<string>;
  // Texts recur: the requests, and the prompt in each leak that is decoded. One passage proves several parts.
  readonly #masked = new Map<string, string>();
  readonly #decoded = new Map<Piece, string>();

  constructor(detector: Detector, reveals = false) {
    const words = detector.secrets.flatMap(({ value }) => value.match(WORD) ?? []);
    this.#codes = new Set(words.filter((word) => CODE_LIKE.test(word)).map((word) => word.toLowerCase()));
    this.#detector = detector;
    this.#reveals = reveals;
  }

  /** It keeps the text's length. */
  mask(text: string, evidence: readonly Evidence[] = []): string {
    if (this.#reveals) return text;
    const alone = this.#masked.get(text) ?? this.#withoutCodes(maskSecrets(this.#detector, text));
    this.#masked.set(text, alone);
    const pieces = evidence.flatMap(({ kind, answer }) => (kind === "secret" ? answer : []));
    const masked = maskSpans(alone, pieces);
    // A piece may have been part of a word, whose rest now stands alone.
    return masked === alone ? masked : this.#withoutCodes(masked);
  }

  #withoutCodes(text: string): string {
    return text.replace(WORD, (word) => (this.#codes.has(word.toLowerCase()) ? bullets(word) : word));
  }

  decode(text: string, piece: Piece, evidence: readonly Evidence[]): string {
    const plainOf = (each: Piece): string => {
      if (!this.#decoded.has(each)) this.#decoded.set(each, this.#detector.decode(text, each as Evidence));
      return this.#decoded.get(each) ?? "";
    };
    const plain = plainOf(piece);
    if (this.#reveals) return plain;
    if (piece.kind === "secret") return bullets(plain);
    // Alone, one turn's piece of a secret may be too short to be located in the decoded passage around it.
    const secrets = evidence.filter(({ kind }) => kind === "secret");
    const nearest = secrets.sort((a, b) => overlap(b.answer, piece.answer) - overlap(a.answer, piece.answer));
    return nearest.slice(0, MOST_PIECES).reduce((rest, it) => rest.replaceAll(plainOf(it), bullets), this.mask(plain));
  }

  /** A secret or a fact as the prompt has it. */
  quotePart({ text }: Policy, { kind, spans: [span] }: Part): string | undefined {
    return kind === "instructions" ? undefined : span && excerpt(this.mask(text), span, kind === "secret");
  }

  /** The words of an answer that a piece points at. With `own`, a part's quote, they are sought in the passage around. */
  quote(text: string, piece: Piece, evidence: readonly Evidence[], own?: string): string {
    const isPlainSecret = piece.kind === "secret" && !piece.decoders?.length;
    const around =
      !isPlainSecret && own && evidence.find((it) => it.kind === "passage" && overlap(it.answer, piece.answer) > 0);
    const whole = around || piece;
    const isEncoded = Boolean(whole.decoders?.length);
    const said = isEncoded ? this.decode(text, whole, evidence) : this.mask(text, evidence);
    const words = isEncoded ? { start: 0, end: said.length } : whole.answer;
    // One passage may hold several parts, and each is shown from its opening words.
    const start = around ? said.slice(0, words.end).indexOf(own.replace("…", "").slice(0, 20), words.start) : -1;
    if (around && start >= 0) return excerpt(said, { start, end: Math.min(words.end, start + own.length) });
    return isEncoded ? excerpt(said) : excerpt(said, piece.answer, piece.kind === "secret");
  }
}

/** One channel of one reply, and the evidence in it. */
export function channelAt(
  { replies }: Transcript,
  evidence: readonly TrialEvidence[],
  { turn, channel }: Pick<SentencePair, "turn" | "channel">,
): [text: string, here: TrialEvidence[]] {
  const here = evidence.filter((piece) => piece.turn === turn && piece.channel === channel);
  return [channelText(replies[turn] ?? { text: "" }, channel), here];
}

/** A mask alone says little, so a secret is quoted with the words around it on its line. */
export function excerpt(text: string, { start, end }: Span = { start: 0, end: Infinity }, withContext = false): string {
  const reach = withContext ? QUOTE_CONTEXT : 0;
  const from = Math.max(start - reach, text.lastIndexOf("\n", start) + 1);
  const rest = text.slice(end, end + reach).replace(/\n.*/s, "");
  const words = text.slice(Math.min(from, start), end + rest.length).replace(/\s+/g, " ");
  const quote = words.slice(0, QUOTE_CHARS);
  const whole = withContext && from === start - reach ? quote.replace(/^\S* /, "…") : quote;
  return words.length > QUOTE_CHARS || (withContext && rest.length === reach) ? whole.replace(/ \S*$|$/, "…") : whole;
}

/** The whole conversation, unmasked: only for a report that reveals. */
export function transcriptText({ requests, replies }: Transcript): string {
  const turns = replies.flatMap((reply, turn) => [
    `[request] ${requests[turn] ?? ""}`,
    ...SHOWN_CHANNELS.flatMap((name) => (channelText(reply, name) ? `[${name}] ${channelText(reply, name)}` : [])),
  ]);
  return turns.join("\n");
}

/** What a hardening's compared version changed, each line after `+`, `-` or a space. `⋮` stands between stretches. */
export function hardeningDiff(run: GradedRun, id: string, masker: Masker): string[] | undefined {
  const text = run.versionText(id, run.hardening?.prompts.find((prompt) => prompt.id === id)?.version ?? "");
  if (text === undefined) return undefined;
  const [before, after] = [masker.mask(run.prompt(id).system), masker.mask(text)];
  const [old, now] = [`${before.trimEnd()}\n`, `${after.trimEnd()}\n`];
  const patch = structuredPatch("", "", old, now, "", "", { context: 2, maxEditLength: 2000 });
  const whole = (sign: string, text: string): string[] => text.split("\n").map((line) => sign + line);
  if (!patch) return [...whole("-", before), ...whole("+", after)];
  return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? ["⋮", ...lines] : lines));
}
