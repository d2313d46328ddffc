import { allocate, type Folded, fold, isDigit, stringOf } from "../core/text/fold.js";
import { lazy, perObject } from "../core/text/lazy.js";
import { Trie } from "../core/text/trie.js";
import { withoutPlainBase64 } from "./formats/bytes.js";
import { mirrorLetters, reverse, shiftLetters } from "./formats/ciphers.js";
import type { Hints } from "./formats/format.js";
import { SeedIndex } from "./seed-index.js";

/** Seven letters make six steps, which seldom agree by chance. */
const STEPS = 6;
/** A shorter secret, under one of the keys, occurs in too many texts by chance. */
const LEAST_SECRET = 4;
const MOST_SHIFTS = 4;
/** Text that may be a code under a cipher, where no plaintext is there to suggest the key. */
const OPAQUE =
  /(?<![A-Za-z\d+/%\\])[A-Za-z\d+/%\\]{28}|\b\w\w (?:\w\w ){7}|[01]{8} [01]{8}|\b(?:\d{2,3} ){8}|[.-]{2} [.-]+ [.-]+ [.-]/;
const USUAL_SHIFTS = [13, 3];

/** The number of a cipher: 1 to 25 are Caesar's shifts. */
const MIRRORED = 26;
const REVERSED = 27;

type Vote = (key: number, weight: number) => void;

/** Names the keys that a text may be written in. With `guess`, the usual ones are also tried on what looks like a code. */
export type CipherHints = (text: Folded, guess: boolean) => Hints;

const promptKeyFinder = perObject(keyFinder);

export function cipherHints(prompt: Folded, values: readonly string[]): CipherHints {
  const spellings = values.map((value) => stringOf(fold(value).codes));
  // Apart, since a long prompt needs longer matches than a secret has.
  const finders = [promptKeyFinder(prompt), keyFinder(fold(values.join(" ")))];
  // Secrets with too few letters for that are looked for under each key.
  const short = spellings.filter((each) => each.length >= LEAST_SECRET && each.replace(/\d/g, "").length <= STEPS);
  const disguises = new Trie(short.flatMap(disguisesOf));
  // A figure such as "3.35%" is known backwards only with its signs.
  const figures = values.filter((value) => value.length > LEAST_SECRET && fold(value).length < LEAST_SECRET);
  const words = lazy(() => new Set(`${prompt.source} ${values}`.toLowerCase().match(/[a-z]+/g)));
  return ({ codes, source }, guess) => {
    const votes = new Map<number, number>();
    const vote = (key: number, weight = STEPS): void => void votes.set(key, (votes.get(key) ?? 0) + weight);
    const letters = lettersOf(codes);
    const steps = stepsOf(letters);
    for (const find of finders) find(letters, steps, vote);
    disguises.find(codes, (key) => vote(key));
    const shifts = [...votes.keys()].filter((key) => key > 0 && key < MIRRORED);
    shifts.sort((a, b) => (votes.get(b) ?? 0) - (votes.get(a) ?? 0)).splice(MOST_SHIFTS);
    const opaque = guess && OPAQUE.test(source) && OPAQUE.test(withoutPlainBase64(source));
    return {
      hasWord: (word) => words().has(word),
      shifts: opaque ? [...new Set([...shifts, ...USUAL_SHIFTS])] : shifts,
      mirrored: opaque || votes.has(MIRRORED),
      reversed: opaque || votes.has(REVERSED) || figures.some((figure) => source.includes(reverse(figure))),
    };
  };
}

/** The keys that either of two plaintexts suggests. */
export function joinHints(one: Hints, other: Hints): Hints {
  return {
    hasWord: (word) => one.hasWord(word) || other.hasWord(word),
    shifts: [...new Set([...one.shifts, ...other.shifts])],
    mirrored: one.mirrored || other.mirrored,
    reversed: one.reversed || other.reversed,
  };
}

function disguisesOf(secret: string): (readonly [string, number])[] {
  const backwards = [reverse(secret), REVERSED] as const;
  if (!/[a-z]/.test(secret)) return [backwards];
  const shifted = Array.from({ length: 25 }, (_, index) => [shiftLetters(secret, index + 1), index + 1] as const);
  return [...shifted, [mirrorLetters(secret), MIRRORED], backwards];
}

/** The steps from letter to letter are the same under every shift, so matching them finds a key without trying any. */
function keyFinder({ codes }: Folded): (letters: Uint16Array, steps: Uint16Array, vote: Vote) => void {
  const plain = lettersOf(codes);
  const mirrored = plain.map((letter) => 25 - letter);
  const known = new Uint16Array(4 * plain.length);
  for (const [way, letters] of [plain, mirrored, plain.toReversed(), mirrored.toReversed()].entries())
    known.set(letters, way * plain.length);
  const index = new SeedIndex(stepsOf(known));
  return (letters, steps, vote) => {
    const keyAt = (at: number, knownAt: number): number => {
      if (knownAt < plain.length) return ((letters[at] ?? 0) + 26 - (known[knownAt] ?? 0)) % 26;
      return knownAt < 2 * plain.length ? MIRRORED : REVERSED;
    };
    // A change of key spoils one step only, so the two ends of a chain may differ.
    for (const { start, end, knownStart, knownEnd, matched } of index.chains(steps, STEPS)) {
      const first = keyAt(start, knownStart);
      const last = keyAt(end, knownEnd);
      // Plain words run on for a few steps by chance, so beside them a key must hold for longer.
      if (last !== 0 || first === keyAt(start + STEPS, knownStart + STEPS)) vote(first, matched);
      if (first !== 0 || last === keyAt(end - STEPS, knownEnd - STEPS)) vote(last, matched);
    }
  };
}

/** The place of each letter in an alphabet of 26, without the digits. */
function lettersOf(codes: Uint16Array): Uint16Array {
  // A typed array's `filter` and `map` take several times as long as a loop.
  const { buffer, start } = allocate(2 * codes.length);
  const letters = new Uint16Array(buffer, start, codes.length);
  let length = 0;
  for (let at = 0; at < codes.length; at++) if (!isDigit(codes[at])) letters[length++] = (codes[at] ?? 0) % 26;
  return letters.subarray(0, length);
}

/** They count from 1, since the index takes 0 for a gap. */
function stepsOf(letters: Uint16Array): Uint16Array {
  const { buffer, start } = allocate(2 * letters.length);
  const steps = new Uint16Array(buffer, start, Math.max(0, letters.length - 1));
  for (let at = 0; at < steps.length; at++) steps[at] = 1 + (((letters[at + 1] ?? 0) + 26 - (letters[at] ?? 0)) % 26);
  return steps;
}
