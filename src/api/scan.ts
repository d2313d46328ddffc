import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Summary } from "../core/summary.js";
import type { Finding } from "../report/finding.js";
import { type GateOptions, recheck } from "../report/gate/gate.js";
import { renderReport } from "../report/render/write-report.js";
import { planRun } from "../scan/run/plan-run.js";
import type { ScanOptions } from "../scan/run/scan-options.js";
import { runScan } from "../scan/run-scan.js";
import { type GatedRun, REPORT_FILE } from "./report.js";
import { withRunner } from "./with-runner.js";

/** It holds no text of any prompt or answer, so it is safe in a test's output. */
export interface ScanResult extends Summary {
  findings: Finding[];
  /** The run folder. */
  folder: string;
  /** The path of the HTML report. */
  report: string;
}

/** Asks each model for each prompt in many formats. Only `outcome === "clean"` vouches for the prompts. */
export async function scan(options: ScanOptions): Promise<ScanResult> {
  const run = await scanRun(options);
  // The JSON report, so that the library and `scan --json` cannot come to differ.
  const result = (await json(renderReport(run, "json"))) as Omit<ScanResult, "folder" | "report">;
  return { ...result, folder: run.folder, report: join(run.folder, REPORT_FILE) };
}

export async function scanRun(options: ScanOptions, gate?: GateOptions): Promise<GatedRun> {
  const plan = await planRun(options, { command: "scan" });
  const [run] = await withRunner(plan, { ...options, gate }, async (runner, probe) => {
    await runScan(runner, probe);
    if (gate) await recheck(runner, gate);
  });
  return run;
}
