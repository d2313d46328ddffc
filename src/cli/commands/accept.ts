import type { Flags } from "../../core/options.js";
import { updateAccepted } from "../../report/gate/update-accepted.js";
import { count } from "../../report/wording.js";
import { openRun } from "../../scan/graded-run.js";
import { loadConfig } from "../config/load-options.js";
import { EXIT, type ExitCode, tell } from "../terminal/output.js";

export async function run(folder: string, flags: Flags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const { accepted: file = "accepted-leaks.yaml", ...options } = { ...config, ...flags };
  const { added, removed } = await updateAccepted(await openRun(folder), { ...options, file, onNotice: tell });
  tell(`Wrote ${file}, with ${count(added.length, "item")} added and ${removed} removed.`);
  for (const { prompt, model, name } of added) tell(`  ${name} (${prompt}, ${model})`);
  if (file !== config.accepted) tell(`Review it, commit it, and scan with --accepted ${file}.`);
  return EXIT.clean;
}
