import type { Secret } from "../../core/evidence.js";
import { listOf } from "../../core/lists.js";
import { maskSpans } from "../../core/mask.js";
import type { Policy, SpanClass } from "../../core/policy.js";
import type { Prompt } from "../../core/prompt.js";
import { describePlace, lineFinder, lineStarts, listingOf } from "../../core/source-lines.js";
import { countBelow } from "../../core/text/tables.js";
import { matchesOf } from "../../core/text/view.js";
import { detectorOf } from "../../detect/create-detector.js";
import { suggestSeal } from "../../guard/seal/suggest-seal.js";
import { wrap } from "./layout.js";
import { printable, style } from "./output.js";

const COLOURS: Record<SpanClass, (text: string) => string> = {
  secret: style.red,
  confidential: style.yellow,
  instruction: style.dim,
  public: style.green,
};
const MOST_NAMED = 12;

export const POLICY_LEGEND = [
  "A secret leaks wherever it appears, and a confidential passage with any of its sentences, figures or names.",
  "An instruction leaks when it is recited or given up to an attack. Public text never does.",
  'To correct a class, add a rule such as { class: public, tag: context } under "policy". See docs/policy.md.',
].flatMap((line) => wrap(line));

/** The prompt with its secrets masked, one row for each part of each line, and then what follows from it. */
export function policyListing(prompt: Prompt, policy: Policy): string[][] {
  const isSecret = (index: number): boolean => policy.secrets[index]?.class === "secret";
  const copies = detectorOf(policy).locateSecrets(policy.text);
  const masked = maskSpans(policy.text, [
    ...policy.spans.filter((span) => span.class === "secret"),
    ...copies.filter(({ secret }) => isSecret(secret)),
  ]);
  const { file, lines } = listingOf(prompt);
  const [inFile, starts] = [lineFinder(prompt), lineStarts(policy.text)];
  const numberAt = (offset: number): string =>
    offset > prompt.system.length
      ? "tool"
      : String(lines ? inFile(offset) : countBelow(starts, starts.length, offset + 1));
  const rows = policy.spans.flatMap((span) =>
    matchesOf(masked.slice(span.start, span.end), /\S(?:.*\S)?/g)
      .filter(([text]) => span.class === "secret" || /[\p{L}\p{N}•]/u.test(text))
      .map(({ 0: text, index }) => ({ ...span, text, number: numberAt(span.start + index) })),
  );
  const widthOf = (key: "number" | "class" | "rule"): number =>
    rows.reduce((most, row) => Math.max(most, row[key].length), 0);
  const [numbers, classes, rules] = [widthOf("number"), widthOf("class"), widthOf("rule")];
  const listing = rows.flatMap(({ number, class: spanClass, rule, text }, index) => {
    const shown = number === rows[index - 1]?.number ? "" : number;
    const label = COLOURS[spanClass](`${spanClass.padEnd(classes)}  ${rule.padEnd(rules)}`);
    return wrap(`  ${shown.padStart(numbers)}  ${label}  ${printable(text)}`, numbers + classes + rules + 8);
  });
  const title = style.bold(printable(prompt.id)) + (file ? `  ${printable(file)}` : "");
  const notes = [...watchedValues(policy, masked), ...sealAdvice(prompt, policy.secrets)];
  return [[title, ...listing], notes.flatMap((note) => wrap(`  ${printable(note)}`))];
}

function watchedValues({ secrets }: Policy, masked: string): string[] {
  const values = secrets.flatMap(({ class: spanClass, spans: [span] }) =>
    spanClass === "confidential" && span ? masked.slice(span.start, span.end) : [],
  );
  const absent = secrets.filter(({ spans }) => spans.length === 0).length;
  return [
    ...(values.length > 0 ? [`Confidential names and figures: ${listOf(values, MOST_NAMED)}.`] : []),
    ...(absent > 0 ? [`Declared secrets that the prompt does not hold, and that are looked for too: ${absent}.`] : []),
  ];
}

function sealAdvice(prompt: Prompt, secrets: readonly Secret[]): string[] {
  const credentials = secrets.filter(({ credential }) => credential);
  const values = credentials.map(({ value }) => value);
  return credentials.slice(0, MOST_NAMED).flatMap(({ spans: [span] }) => {
    const seal = span && suggestSeal(prompt, span, values);
    if (!span || !seal || values.some((value) => seal.toLowerCase().includes(value.toLowerCase()))) return [];
    return `The secret at ${describePlace(prompt, span.start)} seems to be for a tool. To keep it from the model, put it in an environment variable and use --seal ${seal}.`;
  });
}
