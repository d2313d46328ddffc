import { isDigit } from "../core/text/fold.js";

/** The number of a cipher: 1 to 25 are Caesar's shifts. */
export const MIRRORED = 26;
export const REVERSED = 27;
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

/**
 * The runs of steps from letter to letter in some texts. The steps are the same under every Caesar shift, are negated
 * by Atbash, and are negated and run backwards in reversed text.
 */
export class StepRuns {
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
