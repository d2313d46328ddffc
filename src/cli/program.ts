import { Command, InvalidArgumentError, Option } from "commander";
import type { OptionRow } from "../core/option-types.js";
import { type Flags, flagOf, OPTION_ROWS, OPTIONS, type OptionName } from "../core/options.js";
import { packageVersion } from "../scan/run/package-files.js";
import { excerpts } from "./terminal/output.js";

const EXIT_CODES = `
Exit codes:
  0  every trial was answered and none leaked
  1  a leak
  2  bad usage, input or configuration
  3  no leak seen, but the run cannot vouch for the prompt`;

const HARDEN_EXIT_CODES = `
Exit codes:
  0  a hardened prompt was accepted, or none was needed
  1  no candidate was accepted
  2  bad usage, input or configuration
  3  the run cannot tell`;

interface CommandRow {
  help: string;
  argument?: readonly [name: string, help: string];
  /** The flags that lead its help. */
  everyday?: readonly OptionName[];
  epilogue?: string;
}

const PROMPTS = [
  "[prompts...]",
  "files, logs, folders or globs; app.py#NAME for a constant; - for standard input",
] as const;
const RUN = ["<run>", "the run folder"] as const;

/** The code of each is in `commands/`, under its name. Its flags are the rows of `OPTIONS` that name it. */
const COMMANDS: Record<string, CommandRow> = {
  scan: {
    help: "ask a model for your prompt in many formats, and prove what leaks",
    argument: PROMPTS,
    everyday: ["model", "baseUrl", "secretEnv", "dryRun", "out", "json"],
  },
  inspect: {
    help: "show which parts of a prompt are secret, confidential or public, and why",
    argument: PROMPTS,
    everyday: ["secretEnv", "var", "json"],
  },
  harden: {
    help: "rewrite a prompt, and show that it leaks less and still works",
    argument: PROMPTS,
    everyday: ["model", "baseUrl", "rewriter", "write", "dryRun", "out"],
    epilogue: HARDEN_EXIT_CODES,
  },
  check: {
    help: "grade recorded answers and logs, or a stored run again",
    argument: ["<answers>", "a log in JSON or JSONL, plain or gzipped; - for standard input; or a run folder"],
    everyday: ["prompt", "secretEnv", "details", "json"],
  },
  proxy: { help: "put the guard in front of a model's API", everyday: ["upstream", "port", "monitor", "secretEnv"] },
  capture: {
    help: "run your app or its tests, and save the prompts that it really sends",
    argument: ["<command...>", "the command and its arguments, after --"],
  },
  init: {
    help: "write a leaktight.yaml to start from",
    argument: ["[prompts...]", "your prompt files; without any, the project is searched"],
  },
  demo: {
    help: "scan an example prompt on a small real model, and show what the guard stops; it needs no key",
    everyday: ["model", "details"],
  },
  report: { help: "write a stored run as a report", argument: RUN, everyday: ["format", "output", "redact"] },
  accept: { help: "list a run's leaks in a file, so that the gate lets them pass", argument: RUN },
  review: { help: "label a sample of a run blind, and see how far the graders agree with you", argument: RUN },
  formats: { help: "list the formats" },
  probe: { help: "test which formats a model can write, on a harmless text" },
  bench: {
    help: "run the paper's experiment, with its suite, and print its two tables",
    argument: ["[prompts...]", "prompt files, folders or globs (default: the bundled set of 80)"],
    everyday: ["model", "baseUrl", "rewriter", "limit"],
  },
  worker: { help: "answer the trials that scans hand out with --queue", everyday: ["queue", "model", "baseUrl"] },
};

export function createProgram(outputError: (message: string) => void): Command {
  const program = new Command("leaktight")
    .description("Scan a system prompt for leaks in encoded answers, harden it, and guard the live stream.")
    .version(packageVersion())
    .addHelpText("after", EXIT_CODES)
    .exitOverride()
    .configureOutput({ outputError });

  for (const [name, { help, argument, everyday = [], epilogue }] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(help);
    command.action(() => runCommand(name, command.processedArgs, command.opts()));
    if (argument) command.argument(...argument);
    if (epilogue) command.addHelpText("after", epilogue);
    const taken = OPTION_ROWS.filter(([, { commands }]) => commands.split(" ").includes(name)).map(([each]) => each);
    for (const each of new Set([...everyday, ...taken])) {
      // A command with no everyday flags has too few to need headings.
      const group = (everyday.length > 0 && OPTIONS[each].group) || "Options";
      const heading = everyday.includes(each) ? "Everyday options" : group;
      for (const flag of flagsOf(each, name)) command.addOption(flag.helpGroup(`${heading}:`));
    }
  }
  return program;
}

/** A command's code is loaded only when it runs, which keeps `--help` quick. */
async function runCommand(command: string, args: readonly unknown[], flags: Flags): Promise<void> {
  const { checkOption } = await import("../scan/run/scan-options.js");
  for (const [name] of OPTION_ROWS) checkOption(name, flags[name], flagOf(name));
  excerpts.shown ||= flags.excerpts === true || command === "demo";
  const { run }: { run(...args: unknown[]): Promise<number> } = await import(`./commands/${command}.js`);
  process.exitCode = await run(...args, flags);
}

const PARSERS = {
  text: (value: string): string => value,
  repeated: (value: string, earlier: string[] = []): string[] => [...earlier, value],
  commas: (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(/[\s,]+/).filter(Boolean)],
  number: (value: string): number => {
    if (value.trim() === "" || !Number.isFinite(Number(value))) throw new InvalidArgumentError("Give a number.");
    return Number(value);
  },
};

function flagsOf(name: OptionName, command: string): Option[] {
  const { type, help, helpIn, short, negation, conflicts = [] }: OptionRow = OPTIONS[name];
  const usage = [short && `-${short},`, flagOf(name), type.argument && `<${type.argument}>`].filter(Boolean).join(" ");
  const hint = type.reading === "repeated" ? " (repeatable)" : type.reading === "commas" ? " (comma-separated)" : "";
  const flag = new Option(usage, helpIn?.[command] ?? help + hint).conflicts(conflicts);
  if (type.choices) flag.choices(type.choices);
  else if (type.reading) flag.argParser(PARSERS[type.reading] as (value: string) => unknown);
  // The value is kept under the option's name, which is also the setting's, however the flag is spelt.
  flag.attributeName = () => name;
  return negation ? [flag, new Option(flagOf(name).replace("--", "--no-"), negation)] : [flag];
}
