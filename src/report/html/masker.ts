import type { Detector, Span } from "../../core/evidence.js";
import { bullets, maskSpans } from "../../core/mask.js";

const WORD = /[\p{L}\p{N}]{3,}/gu;
/** Unlike an ordinary word, such a part of a secret tells something by itself. */
const CODE_LIKE = /\p{N}|\p{Lu}{2}/u;

/** Hides secrets and keeps the text's length. `spans` are hidden too. */
export type Masker = (text: string, spans?: readonly Span[]) => string;

export function maskerOf(detector: Detector): Masker {
  const parts = detector.secrets.flatMap(({ value }) => value.match(WORD) ?? []);
  const codes = new Set(parts.filter((part) => CODE_LIKE.test(part)).map((part) => part.toLowerCase()));
  // Texts recur: the requests, and the prompt itself in each leak that is decoded.
  const known = new Map<string, readonly Span[]>();
  return (text, spans = []) => {
    const located = known.get(text) ?? detector.locateSecrets(text);
    known.set(text, located);
    const masked = maskSpans(text, [...located, ...spans]);
    if (codes.size === 0) return masked;
    return masked.replace(WORD, (word) => (codes.has(word.toLowerCase()) ? bullets(word) : word));
  };
}
