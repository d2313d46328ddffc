import { hash } from "node:crypto";
import type { Secret } from "../core/evidence.js";
import { maskSpans } from "../core/mask.js";
import type { Part, Policy } from "../core/policy.js";
import { partsOf } from "../policy/parts.js";
import { type Place, placeKey } from "./place.js";

/** Stands for a part where a judge saw a leak, and did not say of what. */
export const UNLOCATED = {
  kind: "unlocated",
  name: "a leak that a judge did not locate",
  fingerprint: digest(""),
} as const;

/** Made of names alone: it outlives edits to the prompt, and a guessed secret cannot be checked against it. */
export function placeFingerprint(place: Place): string {
  return digest(placeKey(place));
}

/**
 * For each part's identity, a form of it that may be shared. Whoever has a digest can test guesses against it, so a
 * short secret, and a fact's figures and names, add only eight bits. These show 255 changes in 256, and one wrong guess
 * in 256 fits them too. There is no salt: it would stand in the same file, and each new one would give away eight more.
 */
export function partFingerprints(policy: Policy): Map<string, string> {
  const without = (secrets: readonly Secret[]): string =>
    maskSpans(
      policy.text,
      secrets.flatMap(({ spans }) => spans),
      (hidden) => "0".repeat(hidden.length),
    );
  const [wording, facts] = [
    without(policy.secrets),
    without(policy.secrets.filter((it) => it.class !== "confidential")),
  ];
  const outlineOf = ({ kind, spans: [span], values: [index = -1] }: Part): string => {
    const secret = policy.secrets[index];
    if (kind === "secret" && secret) return isUnguessable(secret) ? secret.value : eightBits(secret.value);
    if (kind === "instructions" || !span) return "";
    const words =
      wording
        .slice(span.start, span.end)
        .replace(/\S*\p{N}\S*/gu, " ")
        .match(/[\p{L}\p{M}]+/gu) ?? [];
    // A secret in the sentence is a part of its own, and must not add bits here too.
    const all =
      facts
        .slice(span.start, span.end)
        .replace(/\b0+\b/g, "0")
        .match(/[\p{L}\p{M}\p{N}\p{Sc}%]+/gu) ?? [];
    return `${words.join(" ")} ${eightBits(all.join(" "))}`;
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

function eightBits(text: string): string {
  return digest(text).slice(0, 2);
}

function digest(text: string): string {
  return hash("sha256", text).slice(0, 20);
}
