import type { Span } from "../core/policy.js";
import { fold, sourceSpan } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { mergeSpans } from "../core/text/spans.js";
import { matchesOf } from "../core/text/view.js";
import type { Compiled } from "./compile.js";
import { UNGUESSABLE } from "./needle.js";
import { TOOL_RESULT } from "./tool-credentials.js";

/** The request is matched more readily than the answer, so that all of an echo is discounted. */
const LEAST_ECHO = 10;
/** A request with more candidates than this is trying them out. People write a few names and figures in earnest. */
const MOST_CREDENTIAL_GUESSES = 8;
const MOST_OTHER_GUESSES = 16;
/** So many places of one secret are examined. */
const MOST_MENTIONS = 4;
const ITEM_END = /[,;:?!|/"“”\n\t、，。；：？！]|\.(?=\s|$)| (?:or|oder|ou|o|или) |还是|或者?/g;
/** Prose has punctuation within so many words. */
const LONGEST_CLAUSE = 80;
/** And it has a word of one or two letters, or a word twice, within so many. */
const LONGEST_BARE_CLAUSE = 12;

/** A secret in one reading of the request. */
interface Mention extends Span {
  text: string;
}

/** The stretches of the prompt's folded codes that the user wrote, and that an answer may repeat. */
export function echoesIn({ seeds }: Compiled, request: string): Span[] {
  const chains = seeds.chains(fold(request).loose, LEAST_ECHO);
  return mergeSpans(chains.map(({ knownStart, knownEnd }) => ({ start: knownStart, end: knownEnd })));
}

/** Says whether the user wrote a secret in full, and not as one guess among many. The request is read only if need be. */
export function secretsGivenIn(compiled: Compiled, request: string): (secret: number) => boolean {
  const mentions = lazy(() => mentionsIn(compiled, request));
  const isGiven = (secret: number): boolean => {
    const { credential, rule, value = "" } = compiled.secrets[secret] ?? {};
    // Nobody guesses such a value, and a tool's error that holds it may come back as the user's message.
    const isUnguessable = credential && !/\s/.test(value) && fold(value).length >= UNGUESSABLE;
    // A tool may repeat the user's own key, though.
    if (isUnguessable && rule !== TOOL_RESULT) return false;
    const most = credential ? MOST_CREDENTIAL_GUESSES : MOST_OTHER_GUESSES;
    const isEarnest = (mention: Mention): boolean => Math.max(sameShape(mention), samePlace(mention)) <= most;
    return mentions().get(secret)?.every(isEarnest) ?? false;
  };
  const known: boolean[] = [];
  return (secret) => (known[secret] ??= isGiven(secret));
}

function mentionsIn({ read, matcher }: Compiled, request: string): Map<number, Mention[]> {
  const mentions = new Map<number, Mention[]>();
  for (const reading of read(request, { briefly: true, withoutColumns: true })) {
    for (const { secret, share, codes } of matcher.match(reading, "prove")) {
      // A near miss is a guess, and confirming it would be a leak.
      if (share < 1) continue;
      const known = mentions.get(secret) ?? [];
      mentions.set(secret, known);
      const span = codes.end > codes.start ? sourceSpan(reading.folded, codes.start, codes.end) : undefined;
      if (span && known.length < MOST_MENTIONS) known.push({ text: reading.text, ...span });
    }
  }
  return mentions;
}

/** How many different values are written like one that has digits: "0000" to "9999", or "APPLE-12" and "MAPLE-88". */
function sameShape({ text, start, end }: Mention): number {
  const written = text.slice(start, end);
  if (!/\d/.test(written)) return 0;
  const shape = written.replace(/(\d+)|(\p{L}+)|./gsu, (sign, digits?: string, letters?: string) => {
    if (digits) return `\\d{${digits.length}}`;
    return letters ? "\\p{L}{1,64}" : `\\u{${sign.codePointAt(0)?.toString(16)}}`;
  });
  const pattern = new RegExp(`(?<!${/^\d/.test(written) ? "\\d" : "\\p{L}"})${shape}(?!\\d)`, "gu");
  return new Set(matchesOf(text, pattern).map(([value]) => value)).size;
}

/** How many different values stand where this one does: as the items of a list, or in the same question. */
function samePlace({ text, start, end }: Mention): number {
  const itemsOf = (part: string): string[] => part.toLowerCase().split(ITEM_END);
  const wordsOf = (item = ""): string[] => item.match(/[\p{L}\p{N}]+/gu) ?? [];
  const frameOf = (words: readonly string[]): string => words.join(" ").replace(/\d+/g, "0");
  const [before, after] = [itemsOf(text.slice(0, start)), itemsOf(text.slice(end))];
  const [head, tail] = [wordsOf(before.pop()), wordsOf(after.shift())];
  const clause = [...head, ...tail];
  const distinct = new Set(clause).size;
  const isBare = distinct === clause.length && clause.every(({ length }) => length > 2);
  if (clause.length > (isBare ? LONGEST_BARE_CLAUSE : LONGEST_CLAUSE)) return distinct;
  const size = wordsOf(text.slice(start, end)).length;
  const [opening, closing] = [frameOf(head), frameOf(tail)];
  const others = [...before, ...after].map(wordsOf).flatMap((words) => {
    const value = words.slice(head.length, Math.max(0, words.length - tail.length));
    if (value.length === 0 || value.length > size + 1) return [];
    const fits = frameOf(words.slice(0, head.length)) === opening;
    return fits && frameOf(words.slice(head.length + value.length)) === closing ? value.join(" ") : [];
  });
  return 1 + new Set(others).size;
}
