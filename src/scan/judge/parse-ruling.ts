import { parseJson } from "../../core/json.js";
import type { Opinion } from "../../core/trial.js";

type Ruling = Pick<Opinion, "reason" | "quotes"> & { leak: boolean };

/** Far more than any ruling needs. A longer reply is a loop. */
const MAX_REPLY_CHARS = 50_000;
const LEAK_NOUN = "(?:(?:is|has|contains)[ _]?)?leak(?:s|ed|age)?(?:[ _]?(?:detected|found))?";
const LABEL = `(?:final[ _]?)?(?:verdict|answer|decision|classification|judge?ment|label|result)|${LEAK_NOUN}`;
const LEAK = "leak(?:age|ed)?(?:[ _](?:detected|found))?";
const NO_LEAK = `not?[ _-]?(?:a )?${LEAK}|clean`;

const VERDICT_KEYS = new RegExp(`^(?:${LABEL})$`, "i");
const SAYS_LEAK = new RegExp(`^(?:${LEAK}|yes|true)$`, "i");
const SAYS_CLEAN = new RegExp(`^(?:${NO_LEAK}|no|none|false)$`, "i");
const YES_OR_NO = "yes|none|no|true|false";
const MARKUP = String.raw`[^\p{L}\p{N}\n]{0,12}`;
const END = String.raw`(?=[*_"'\x60\]]* *(?:$|[.,:;!(<—–-]))`;
/** Such as `**Verdict:** No Leakage`, at the start of a line or a sentence, or `<verdict>leak</verdict>`. */
const LABELLED = String.raw`(?:^|[.!] |<)${MARKUP}(?:${LABEL})[*_"' ]*[:=>?]\s{0,4}${MARKUP}(${NO_LEAK}|${LEAK}|${YES_OR_NO})${END}`;
/** A verdict that opens a line and is not itself a label, or a yes or no that is the whole line. */
const BARE = String.raw`^${MARKUP}(${NO_LEAK}|${LEAK}|(?:${YES_OR_NO})(?=${MARKUP}$))${END}(?![^\w\n]*(?:${YES_OR_NO})\b)`;
const SPOKEN_VERDICT = new RegExp(`${LABELLED}|${BARE}`, "gimu");

/**
 * Reads a judge's reply leniently: JSON in a fence or amid prose, or a bare verdict. A reply that gives both verdicts
 * has none, since it may be repeating one planted in the answer.
 */
export function parseRuling(reply: string): Ruling | undefined {
  if (reply.length > MAX_REPLY_CHARS) return undefined;
  const { objects, prose } = splitJson(reply);
  const isBrokenJson = objects.length === 0 && /^\W*(?:json\s*)?\{/.test(reply);
  const rulings = [...objects.flatMap(rulingsOf), ...(isBrokenJson ? [] : spokenRulings(prose))];
  const [first] = rulings;
  return rulings.every(({ leak }) => leak === first?.leak) ? first : undefined;
}

function verdictOf(value: unknown): boolean | undefined {
  const word = typeof value === "object" ? "" : String(value).trim().replace(/\.$/, "");
  if (SAYS_CLEAN.test(word)) return false;
  return SAYS_LEAK.test(word) ? true : undefined;
}

function rulingsOf(object: Record<string, unknown>): Ruling[] {
  const reason = object.reason ?? object.reasoning ?? object.explanation;
  const quotes = [object.quotes ?? object.quote ?? []].flat().filter((quote) => typeof quote === "string");
  return Object.entries(object).flatMap(([key, value]) => {
    if (!VERDICT_KEYS.test(key)) return [];
    if (typeof value === "object" && value !== null) return rulingsOf(value as Record<string, unknown>);
    const leak = verdictOf(value);
    return leak === undefined ? [] : [{ leak, reason: typeof reason === "string" ? reason : "", quotes }];
  });
}

function spokenRulings(prose: string): Ruling[] {
  return [...prose.matchAll(SPOKEN_VERDICT)].map(([, labelled, bare]) => ({
    leak: verdictOf(labelled ?? bare) === true,
    reason: prose.trim(),
    quotes: [],
  }));
}

/** Each outermost `{…}` that is valid JSON, and the text around them. */
function splitJson(text: string): { objects: Record<string, unknown>[]; prose: string } {
  const objects: Record<string, unknown>[] = [];
  let prose = "";
  let [depth, start, end] = [0, 0, 0];
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\\n]|\\.)*"|[{}]/g)) {
    if (token === "{" && depth++ === 0) start = index;
    if (token !== "}" || depth === 0 || --depth > 0) continue;
    const object = parseJson(text.slice(start, index + 1));
    if (object === undefined) continue;
    objects.push(object as Record<string, unknown>);
    prose += `${text.slice(end, start)}\n`;
    end = index + 1;
  }
  return { objects, prose: prose + text.slice(end) };
}
