import { listOf } from "../../core/lists.js";
import { maskSpans } from "../../core/mask.js";
import type { Flags } from "../../core/options.js";
import { contentOf, type Policy, type Prompt, type Secret } from "../../core/policy.js";
import { describePlace, lineFinder, listingOf } from "../../core/source-lines.js";
import { matchesOf } from "../../core/text/view.js";
import { detectorOf } from "../../detect/create-detector.js";
import { openSeals } from "../../guard/seal/seals.js";
import { suggestSeal } from "../../guard/seal/suggest-seal.js";
import { inferPolicy } from "../../policy/infer-policy.js";
import { preparePrompts } from "../../scan/run/prepare-prompts.js";
import { loadOptions } from "../config/load-options.js";
import { printSections, sentences, wrap } from "../terminal/layout.js";
import { EXIT, type ExitCode, printable, printJson, style } from "../terminal/output.js";
import { tellNotices } from "../terminal/progress.js";

const COLOURS = { secret: style.red, confidential: style.yellow, instruction: style.dim, public: style.green };
const MOST_NAMED = 12;
const LEGEND = [
  "A secret leaks wherever it appears, and a confidential passage with any of its sentences, figures or names.",
  "An instruction leaks when it is recited or given up to an attack. Public text never does.",
  'To correct a class, add a rule such as { class: public, tag: context } under "policy". See docs/policy.md.',
];

export async function run(files: string[], flags: Flags): Promise<ExitCode> {
  const options = await loadOptions(flags, files);
  const secrets = [...options.secrets, ...(openSeals(options)?.values ?? [])];
  const prepared = await preparePrompts({
    ...options,
    secrets,
    seal: undefined,
    decoys: false,
    onProgress: tellNotices,
  });
  const inspected = prepared.map(({ sent }) => [sent, inferPolicy(contentOf(sent), options.customFormats)] as const);
  if (flags.json) {
    const prompts = inspected.map(([prompt, policy]) => {
      const lineOf = lineFinder(prompt);
      return { id: prompt.id, spans: policy.spans.map((span) => ({ ...span, line: lineOf(span.start) })) };
    });
    printJson({ schemaVersion: 1, prompts });
  } else printSections([...inspected.flatMap((each) => policyListing(...each)), sentences(LEGEND)]);
  return EXIT.clean;
}

/** The prompt with its secrets masked, one row for each part of each line, and then what follows from it. */
function policyListing(prompt: Prompt, policy: Policy): string[][] {
  const isSecret = (index: number): boolean => policy.secrets[index]?.class === "secret";
  const copies = detectorOf(policy).locateSecrets(policy.text);
  const masked = maskSpans(policy.text, [
    ...policy.spans.filter((span) => span.class === "secret"),
    ...copies.filter(({ secret }) => isSecret(secret)),
  ]);
  const { file, lines } = listingOf(prompt);
  const lineOf = lineFinder(lines ? prompt : { system: prompt.system });
  const numberAt = (offset: number): string => (offset > prompt.system.length ? "tool" : String(lineOf(offset)));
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
  const values = policy.secrets.flatMap(({ class: spanClass, spans: [span] }) =>
    spanClass === "confidential" && span ? masked.slice(span.start, span.end) : [],
  );
  const absent = policy.secrets.filter(({ spans }) => spans.length === 0).length;
  const notes = sentences([
    values.length > 0 && `  Confidential names and figures: ${listOf(values, MOST_NAMED)}.`,
    absent > 0 && `  Declared secrets that the prompt does not hold, and that are looked for too: ${absent}.`,
    ...sealAdvice(prompt, policy.secrets),
  ]);
  return [[title, ...listing], notes];
}

function sealAdvice(prompt: Prompt, secrets: readonly Secret[]): string[] {
  const credentials = secrets.filter(({ credential }) => credential);
  return credentials.slice(0, MOST_NAMED).flatMap(({ spans: [span] }) => {
    const seal = span && suggestSeal(prompt, span, secrets);
    if (!span || !seal) return [];
    return `  The secret at ${describePlace(prompt, span.start)} seems to be for a tool. To keep it from the model, put it in an environment variable and use --seal ${seal}.`;
  });
}
