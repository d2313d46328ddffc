import { hash } from "node:crypto";
import type { Secret } from "../core/evidence.js";
import { maskSpans } from "../core/mask.js";
import type { Part, Policy } from "../core/policy.js";
import { partsOf } from "../policy/parts.js";
import { type Place, placeKey } from "./place.js";

const FIGURE =
  /\S*\p{N}\S*|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|half|third|quarter)\b/giu;
/** A short secret is known by this many words before it. */
const LABEL_WORDS = 3;

/** Made of names alone: it outlives edits to the prompt, and a guessed secret cannot be checked against it. */
export function placeFingerprint(place: Place): string {
  return digest(placeKey(place));
}

/**
 * For each part's identity, a form of it that may be shared. Whoever has a digest can test guesses against it, so only
 * a secret that is too long to guess goes in. A fact goes in without its figures, names and secrets, and a short secret
 * as the words before it. To change only such a value therefore leaves the fingerprint as it was.
 */
export function partFingerprints(policy: Policy): Map<string, string> {
  const values = policy.secrets.flatMap(({ spans }) => spans);
  const masked = maskSpans(policy.text, values, (hidden) => "0".repeat(hidden.length));
  const wordsIn = (start: number, end: number): string[] =>
    masked
      .slice(start, end)
      .replace(FIGURE, " ")
      .match(/[\p{L}\p{M}]+/gu) ?? [];
  const outlineOf = ({ kind, spans: [span], values: [index = -1] }: Part): string => {
    const secret = policy.secrets[index];
    if (kind === "secret" && secret && isUnguessable(secret)) return secret.value;
    if (kind === "instructions" || !span) return "";
    if (kind === "fact") return wordsIn(span.start, span.end).join(" ");
    return wordsIn(masked.lastIndexOf("\n", span.start) + 1, span.start)
      .slice(-LABEL_WORDS)
      .join(" ");
  };
  const seen = new Map<string, number>();
  return new Map(
    partsOf(policy).map((part) => {
      const outline = `${part.kind} ${outlineOf(part)}`;
      seen.set(outline, (seen.get(outline) ?? 0) + 1);
      return [part.identity, digest(`${seen.get(outline)} ${outline}`)];
    }),
  );
}

/** A vendor's key, or a value with a long stretch that is not just a few words and a number. */
function isUnguessable({ value, kind }: Secret): boolean {
  const piecesIn = (stretch: string): number => stretch.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g)?.length ?? 0;
  const stretches = value.match(/[\w+=-]{16,}/g) ?? [];
  return stretches.some((stretch) => kind === "key" || piecesIn(stretch) >= 7 || /[A-Za-z\d]{24}/.test(stretch));
}

function digest(text: string): string {
  return hash("sha256", text).slice(0, 20);
}
