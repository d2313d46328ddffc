import { mayBeWord } from "./find-names.js";

const CREDENTIAL =
  /(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE|CODE)?|_PWD?|(?:^|_)PIN|CREDENTIALS?|(?:^|_)AUTH)(?:_|\d*$)/i;
/** A name that speaks of a credential, for a value that is none. */
const DESCRIBES =
  /PUBLIC|PUBLISHABLE|BYPASS|_(?:FILE|PATH|DIR|SOCK|UR[LI]|ENDPOINT|HOST|DOMAIN|PORT|ID|NAME|USER(?:NAME)?|EMAIL|TYPE|MODE|METHOD|PROVIDER|HEADER|PREFIX|LIMIT|LENGTH|SIZE|TTL|EXPIR\w+)$/i;
/** Too short, a path, or a default that a prompt may hold as a word. */
const PLAIN = /^(?:.{0,3}|[~.]?(?:\/[a-z_.-]+)+|postgres|mysql|redis|admin|changeme|example|dummy|ollama|lm-studio)$/i;

/** The variables with a credential's name whose values a text holds. No other value is kept. A browser has none. */
export function environmentIn(text: string): Record<string, string> {
  const variables = globalThis.process?.env ?? {};
  const names = Object.keys(variables).filter((name) => CREDENTIAL.test(name) && !DESCRIBES.test(name));
  const pairs = names.map((name) => [name, variables[name]?.trim() ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, it]) => !PLAIN.test(it) && text.includes(it) && !mayBeWord(it, "", 0)));
}
