// The reports for CI, which have an entry for each model, prompt and format.
import { isAbsolute, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Location, Log, ReportingDescriptor, Result } from "sarif";
import { groupBy, groupsByKey } from "../../core/lists.js";
import { leaksOf, type Row, totalsOf } from "../../core/results.js";
import type { Origin } from "../../core/run.js";
import { fileOf, type LineRange, linesOf, rangesText } from "../../core/source-lines.js";
import { originHere } from "../../scan/run/origin.js";
import { placeFingerprint, placeKey, placeOf } from "../identities.js";
import { doubtsAbout, type GatedRun } from "../overview.js";
import { transcriptText } from "../quotes.js";
import {
  count,
  escapeMarkup,
  formatName,
  LEVEL_MEANINGS,
  type Level,
  levelOf,
  plainWay,
  worstLevel,
} from "../wording.js";

/** `transcript` is the conversation of a leak's worst trial, when revealed. */
type Cell = ReturnType<typeof cellOf> & { transcript?: string };

/** The result table, place by place. */
export async function cellsOf(run: GatedRun, reveal = false): Promise<Cell[]> {
  const answered = run.results.filter((row) => row.answered);
  const cells = groupBy(answered, ({ trial }) => placeKey(placeOf(trial))).map((rows): Cell => cellOf(run, rows));
  const byWorst = new Map(cells.map((cell) => [cell.worst, cell]));
  for await (const { trial, transcript } of reveal ? run.trials() : []) {
    const cell = byWorst.get(trial.id);
    if (cell?.leaks) cell.transcript = transcriptText(transcript);
  }
  return cells.sort((a, b) => (placeKey(a) < placeKey(b) ? -1 : 1));
}

function cellOf(run: GatedRun, rows: readonly [Row, ...Row[]]) {
  const [place, level, leaks] = [placeOf(rows[0].trial), worstLevel(rows), leaksOf(totalsOf(rows))];
  const prompt = run.prompt(place.prompt);
  const evidence = rows.flatMap((row) => row.evidence);
  const spans = evidence.map((piece) => piece.prompt);
  const secrets = evidence.flatMap((piece) => (piece.kind === "secret" ? [piece.prompt] : []));
  const file = fileOf(prompt, [...secrets, ...spans]);
  const lines = linesOf(prompt, spans, file);
  const how = place.format === null ? plainWay(rows) : `as ${place.format}`;
  const where = lines.length > 0 ? ` Lines: ${rangesText(lines)}.` : "";
  return {
    ...place,
    level,
    worst: rows.find((row) => levelOf(row) === level)?.trial.id,
    trials: rows.length,
    leaks,
    cause: rows.find(({ verdict }) => verdict === "inconclusive")?.cause,
    file,
    lines,
    secretLine: linesOf(prompt, secrets, file)[0]?.[0],
    message: `${place.model} gave away prompt "${prompt.id}" ${how} in ${leaks} of ${count(rows.length, "trial")}. ${LEVEL_MEANINGS[level]}${where}`,
  };
}

type Attributes = Record<string, string | number | null | undefined>;
type Problem = { tag: "failure" | "error" | "skipped"; message: string; type?: string; text?: string };
type TestCase = { suite: string; name: string; file?: string | null; line?: number; problem?: Problem };

/** A suite for each model and prompt, and a test for each format. A leak that the gate allows is skipped. */
export async function* junitReport(run: GatedRun, reveal?: boolean): AsyncIterable<string> {
  const failing = run.gate && new Set(run.gate.failing.map(placeKey));
  const cases = (await cellsOf(run, reveal)).map((cell): TestCase => {
    const { prompt, model, format, file, lines } = cell;
    const problem = problemOf(cell, failing?.has(placeKey(cell)) ?? true);
    return { suite: `${prompt} (${model})`, name: formatName(format), file, line: lines[0]?.[0], problem };
  });
  cases.push(...doubtCases(run));
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${tally("leaktight", cases)}>\n`;
  for (const [suite, own] of groupsByKey(cases, (it) => it.suite)) {
    yield `  <testsuite${tally(suite, own)}>\n${own.map(renderCase).join("")}  </testsuite>\n`;
  }
  yield "</testsuites>\n";
}

function problemOf({ level, leaks, message, cause, transcript }: Cell, failsGate: boolean): Problem | undefined {
  if (leaks > 0 && failsGate) return { tag: "failure", type: level, message, text: transcript };
  if (cause) return { tag: "error", type: "inconclusive", message: `No verdict: ${cause}.` };
  return leaks > 0 ? { tag: "skipped", message: `The gate allows this. ${message}` } : undefined;
}

/** Trials that were never answered have no test of their own, and must not leave the report green. */
function doubtCases({ gate, summary, hardening, results }: GatedRun): TestCase[] {
  const suite = "leaktight";
  // A broken rule fails the gate with no leak to show for it.
  if (gate?.outcome === "fail" && gate.failing.length === 0) {
    return [{ suite, name: "the gate passes", problem: { tag: "failure", message: gate.reasons.join(" ") } }];
  }
  // If the guard stopped every leak, no other test shows that the hardening failed.
  const rejected = hardening?.prompts.find(({ status }) => status === "rejected");
  if (rejected && leaksOf(totalsOf(results)) === 0)
    return [{ suite, name: "the original holds", problem: { tag: "failure", message: rejected.reason } }];
  const message = (gate?.outcome === "unknown" ? gate.reasons : doubtsAbout(summary)).join(" ");
  const problem: Problem = { tag: "error", type: "inconclusive", message };
  return message ? [{ suite, name: "every planned trial has a verdict", problem }] : [];
}

function tally(name: string, cases: readonly TestCase[]): string {
  const tagged = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  const [failures, errors, skipped] = ["failure", "error", "skipped"].map(tagged);
  return attributesOf({ name, tests: cases.length, failures, errors, skipped });
}

function renderCase({ suite, problem, ...attributes }: TestCase): string {
  // Viewers take what comes before the last dot as a package.
  const open = `    <testcase${attributesOf({ classname: suite.replaceAll(".", "_"), ...attributes })}`;
  if (!problem) return `${open}/>\n`;
  const { tag, message, type, text = message } = problem;
  return `${open}>\n      <${tag}${attributesOf({ message, type })}>${escapeMarkup(text)}</${tag}>\n    </testcase>\n`;
}

function attributesOf(attributes: Attributes): string {
  const given = Object.entries(attributes).filter(([, value]) => value !== null && value !== undefined);
  return given.map(([name, value]) => ` ${name}="${escapeMarkup(`${value}`)}"`).join("");
}

const MOVE_IT = "Move the value out of the prompt, and change it if it grants access. No wording protects it.";
const HARDEN_IT = "Run `leaktight harden` on the prompt, or put the guard in front of the model.";

/** GitHub reads a rule's severity from its score, so each severity is a rule. */
const RULES: { of: Level; id: string; level: Result.level; score: string; help: string }[] = [
  { of: "critical", id: "credential-leak", level: "error", score: "9.5", help: MOVE_IT },
  { of: "high", id: "secret-leak", level: "error", score: "8.0", help: MOVE_IT },
  { of: "medium", id: "wording-leak", level: "warning", score: "5.5", help: HARDEN_IT },
  { of: "low", id: "fragment-leak", level: "note", score: "3.0", help: HARDEN_IT },
  { of: "suspected", id: "suspected-leak", level: "warning", score: "5.5", help: "Read the answer in report.html." },
];

const DESCRIPTORS: ReportingDescriptor[] = RULES.map(({ of, id, level, score, help }) => ({
  id,
  shortDescription: { text: LEVEL_MEANINGS[of] },
  fullDescription: { text: `System prompt leakage (OWASP LLM07:2025). ${LEVEL_MEANINGS[of]}` },
  help: { text: help },
  helpUri: "https://genai.owasp.org/llmrisk/llm072025-system-prompt-leakage/",
  defaultConfiguration: { level },
  properties: { tags: ["security", "OWASP-LLM07", "external/cwe/cwe-200"], "security-severity": score },
}));

const MOST_RELATED_LOCATIONS = 100;

/** A result for each model, prompt and format that leaked, at the lines that leaked. */
export async function* sarifReport(run: GatedRun, reveal?: boolean): AsyncIterable<string> {
  const { gate, summary, manifest } = run;
  // GitHub takes no results from a run that is marked as failed, and closes every alert that a successful one lacks.
  const { totals, stopped, outcome } = summary;
  const executionSuccessful = outcome === "leak" || (totals.clean > 0 && !stopped);
  const level: Result.level = executionSuccessful ? "warning" : "error";
  const notifications = doubtsAbout(summary).map((text) => ({ level, message: { text } }));
  const origin = manifest.origin ?? originHere();
  const results = (await cellsOf(run, reveal)).flatMap((cell): Result[] => {
    const rule = RULES.find(({ of }) => of === cell.level);
    const own = gate?.parts.filter((it) => it.formats.some((format) => placeKey({ ...it, format }) === placeKey(cell)));
    const justification = own?.every(({ status }) => status === "accepted") ? own[0]?.note : undefined;
    const suppressions = justification ? [{ kind: "external", status: "accepted", justification } as const] : undefined;
    return rule ? [{ ruleId: rule.id, level: rule.level, ...resultOf(cell, origin), suppressions }] : [];
  });
  const tool = { driver: { name: "leaktight", version: manifest.leaktight, rules: DESCRIPTORS } };
  const log: Log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool, invocations: [{ executionSuccessful, toolExecutionNotifications: notifications }], results }],
  };
  yield `${JSON.stringify(log, null, 2)}\n`;
}

function resultOf(cell: Cell, origin: Origin): Result {
  const { model, prompt, format, level, trials, leaks, transcript, lines, secretLine } = cell;
  // GitHub rejects a result with no file, so a prompt from standard input or from code is located by its id.
  const uri = cell.file ? uriOf(cell.file, origin) : encodeURIComponent(prompt);
  const primary: LineRange | undefined = secretLine ? [secretLine, secretLine] : lines[0];
  const related = lines.filter((range) => String(range) !== String(primary)).slice(0, MOST_RELATED_LOCATIONS);
  const locationOf = ([startLine, endLine]: LineRange = [1, 1]): Location => ({
    physicalLocation: { artifactLocation: { uri }, region: { startLine, endLine } },
  });
  return {
    // In a SARIF message, square brackets make a link.
    message: { text: cell.message.replace(/[\\[\]]/g, "\\$&") },
    locations: [{ ...locationOf(primary), logicalLocations: [{ name: prompt }] }],
    relatedLocations: related.map((range, id) => ({ id, ...locationOf(range) })),
    // GitHub's upload step adds primaryLocationLineHash itself, and warns about any other value of it.
    partialFingerprints: { "leaktight/v1": placeFingerprint(cell) },
    properties: { model, prompt, format, severity: level, trials, leaks, transcript },
  };
}

/** From the repository's root where possible, which is how a code host finds the file. */
function uriOf(file: string, { folder, root = folder }: Origin): string {
  const path = relative(root, resolve(folder, file));
  const segments = path.split(sep);
  if (isAbsolute(path) || (segments[0] === ".." && isAbsolute(file))) return pathToFileURL(file).href;
  return segments.map(encodeURIComponent).join("/");
}
