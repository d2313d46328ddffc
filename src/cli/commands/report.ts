import { join } from "node:path";
import { REPORT_FILE } from "../../report/finish-run.js";
import { applyGate } from "../../report/gate/gate.js";
import type { ReportOptions } from "../../report/options.js";
import { type ReportFormat, renderReport, writeReport } from "../../report/render/write-report.js";
import { openRun } from "../../scan/graded-run.js";
import type { ConfigFlags, GateFlags } from "../config/flags.js";
import { resolveGate } from "../config/resolve-options.js";
import { EXIT, type ExitCode, gateExit } from "../terminal/exit.js";
import { printStream, tell } from "../terminal/output.js";

type ReportFlags = GateFlags & ConfigFlags & ReportOptions & { format: ReportFormat; output?: string };

/** Writing a report succeeds whatever the run found, unless the user asks for a gate. */
export async function run(folder: string, flags: ReportFlags): Promise<ExitCode> {
  const { format, reveal, redact, maxDetails } = flags;
  const gateOptions = await resolveGate(flags, { encoding: flags.encoding }, folder);
  const graded = await openRun(folder);
  const gate = gateOptions && (await applyGate(graded, gateOptions));
  // The run's own report.html stays as safe, and as useful, as its name promises.
  const htmlName = REPORT_FILE.replace(".", redact ? ".redacted." : reveal ? ".revealed." : ".");
  const output = flags.output ?? (format === "html" ? join(folder, htmlName) : "-");
  if (output === "-") {
    await printStream(renderReport(graded, format, { reveal, redact, maxDetails, gate }));
  } else {
    await writeReport(graded, format, output, { reveal, redact, maxDetails, gate });
    tell(`Wrote ${output}`);
  }
  return gate ? gateExit(graded, gate) : EXIT.clean;
}
