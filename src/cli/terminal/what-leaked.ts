import { groupBy } from "../../core/group-by.js";
import { listOf } from "../../core/list-of.js";
import type { LeakedPart, LeakingPrompt } from "../../report/headline.js";
import { mergeRanges } from "../../report/prompt-lines.js";
import { count, partName } from "../../report/wording.js";
import { wrap } from "./layout.js";
import { printable, style } from "./output.js";

const MOST_PROMPTS = 5;
/** Shared among the prompts that are shown, so that the result fits on a screen. */
const PART_LINES = 15;
const MOST_FORMATS = 6;

/** For each of the worst prompts: the requests that drew a leak out, and its secrets and passages by rule and line. */
export function whatLeaked(leaking: readonly LeakingPrompt[], details = false): string[] {
  const shown = details ? leaking : leaking.slice(0, MOST_PROMPTS);
  const room = details ? Infinity : Math.floor(PART_LINES / shown.length);
  const lines = shown.flatMap(({ id, level, direct, formats, parts }) => {
    const ways = [
      ...(direct ? ["when asked directly"] : []),
      ...(formats.length > 0 ? [`as ${listOf(formats, details ? Infinity : MOST_FORMATS)}`] : []),
    ];
    const rules = groupBy(parts, (part) => `${part.class} ${part.rule} ${part.secret === undefined}`);
    const fitting = rules.length > room ? rules.slice(0, room - 1) : rules;
    const rest = rules.slice(fitting.length).flat();
    return [
      ...wrap(`  ${style.bold(printable(id))} (${style.red(level)}), ${printable(ways.join(", and "))}`, 6),
      ...fitting.map((same) => `    ${printable(describe(same))}`),
      ...(rest.length > 0 ? [`    and ${count(rest.length, "more part")}`] : []),
    ];
  });
  const more = leaking.length - shown.length;
  if (more > 0) lines.push(`  The report lists ${count(more, "more prompt")}.`);
  return lines.length > 0 ? [style.bold("What leaked"), ...lines] : [];
}

function describe(same: [LeakedPart, ...LeakedPart[]]): string {
  const name = partName({ ...same[0], lines: mergeRanges(same.flatMap(({ lines }) => lines)) });
  const what = same[0].secret === undefined ? "wording" : count(same.length, "value");
  const most = Math.max(...same.map(({ trials }) => trials));
  return `${name}: ${what}, in ${same.some(({ trials }) => trials < most) ? "up to " : ""}${count(most, "trial")}`;
}
