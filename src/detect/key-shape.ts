import { type Folded, isDigit } from "../core/text/fold.js";
import { matchesOf } from "../core/text/view.js";

/** A credential of this many letters is too long to guess. */
export const UNGUESSABLE = 16;
/** More characters of a random key than this, in a row, give it away. */
export const MOST_IN_A_ROW = 8;
/** What all keys of a kind share: the header and claims of a JWT, or a start such as `sk-proj-` or `AKIA`. */
const PUBLIC_PREFIX = /^eyJ.*\.|^A[KS]IA|^AIzaSy|^(?:(?:[a-z]{1,12}|[A-Z]{1,12})\d{0,2}[-_.])+/;
const CHANGE_OF_KIND = /\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z])/g;
const SYLLABLES = /(?:[b-df-hj-np-tv-z]{1,3}[aeiouy]{1,2}){3,}/g;

/** How hard a secret is to guess, letter by letter. */
export interface KeyShape {
  /** Whether it is a random credential, so that a part of it is a leak. */
  isKey: boolean;
  /** For each folded letter, the bits that it tells. Those of a public prefix tell none. */
  bits: number[];
}

export function shapeOf({ source, codes, offsets }: Folded, credential: boolean): KeyShape {
  const prefix = PUBLIC_PREFIX.exec(source)?.[0].length ?? 0;
  const body = source.slice(prefix);
  const isRandom = /[^\W_]{24}/.test(body) || matchesOf(body, CHANGE_OF_KIND).length >= Math.max(5, body.length / 6);
  const isKey = credential && isRandom && body.length >= UNGUESSABLE && !/\s|:\/\//.test(body);
  const alphabet = codes.every(isDigit) ? 10 : isKey && /^[\da-f-]+$/i.test(body) ? 16 : 36;
  const spoken = isKey ? source.replace(SYLLABLES, (word) => " ".repeat(word.length)) : source;
  const stepTo = (at: number): number => (codes[at] ?? Number.NaN) - (codes[at - 1] ?? Number.NaN);
  const bits = Array.from(codes, (_, at) => {
    const offset = offsets[at] ?? 0;
    if (isKey && offset < prefix) return 0;
    // Made-up keys hold rows such as "12345" and "xxxxx", and words.
    if (stepTo(at) === stepTo(at - 1) && (stepTo(at) === 0 || stepTo(at) === 1)) return 0.5;
    return spoken[offset] === " " ? 2 : Math.log2(alphabet);
  });
  return { isKey, bits };
}

export function bitsIn({ bits }: KeyShape, start = 0, end = bits.length): number {
  return bits.slice(start, end).reduce((sum, each) => sum + each, 0);
}
