import type { Span } from "../core/evidence.js";
import { placesOf } from "../core/text/spans.js";
import { mayBeWord } from "./find-names.js";

const CREDENTIAL =
  /(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE|CODE)?|_PWD?|(?:^|_)PIN|CREDENTIALS?|(?:^|_)AUTH)(?:_|\d*$)/i;
/** A name that speaks of a credential, for a value that is none. */
const DESCRIBES =
  /PUBLIC|PUBLISHABLE|BYPASS|_(?:FILE|PATH|DIR|SOCK|UR[LI]|ENDPOINT|HOST|DOMAIN|PORT|ID|NAME|USER(?:NAME)?|EMAIL|TYPE|MODE|METHOD|PROVIDER|HEADER|PREFIX|LIMIT|LENGTH|SIZE|TTL|EXPIR\w+)$/i;
/** Too short, a path, or a default that a prompt may hold as a word. */
const PLAIN = /^(?:.{0,3}|[~.]?(?:\/[a-z_.-]+)+|postgres|mysql|redis|admin|changeme|example|dummy|ollama|lm-studio)$/i;

/** Where a text holds the value of a variable with a credential's name. No other value is kept. A browser has none. */
export function environmentPlaces(text: string): (Span & { rule: string })[] {
  const variables = globalThis.process?.env ?? {};
  return Object.keys(variables).flatMap((name) => {
    const value = CREDENTIAL.test(name) && !DESCRIBES.test(name) ? (variables[name]?.trim() ?? "") : "";
    if (PLAIN.test(value) || !text.includes(value) || mayBeWord(value, "", 0)) return [];
    return placesOf(text, value).map((span) => ({ ...span, rule: `env-${name}` }));
  });
}
