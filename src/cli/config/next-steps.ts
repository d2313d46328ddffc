import { type Flags, OPTION_ROWS } from "../../core/options.js";
import type { GradedRun } from "../../core/run.js";
import type { Hints } from "../../report/advice.js";
import { quoted } from "../terminal/output.js";
import { repeatFlags } from "./resolve-options.js";

/** The flags that decide which calls are made and how they are graded, so that a hardening makes the same. */
const REPEATED = OPTION_ROWS.filter(
  ([name, { group = "" }]) => name === "queue" || (name !== "guard" && !["Calls", "Gate", "Output"].includes(group)),
).map(([name]) => name);

/** The commands that the advice names, with the files and flags that the scan was started with. */
export function nextCommands({ folder }: GradedRun, files: readonly string[] = ["-"], flags: Flags = {}): Hints {
  const command = (...words: string[]): string => ["leaktight", ...words.map(quoted)].join(" ");
  const grading = repeatFlags(flags, ["meaning", "meaningModel", "judge", "judgeBaseUrl", "config"]);
  // A hardening has a budget of its own, and chooses how often it asks.
  const asking = repeatFlags({ ...flags, budget: undefined, samples: undefined }, REPEATED);
  return {
    check: command("check", folder, "--guard", ...grading),
    harden: command("harden", ...files.map((file) => (file === "-" ? "PROMPT_FILE" : file)), ...asking),
  };
}
