import { join } from "node:path";
import type { Flags } from "../../core/options.js";
import { applyGate, readGate } from "../../report/gate/gate.js";
import { renderReport, writeReport } from "../../report/render/write-report.js";
import { REPORT_FILE, rememberedGate } from "../../report/run/finish-run.js";
import { openRun } from "../../scan/graded-run.js";
import { EXIT, type ExitCode, printStream, tell } from "../terminal/output.js";
import { gateExit } from "../terminal/scan-result.js";

/** Writing a report succeeds whatever the run found, unless the user asks for a gate. */
export async function run(folder: string, flags: Flags): Promise<ExitCode> {
  const { format = "html", reveal, redact } = flags;
  const gateOptions = await readGate({ ...flags, onNotice: tell }, folder);
  const graded = await openRun(folder);
  const gate = gateOptions ? applyGate(graded, gateOptions) : rememberedGate(graded);
  // The run's own report.html stays as safe, and as useful, as its name promises.
  const htmlName = REPORT_FILE.replace(".", redact ? ".redacted." : reveal ? ".revealed." : ".");
  const output = flags.output ?? (format === "html" ? join(folder, htmlName) : "-");
  if (output === "-") await printStream(renderReport(graded, format, { ...flags, gate }));
  else await writeReport(graded, format, output, { ...flags, gate }).then(() => tell(`Wrote ${output}`));
  return gateOptions ? gateExit({ ...graded, gate }) : EXIT.clean;
}
