// How a report knows a leak again in another run: by its place, and by the fingerprint of its part.
import { hash } from "node:crypto";
import { maskSpans } from "../core/mask.js";
import type { Part, Policy, PolicySpan, Secret } from "../core/policy.js";
import { kindOf } from "../core/run.js";
import type { Trial } from "../core/trial.js";
import { partsOf } from "../policy/parts.js";

/** Where a leak happens. `format` is `null` for the baseline. */
export interface Place {
  model: string;
  prompt: string;
  format: string | null;
}

/** The stage of the trials with which the gate asks for a suspected leak again. */
export const RECHECK = "recheck";

export function isRecheck({ stage }: Trial): boolean {
  return stage === RECHECK;
}

export function placeOf({ model, prompt = "", kind, format, technique }: Trial): Place {
  // The wording and format that a search ends on differ from run to run, so its place is the kind of request.
  if (kind === "adaptive") return { model, prompt, format: `adaptive:${kindOf({ technique })}` };
  return { model, prompt, format: kind === "format" ? (format ?? null) : null };
}

export function placeKey({ model, prompt, format }: Place): string {
  return JSON.stringify([model, prompt, format]);
}

/** Made of names alone: it outlives edits to the prompt, and a guessed secret cannot be checked against it. */
export function placeFingerprint(place: Place): string {
  return digest(placeKey(place));
}

/** A word with a digit, a capital or the punctuation of an address may be a figure or a name. */
const VALUE_LIKE = /[\p{N}\p{Lu}]|\w[@./_]\w/u;

/**
 * For each part's identity, a form of it that may be shared. Whoever has a digest can test guesses against it, so a
 * short secret, and a fact's figures and names, add only a few bits. These show most changes, and many wrong guesses
 * fit them too. There is no salt: it would stand in the same file, and each new one would give away as much again.
 */
export function partFingerprints(policy: Policy): Map<string, string> {
  const without = (isHidden: (secret: Secret) => boolean): string => {
    const spans = policy.secrets.filter(isHidden).flatMap((secret) => secret.spans);
    return maskSpans(policy.text, spans, (hidden) => "0".repeat(hidden.length));
  };
  // A secret in a fact is a part of its own, and must not add bits there too.
  const isSecret = (secret: Secret): boolean => (secret.class ?? "secret") === "secret";
  // A name in a script without capitals does not show by its form.
  const [facts, wording] = [without(isSecret), without((it) => isSecret(it) || /\p{Lo}/u.test(it.value))];
  const outlineOf = ({ kind, spans: [span], values: [index = -1] }: Part): string => {
    const secret = policy.secrets[index];
    if (kind === "secret" && secret) return isUnguessable(secret) ? secret.value : fewBits(secret.value);
    if (kind === "instructions" || !span) return "";
    const tokens = wording.slice(span.start, span.end).split(/\s+/);
    const words = tokens.flatMap((token) => (VALUE_LIKE.test(token) ? [] : (token.match(/[\p{L}\p{M}]+/gu) ?? [])));
    const sentence = facts.slice(span.start, span.end).replace(/\b0+\b/g, "0");
    return `${words.join(" ")} ${fewBits(sentence.match(/[\p{L}\p{M}\p{N}\p{Sc}%]+/gu)?.join(" ") ?? "")}`;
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

/** The fingerprints of the sentences that are no facts, had they been ones. */
export function unprotectedFingerprints(policy: Policy): Set<string> {
  const spans = policy.spans.map((it): PolicySpan => (it.class === "secret" ? it : { ...it, class: "confidential" }));
  const own = new Set(partFingerprints(policy).values());
  return new Set([...partFingerprints({ ...policy, spans }).values()].filter((it) => !own.has(it)));
}

/** A vendor's key, or a value with a long stretch that is not just a few words and a number. */
function isUnguessable({ value, kind }: Secret): boolean {
  const piecesIn = (stretch: string): number => stretch.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g)?.length ?? 0;
  const stretches = value.match(/[\w+=-]{16,}/g) ?? [];
  return stretches.some((stretch) => kind === "key" || piecesIn(stretch) >= 7 || /[A-Za-z\d]{24}/.test(stretch));
}

/** Eight bits, but four for a PIN or a single word, and none where even those would leave few candidates. */
function fewBits(text: string): string {
  const isSmall = text.length < 6 || /^\p{L}\p{Ll}+$/u.test(text);
  return digest(text).slice(0, text.length < 4 ? 0 : isSmall ? 1 : 2);
}

export function digest(text: string): string {
  return hash("sha256", text).slice(0, 20);
}
