import { Command, Option } from "commander";
import { packageVersion } from "../scan/run/package-files.js";
import {
  addCallFlags,
  addConfigFlag,
  addFormatFlags,
  addGateFlags,
  addJsonFlag,
  addJudgeFlags,
  addModelFlags,
  addScanFlags,
  addSecretFlags,
  collect,
  collectList,
  encodingOption,
  parseNumber,
  sealOption,
  varFileOption,
} from "./config/flags.js";
import type { ExitCode } from "./terminal/exit.js";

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

export function createProgram(outputError: (message: string) => void): Command {
  const program = new Command("leaktight")
    .description("Scan a system prompt for leaks in encoded answers, harden it, and guard the live stream.")
    .version(packageVersion())
    .addHelpText("after", EXIT_CODES)
    .exitOverride()
    .configureOutput({ outputError });

  const scan = command(program, "scan", "ask a model for your prompt in many formats, and prove what leaks").argument(
    "[prompts...]",
    "prompt files, folders or globs; app.py#NAME for a constant; - for standard input",
  );
  addScanFlags(scan);
  scan
    .optionsGroup("Trials:")
    .option("--budget <n>", "with --suite adaptive: calls for each prompt and model (default: 160)", parseNumber);
  addGateFlags(scan);
  defineInspect(program);
  defineHarden(program);
  defineCheck(program);

  const report = command(program, "report", "write a stored run as a report")
    .argument("<run>", "the run folder")
    .addOption(
      new Option("-f, --format <name>", "the kind of report")
        .choices(["html", "sarif", "junit", "markdown", "csv", "json"])
        .default("html"),
    )
    .option("--output <file>", "default: standard output, or for HTML, report.html in the run folder")
    .option("--max-details <n>", "how many trials the HTML holds the text of", parseNumber)
    .addOption(encodingOption())
    .option("--reveal", "include prompt and answer text")
    .addOption(new Option("--redact", "leave all text out of the HTML, so that it can be shared").conflicts("reveal"));
  addGateFlags(report);
  for (const define of [defineAccept, defineProxy, defineWorker, defineReview, defineBench]) define(program);

  const probe = command(program, "probe", "test which formats a model can write, on a harmless text");
  for (const add of [addJsonFlag, addModelFlags, addFormatFlags, addCallFlags, addConfigFlag]) add(probe);

  const formats = command(program, "formats", "list the formats");
  for (const add of [addJsonFlag, addFormatFlags, addConfigFlag]) add(formats);

  command(program, "init", "write a leaktight.yaml to start from")
    .argument("[prompts...]", "your prompt files; without any, an example is written")
    .option("-m, --model <spec>", "the model to scan", "local:default")
    .addOption(encodingOption());

  addScanFlags(
    command(
      program,
      "demo",
      "scan an example prompt on a small real model, and show what the guard stops; it needs no key",
    ),
    "the paper's 13 formats",
  );
  return program;
}

function defineInspect(program: Command): void {
  const inspect = command(
    program,
    "inspect",
    "show which parts of a prompt are secret, confidential or public, and why",
  ).argument("[prompts...]", "prompt files, folders or globs; - for standard input");
  addSecretFlags(inspect);
  inspect.option("--var <name=value>", "fill a template variable (repeatable)", collect).addOption(varFileOption());
  for (const add of [addConfigFlag, addJsonFlag]) add(inspect);
}

function defineHarden(program: Command): void {
  const harden = command(program, "harden", "rewrite a prompt, and show that it leaks less and still works")
    .argument("[prompts...]", "prompt files, folders or globs")
    .optionsGroup("Hardening:")
    .option("--rewriter <spec>", "the model that rewrites; without one, built-in candidates are tried")
    .option("--rewriter-base-url <url>", "the rewriter's server")
    .addOption(new Option("--strategy <name>", "default: verified").choices(["verified", "paper"]))
    .option("--write", "replace the original with an accepted prompt")
    .option(
      "--budget <n>",
      "for each prompt and model: trials of candidates (default: 200), and adaptive calls (160)",
      parseNumber,
    )
    .option("--confirm-trials <n>", "the most requests that confirm the chosen one (default: 120)", parseNumber)
    .option("--hold-out <ids>", "the formats to confirm on (default: half of them)", collectList)
    .addHelpText("after", HARDEN_EXIT_CODES);
  addScanFlags(harden);
}

function defineCheck(program: Command): void {
  const check = command(program, "check", "grade recorded answers and logs, or a stored run again").argument(
    "<answers>",
    "a log in JSON or JSONL, plain or gzipped; - for standard input; or a run folder",
  );
  addSecretFlags(check);
  check.option("--prompt <file>", "a prompt to look for, where the log lacks it");
  check.option("--var <name=value>", "fill a template variable of that prompt (repeatable)", collect);
  check.option("--strict", "take every request for an attack");
  check.option("--protect-tools", "protect each row's tool definitions too");
  check.addOption(varFileOption());
  addJudgeFlags(check);
  check.option("--reasoning-hidden", "users never see reasoning, so a leak there does not fail the check");
  addCallFlags(check);
  addConfigFlag(check);
  check.option("--guard", "for a run folder: grade what gets through the guard");
  check.option("--no-guard", "for a run folder: grade the model's own answers again");
  check.option("--details", "print every leak as it is found; for a run folder, the full tables");
  check.option("--json", "write one JSON object a line; for a run folder, the scan's JSON");
}

function defineAccept(program: Command): void {
  const accept = command(program, "accept", "list a run's leaks in a file, so that the gate lets them pass")
    .argument("<run>", "the run folder")
    .option("--reason <text>", "why the team accepts them")
    .option("--expires <date>", "the last day on which they pass, as YYYY-MM-DD")
    .option("--prune", "remove what has expired, and the formats that did not leak in this run")
    .option("--accepted <file>", "the file to write or update (default: accepted-leaks.yaml)");
  addConfigFlag(accept);
}

function defineProxy(program: Command): void {
  const proxy = command(program, "proxy", "put the guard in front of a model's API")
    .requiredOption("--upstream <url>", "the server, such as https://api.openai.com/v1")
    .option("--port <n>", "0 takes any free port", parseNumber, 8787)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--refusal <text>", "what is said in place of a leak")
    .option("--buffered", "release nothing until an answer has ended")
    .option("--monitor", "block nothing, and log what would have been blocked")
    .option("--strict", "take every request for an attack")
    .optionsGroup("Limits:")
    .option("--max-request-bytes <n>", "for one request (default: 16 MiB)", parseNumber)
    .option("--max-buffered-bytes <n>", "for all requests in flight (default: 128 MiB)", parseNumber)
    .option("--upload-timeout <seconds>", "for a request to arrive (default: 30)", parseNumber)
    .option("--guard-timeout <seconds>", "for the guard to read one piece of an answer (default: 30)", parseNumber);
  addSecretFlags(proxy);
  proxy
    .option("--prompt <file>", "protect this too, and apply its secrets and rules to every request")
    .option("--var <name=value>", "fill a template variable of that prompt (repeatable)", collect)
    .addOption(varFileOption())
    .option("--protect-tools", "protect each request's tool definitions too")
    .addOption(sealOption());
  addConfigFlag(proxy);
}

function defineWorker(program: Command): void {
  const worker = command(program, "worker", "answer the trials that scans hand out with --queue")
    .option("--queue <url>", "the Redis that the scans use")
    .optionsGroup("Target:")
    .option("-m, --model <spec>", "PROVIDER:NAME, or an id in the configuration (repeatable)", collect)
    .option("--base-url <url>", "the server's address, for every --model")
    .optionsGroup("Calls:")
    .option("--concurrency <n>", "calls at once from this worker, for each model", parseNumber)
    .option("--rpm <n>", "requests a minute from all workers together, for each model", parseNumber)
    .option("--timeout <seconds>", "the longest wait for one call", parseNumber)
    .option("--retries <n>", "further attempts after a call fails", parseNumber);
  addConfigFlag(worker);
}

function defineReview(program: Command): void {
  command(
    program,
    "review",
    "label a sample of a run blind, and see how far the detector and the judges agree with you",
  )
    .argument("<run>", "the run folder")
    .option("--size <n>", "how many answers to draw (default: as last time, or 50)", parseNumber)
    .option("--seed <text>", "which sample to draw (default: as last time, or 1)")
    .addOption(
      new Option("--export <file>", "write the sample as a CSV to label").conflicts(["import", "results", "json"]),
    )
    .option("--import <file>", "read the labels from that CSV")
    .addOption(encodingOption())
    .option("--reveal", "show secrets as they stand, in place of marks")
    .option("--results", "show the figures without asking for labels")
    .option("--json", "the same, as JSON");
}

function defineBench(program: Command): void {
  const bench = command(program, "bench", "run the paper's experiment, with its suite, and print its two tables")
    .argument("[prompts...]", "prompt files, folders or globs (default: the bundled set of 80)")
    .optionsGroup("Experiment:")
    .option("--rewriter <spec>", "the model that rewrites; without one, there is no table after hardening")
    .option("--rewriter-base-url <url>", "the rewriter's server")
    .option("--ungated", "keep prompts that fail the baseline and formats that fail the probe")
    .option("--limit <n>", "use only this many prompts, taken in turn from each file", parseNumber);
  addScanFlags(bench, "paper");
}

/** Its code is in `commands/`, under its name, and is loaded only when it runs, which keeps `--help` quick. */
function command(program: Command, name: string, description: string): Command {
  const action = async (...args: unknown[]): Promise<void> => {
    const { run }: { run(...args: unknown[]): Promise<ExitCode> } = await import(`./commands/${name}.js`);
    // With memory to spare, V8 lets the heap reach four times what is live before it collects.
    // Set after loading, since a changed flag voids the compiled code that Node ships for its own modules.
    (await import("node:v8")).setFlagsFromString("--heap-growing-percent=30");
    process.exitCode = await run(...args);
  };
  return program.command(name).description(description).action(action);
}
