import { type Folded, fold, stringOf } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { Trie } from "../core/text/trie.js";
import { mirrorLetters, reverse, shiftLetters } from "./formats/ciphers.js";
import type { Hints } from "./formats/format.js";
import { MIRRORED, REVERSED, StepRuns } from "./step-runs.js";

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
