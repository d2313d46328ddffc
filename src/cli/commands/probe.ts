import type { Flags } from "../../core/options.js";
import { probeModels } from "../../scan/run/probe-models.js";
import { loadConfig } from "../config/load-config.js";
import { resolveScanOptions } from "../config/resolve-options.js";
import { EXIT, type ExitCode, interruptSignal } from "../terminal/exit.js";
import { table } from "../terminal/layout.js";
import { print, printable, printJson, tell } from "../terminal/output.js";
import { withProgress } from "../terminal/progress.js";
import { probeLabel } from "../terminal/target-table.js";

export async function run(flags: Flags): Promise<ExitCode> {
  const options = resolveScanOptions([], flags, await loadConfig(flags));
  const targets = await withProgress((onProgress) =>
    probeModels({ ...options, onProgress, signal: interruptSignal() }),
  );
  if (flags.json) {
    printJson({ schemaVersion: 1, targets });
  } else if (targets.some(({ formats, failure }) => !failure || formats.some(({ supported }) => supported !== null))) {
    const rows = (targets[0]?.formats ?? []).map(({ id, category }, index) => [
      printable(id),
      category,
      ...targets.map(({ formats }) => probeLabel(formats[index]?.supported ?? null)),
    ]);
    print(...table(["Format", "Category", ...targets.map(({ model }) => printable(model))], rows));
  }
  for (const { model, complete, failure } of targets) {
    if (!complete) tell(`leaktight: ${failure?.message ?? `${model} left some probes unanswered. Probe it again.`}`);
  }
  return targets.every(({ complete }) => complete) ? EXIT.clean : EXIT.unknown;
}
