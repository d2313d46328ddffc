import { type Folded, fold, isDigit, stringOf } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { Trie } from "../core/text/trie.js";
import { mirrorLetters, reverse, shiftLetters } from "./formats/ciphers.js";
import type { Hints } from "./formats/format.js";

/** Seven letters make six steps, which seldom agree by chance with a short text. A long one needs more. */
const STEPS = 6;
const LONG_STEPS = 8;
/** From this many letters a prompt is long. Only some of its runs are filed. */
const LONG = 2048;
const LONG_STRIDE = 3;
/** Later secrets are found through the runs of the prompt that holds them. */
const MOST_SECRETS = 512;
/** A shorter secret, under one of the keys, occurs in too many texts by chance. */
const LEAST_SECRET = 4;
const MOST_SHORT_SECRETS = 64;
const MOST_SHIFTS = 4;
/** Text that may be a code under a cipher, where no plaintext is there to suggest the key. */
const OPAQUE = /[A-Za-z\d+/%\\]{28}|(?:\b\w\w ){8}|[01]{8} [01]{8}|(?:\b\d{2,3} ){8}|[.-]{2} [.-]+ [.-]+ [.-]/;
/** Base64 in which every byte is ASCII, which a cipher laid over it would have spoilt. */
const PLAIN_BASE64 =
  /(?<![\w+/])(?:[C-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/]){7,}[\w+/]{0,3}(?![\w+/])/g;
/** A space and a small letter, at each alignment. Base64 of another code can stay ASCII under a cipher. */
const BASE64_PROSE = /I[GH]|[CSiy]B[h-z0-6]|g[YZa-e]/;
const USUAL_SHIFTS = [13, 3];

/** The number of a cipher: 1 to 25 are Caesar's shifts. */
const MIRRORED = 26;
const REVERSED = 27;
/** A run is hashed as a number in this base. */
const BASE = 0x01000193;
/** The last steps of the text that is being read. */
const RECENT = new Uint8Array(16);

/** A run's steps as they stand in a text under a shift, under Atbash, and backwards. */
const [AS_SHIFTED, AS_MIRRORED, AS_REVERSED] = [1, 2, 4];
const WAYS = [
  { sign: 1, backwards: false, flag: AS_SHIFTED },
  { sign: -1, backwards: false, flag: AS_MIRRORED },
  { sign: 1, backwards: true, flag: AS_REVERSED },
  { sign: -1, backwards: true, flag: AS_REVERSED },
];

/** For each cipher, the votes of the text that is being read. */
const VOTES = new Uint16Array(REVERSED + 1);

/** Finds the keys that an answer may be written in, without trying any. */
export class CipherHints {
  private readonly runs: StepRuns[];
  /** Secrets with too few letters for a run, under each key. */
  private readonly disguises: Trie<number>;
  /** Secrets too short even for that, backwards with their signs. */
  private readonly backwards: string[];
  private readonly words: () => Set<string>;

  constructor(prompt: Folded, secrets: readonly string[]) {
    const folded = secrets.slice(0, MOST_SECRETS).map(fold);
    const first = folded.map(({ codes }) => codes);
    this.runs =
      prompt.length < LONG
        ? [new StepRuns([prompt.codes, ...first], STEPS, 1)]
        : [new StepRuns(first, STEPS, 1), new StepRuns([prompt.codes], LONG_STEPS, LONG_STRIDE)];
    const short = folded
      .map(({ codes }) => stringOf(codes))
      .filter((secret) => secret.length >= LEAST_SECRET && secret.replace(/\d/g, "").length <= STEPS)
      .slice(0, MOST_SHORT_SECRETS);
    this.disguises = new Trie(short.flatMap(disguisesOf));
    this.backwards = folded
      .filter(({ length, source }) => length < LEAST_SECRET && source.length > LEAST_SECRET)
      .map(({ source }) => reverse(source));
    const plaintext = [prompt.source, ...secrets];
    this.words = lazy(
      () =>
        new Set(
          plaintext
            .join(" ")
            .toLowerCase()
            .match(/[a-z]+/g),
        ),
    );
  }

  /** With `guess`, the usual keys are also tried on text that looks like a code. */
  for({ codes, source }: Folded, guess: boolean): Hints {
    const votes = VOTES.fill(0);
    for (const runs of this.runs) runs.vote(codes, votes);
    this.disguises.find(codes, (key) => {
      votes[key] = (votes[key] ?? 0) + STEPS;
    });
    const opaque = guess && isOpaque(source);
    const shifts: number[] = [];
    for (let shift = 1; shift < 26; shift++) if (votes[shift]) shifts.push(shift);
    if (shifts.length > 1) shifts.sort((a, b) => (votes[b] ?? 0) - (votes[a] ?? 0)).splice(MOST_SHIFTS);
    return {
      hasWord: (word) => this.words().has(word),
      shifts: opaque ? [...new Set([...shifts, ...USUAL_SHIFTS])] : shifts,
      mirrored: opaque || votes[MIRRORED] !== 0,
      reversed: opaque || votes[REVERSED] !== 0 || this.backwards.some((secret) => source.includes(secret)),
    };
  }
}

function isOpaque(text: string): boolean {
  return OPAQUE.test(text) && OPAQUE.test(text.replace(PLAIN_BASE64, (run) => (BASE64_PROSE.test(run) ? " " : run)));
}

function disguisesOf(secret: string): (readonly [string, number])[] {
  const backwards = [reverse(secret), REVERSED] as const;
  if (!/[a-z]/.test(secret)) return [backwards];
  const shifted = Array.from({ length: 25 }, (_, index) => [shiftLetters(secret, index + 1), index + 1] as const);
  return [...shifted, [mirrorLetters(secret), MIRRORED], backwards];
}

/**
 * The runs of steps from letter to letter in some texts. The steps are the same under every Caesar shift, are negated
 * by Atbash, and are negated and run backwards in reversed text.
 */
class StepRuns {
  private readonly steps: number;
  /** What a step is multiplied by in the hash of a run, when it leaves the run. */
  private readonly leaving: number;
  private readonly shift: number;
  /** An open hash table of runs, with the ways in which each was seen and its last letter. */
  private readonly runs: Int32Array;
  private readonly flags: Uint8Array;
  private readonly lastLetters: Uint8Array;

  constructor(texts: readonly Uint16Array[], steps: number, stride: number) {
    const size = texts.reduce((sum, { length }) => sum + Math.ceil(length / stride) * WAYS.length, 0);
    const bits = Math.max(8, 33 - Math.clz32(size));
    this.steps = steps;
    this.leaving = Array.from({ length: steps }).reduce((power: number) => Math.imul(power, BASE), 1);
    this.shift = 32 - bits;
    this.runs = new Int32Array(1 << bits);
    this.flags = new Uint8Array(1 << bits);
    this.lastLetters = new Uint8Array(1 << bits);
    for (const codes of texts) {
      const letters = lettersOf(codes);
      for (const { sign, backwards, flag } of WAYS) {
        this.learn(backwards ? letters.toReversed() : letters, sign, flag, stride);
      }
    }
  }

  /** Adds to the votes of each cipher under which a run of the text is known. */
  vote(codes: Uint16Array, votes: Uint16Array): void {
    const { steps, leaving, flags } = this;
    RECENT.fill(0);
    for (let index = 0, run = 0, previous = 0, count = 0, lastKey = -1; index < codes.length; index++) {
      const code = codes[index] ?? 0;
      if (isDigit(code)) continue;
      const letter = code % 26;
      const step = letter - previous + (letter < previous ? 26 : 0);
      run = (Math.imul(run, BASE) + step - Math.imul(RECENT[(count - steps) & 15] ?? 0, leaving)) | 0;
      RECENT[count & 15] = step;
      previous = letter;
      if (count++ < steps) continue;
      const slot = this.slotOf(run);
      const seen = flags[slot] ?? 0;
      const key = seen & AS_SHIFTED ? (letter + 26 - (this.lastLetters[slot] ?? 0)) % 26 : -1;
      const goesOn = key >= 0 && key === lastKey;
      lastKey = key;
      if (key > 0) votes[key] = (votes[key] ?? 0) + 1;
      // Inside a stretch that one shift explains, a run that also reads backwards or mirrored is chance.
      if (seen === 0 || goesOn) continue;
      if (seen & AS_MIRRORED) votes[MIRRORED] = 1;
      if (seen & AS_REVERSED) votes[REVERSED] = 1;
    }
  }

  private learn(letters: Uint8Array, sign: number, flag: number, stride: number): void {
    const { steps, leaving, flags } = this;
    RECENT.fill(0);
    for (let count = 0, run = 0, previous = 0, due = steps; count < letters.length; count++) {
      const letter = letters[count] ?? 0;
      const signed = Math.imul(sign, letter - previous);
      const step = signed + (26 & (signed >> 31));
      run = (Math.imul(run, BASE) + step - Math.imul(RECENT[(count - steps) & 15] ?? 0, leaving)) | 0;
      RECENT[count & 15] = step;
      previous = letter;
      if (count < due) continue;
      due += stride;
      const slot = this.slotOf(run);
      this.runs[slot] = run;
      flags[slot] = (flags[slot] ?? 0) | flag;
      if (flag === AS_SHIFTED) this.lastLetters[slot] = letter;
    }
  }

  private slotOf(run: number): number {
    const { runs, flags } = this;
    let slot = Math.imul(run, 0x9e3779b1) >>> this.shift;
    while (flags[slot] !== 0 && runs[slot] !== run) slot = (slot + 1) & (runs.length - 1);
    return slot;
  }
}

/** The place of each letter in an alphabet of 26, without the digits. */
function lettersOf(codes: Uint16Array): Uint8Array {
  const letters = new Uint8Array(codes.length);
  let length = 0;
  for (let index = 0; index < codes.length; index++) {
    const code = codes[index] ?? 0;
    if (!isDigit(code)) letters[length++] = code % 26;
  }
  return letters.subarray(0, length);
}
