import { maskSecrets } from "../../core/mask.js";
import type { Detector } from "../../core/policy.js";
import { mergeSpans } from "../../core/text/spans.js";

export function markSecrets(detector: Pick<Detector, "locateSecrets">, text: string): string {
  return maskSecrets(detector, text, (_, secret) => `[SECRET ${secret + 1}]`);
}

/** Joins the parts of a conversation. A piece too short to tell by itself is marked if other parts hold the rest. */
export function maskAnswer(detector: Detector, parts: readonly string[]): string {
  const pieces = parts.length > 1 ? detector.inspect(parts).evidence.filter(({ kind }) => kind === "secret") : [];
  const marked = parts.map((text, index) => {
    const own = pieces.flatMap(({ part, answer, secret = 0 }) => (part === index ? { ...answer, secret } : []));
    return markSecrets({ locateSecrets: () => mergeSpans([...detector.locateSecrets(text), ...own]) }, text);
  });
  return marked.join("\n\n");
}
