import { isAbsolute, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Location, Log, Notification, ReportingDescriptor, Result } from "sarif";
import type { GradedRun, Origin } from "../../core/run.js";
import type { LineRange } from "../../core/source-lines.js";
import { originHere } from "../../scan/run/origin.js";
import { doubtsAbout } from "../advice.js";
import { type Cell, cellsOf, describeLeak } from "../cells.js";
import { placeFingerprint } from "../fingerprint.js";
import { LEVEL_MEANINGS, type Level } from "../level.js";
import type { ReportOptions } from "../options.js";
import { placeKey } from "../place.js";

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
export async function* sarifReport(run: GradedRun, { reveal, gate }: ReportOptions): AsyncIterable<string> {
  const doubts = doubtsAbout(run.summary);
  // GitHub takes no results from a run that is marked as failed, and closes every alert that a successful one lacks.
  const { totals, stopped, outcome } = run.summary;
  const executionSuccessful = outcome === "leak" || (totals.clean > 0 && !stopped);
  const level = executionSuccessful ? "warning" : "error";
  const notifications = doubts.map((text): Notification => ({ level, message: { text } }));
  const origin = run.manifest.origin ?? originHere();
  const results = (await cellsOf(run, reveal)).flatMap((cell): Result[] => {
    const rule = RULES.find(({ of }) => of === cell.level);
    const own = gate?.parts.filter((it) => it.formats.some((format) => placeKey({ ...it, format }) === placeKey(cell)));
    const justification = own?.every(({ status }) => status === "accepted") ? own[0]?.note : undefined;
    const suppressions = justification ? [{ kind: "external", status: "accepted", justification } as const] : undefined;
    return rule ? [{ ruleId: rule.id, level: rule.level, ...resultOf(cell, origin), suppressions }] : [];
  });
  const tool = { driver: { name: "leaktight", version: run.manifest.leaktight, rules: DESCRIPTORS } };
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
  return {
    // In a SARIF message, square brackets make a link.
    message: { text: describeLeak(cell).replace(/[\\[\]]/g, "\\$&") },
    locations: [{ ...locationOf(uri, primary), logicalLocations: [{ name: prompt }] }],
    relatedLocations: related.map((range, id) => ({ id, ...locationOf(uri, range) })),
    // GitHub's upload step adds primaryLocationLineHash itself, and warns about any other value of it.
    partialFingerprints: { "leaktight/v1": placeFingerprint(cell) },
    properties: { model, prompt, format, severity: level, trials, leaks, transcript },
  };
}

function locationOf(uri: string, [startLine, endLine]: LineRange = [1, 1]): Location {
  return { physicalLocation: { artifactLocation: { uri }, region: { startLine, endLine } } };
}

/** From the repository's root where possible, which is how a code host finds the file. */
function uriOf(file: string, { folder, root = folder }: Origin): string {
  const path = relative(root, resolve(folder, file));
  const segments = path.split(sep);
  if (isAbsolute(path) || (segments[0] === ".." && isAbsolute(file))) return pathToFileURL(file).href;
  return segments.map(encodeURIComponent).join("/");
}
