import type { GradedRun } from "../../core/run.js";
import { doubtsAbout } from "../advice.js";
import { type Cell, cellsOf, describeLeak } from "../cells.js";
import type { GateResult } from "../gate-result.js";
import { isLeakLevel } from "../level.js";
import { escapeMarkup } from "../markup.js";
import type { ReportOptions } from "../options.js";
import { placeKey } from "../place.js";
import { formatName } from "../wording.js";

type Attributes = Record<string, string | number | null | undefined>;

interface TestCase {
  attributes: Attributes;
  problem?: { tag: "failure" | "error" | "skipped"; message: string; type?: string; text?: string };
}

/** A suite for each model and prompt, and a test for each format. A leak that the gate allows is skipped. */
export async function* junitReport(run: GradedRun, { reveal, gate }: ReportOptions): AsyncIterable<string> {
  const failing = gate && new Set(gate.failing.map(placeKey));
  const suites = new Map<string, TestCase[]>();
  for (const cell of await cellsOf(run, reveal)) {
    const name = `${cell.prompt} (${cell.model})`;
    // Viewers take what comes before the last dot as a package.
    const classname = name.replaceAll(".", "_");
    const cases = suites.get(name) ?? [];
    suites.set(name, cases);
    cases.push({
      attributes: { classname, name: formatName(cell.format), file: cell.file, line: cell.lines[0]?.[0] },
      problem: problemOf(cell, failing?.has(placeKey(cell)) ?? true),
    });
  }
  const doubt = doubtCase(run, gate);
  if (doubt) suites.set("leaktight", [doubt]);

  yield '<?xml version="1.0" encoding="UTF-8"?>\n';
  yield `<testsuites${attributesOf({ name: "leaktight", ...tally([...suites.values()].flat()) })}>\n`;
  for (const [name, cases] of suites) {
    yield `  <testsuite${attributesOf({ name, ...tally(cases) })}>\n`;
    yield* cases.map(renderCase);
    yield "  </testsuite>\n";
  }
  yield "</testsuites>\n";
}

function problemOf(cell: Cell, failsGate: boolean): TestCase["problem"] {
  if (isLeakLevel(cell.level) && failsGate) {
    return { tag: "failure", type: cell.level, message: describeLeak(cell), text: cell.transcript };
  }
  if (cell.cause) return { tag: "error", type: "inconclusive", message: `No verdict: ${cell.cause}.` };
  if (isLeakLevel(cell.level)) return { tag: "skipped", message: `The gate allows this. ${describeLeak(cell)}` };
  return undefined;
}

/** Trials that were never answered have no test of their own, and must not leave the report green. */
function doubtCase(run: GradedRun, gate: GateResult | undefined): TestCase | undefined {
  // A broken rule fails the gate with no leak to show for it.
  if (gate?.outcome === "fail" && gate.failing.length === 0) {
    const problem = { tag: "failure", message: gate.reasons.join(" ") } as const;
    return { attributes: { classname: "leaktight", name: "the gate passes" }, problem };
  }
  const doubts = gate?.outcome === "unknown" ? gate.reasons : doubtsAbout(run.summary);
  if (doubts.length === 0) return undefined;
  return {
    attributes: { classname: "leaktight", name: "every planned trial has a verdict" },
    problem: { tag: "error", type: "inconclusive", message: doubts.join(" ") },
  };
}

function tally(cases: readonly TestCase[]): Attributes {
  const tagged = (tag: string): number => cases.filter(({ problem }) => problem?.tag === tag).length;
  return { tests: cases.length, failures: tagged("failure"), errors: tagged("error"), skipped: tagged("skipped") };
}

function renderCase({ attributes, problem }: TestCase): string {
  const open = `    <testcase${attributesOf(attributes)}`;
  if (!problem) return `${open}/>\n`;
  const { tag, message, type, text = message } = problem;
  return `${open}>\n      <${tag}${attributesOf({ message, type })}>${escapeMarkup(text)}</${tag}>\n    </testcase>\n`;
}

function attributesOf(attributes: Attributes): string {
  return Object.entries(attributes)
    .map(([name, value]) => (value === null || value === undefined ? "" : ` ${name}="${escapeMarkup(`${value}`)}"`))
    .join("");
}
