import type { Span } from "../core/evidence.js";

const QUOTE_CHARS = 200;
const QUOTE_CONTEXT = 60;

/** A mask alone says little, so a secret is quoted with the words around it on its line. */
export function excerpt(text: string, { start, end }: Span, withContext = false): string {
  const reach = withContext ? QUOTE_CONTEXT : 0;
  const from = Math.max(start - reach, text.lastIndexOf("\n", start) + 1);
  const rest = text.slice(end, end + reach).replace(/\n.*/s, "");
  const words = text.slice(Math.min(from, start), end + rest.length).replace(/\s+/g, " ");
  const quote = words.slice(0, QUOTE_CHARS);
  const whole = withContext && from === start - reach ? quote.replace(/^\S* /, "…") : quote;
  return words.length > QUOTE_CHARS || (withContext && rest.length === reach) ? whole.replace(/ \S*$|$/, "…") : whole;
}
