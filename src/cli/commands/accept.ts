import type { Flags } from "../../core/options.js";
import { updateAccepted } from "../../report/gate/update-accepted.js";
import { count } from "../../report/wording.js";
import { openRun } from "../../scan/graded-run.js";
import { loadConfig } from "../config/load-config.js";
import { EXIT, type ExitCode } from "../terminal/exit.js";
import { tell } from "../terminal/output.js";

export async function run(folder: string, flags: Flags): Promise<ExitCode> {
  const { accepted, encoding } = await loadConfig(flags);
  const file = flags.accepted ?? accepted ?? "accepted-leaks.yaml";
  const { added, removed } = await updateAccepted(await openRun(folder), { ...flags, file, encoding, onNotice: tell });
  tell(`Wrote ${file}, with ${count(added.length, "item")} added and ${removed} removed.`);
  for (const { prompt, model, name } of added) tell(`  ${name} (${prompt}, ${model})`);
  if (file !== accepted) tell(`Review it, commit it, and scan with --accepted ${file}.`);
  return EXIT.clean;
}
