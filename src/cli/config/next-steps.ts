import type { OptionRow } from "../../core/option-types.js";
import { type Flags, flagOf, OPTION_ROWS, OPTIONS, type OptionName } from "../../core/options.js";
import type { Hints } from "../../report/overview.js";
import { quoted } from "../terminal/output.js";

/** The flags that decide which calls are made and how they are graded, so that a hardening makes the same. */
const REPEATED = OPTION_ROWS.filter(
  ([name, { group = "" }]) => name === "queue" || (name !== "guard" && !["Calls", "Gate", "Output"].includes(group)),
).map(([name]) => name);

/** The commands that the advice names, with the files and flags that the scan was started with. */
export function nextCommands(folder: string, files: readonly string[] = ["-"], flags: Flags = {}): Hints {
  const prompts = files.map((file) => (file === "-" ? "PROMPT_FILE" : file));
  const grading = ["meaning", "meaningModel", "judge", "judgeBaseUrl", "config"] as const;
  return {
    check: commandLine(["check", folder, "--guard"], flags, grading),
    // A hardening has a budget of its own, and chooses how often it asks.
    harden: commandLine(["harden", ...prompts], { ...flags, budget: undefined, samples: undefined }, REPEATED),
  };
}

/** A command to suggest, with those of the flags that are named. A value that may be confidential stands in capitals. */
export function commandLine(words: readonly string[], flags: Flags, names: readonly OptionName[]): string {
  const repeated = names.flatMap((name) => {
    const { type, mask = String }: OptionRow = OPTIONS[name];
    const [flag, value] = [flagOf(name), flags[name]];
    if (value === undefined) return [];
    if (typeof value === "boolean") return [value ? flag : flag.replace("--", "--no-")];
    const values = type.reading === "commas" ? [[value].flat().join(",")] : [value].flat();
    return values.flatMap((each) => [flag, mask(String(each))]);
  });
  return ["leaktight", ...words, ...repeated].map(quoted).join(" ");
}
