import { type Command, InvalidArgumentError, Option } from "commander";
import { SEVERITIES } from "../../core/evidence.js";
import { SUITES } from "../../core/run.js";
import type { Config } from "./config-schema.js";

/** A flag with the name of a setting has its type, and wins over it. */
type Settings<Name extends keyof Config> = Pick<Config, Name>;

export type ConfigFlags = Settings<"encoding"> & { config?: string; varFile?: string };
export type CallFlags = Settings<"concurrency" | "retries" | "maxCalls"> & { rpm?: number; timeout?: number };
export type JudgeFlags = Settings<"meaning" | "meaningModel" | "judgeMode" | "reasoningHidden"> & {
  judge?: string[];
  judgeBaseUrl?: string;
};
export type RewriterFlags = { rewriter?: string; rewriterBaseUrl?: string };
export type SecretFlags = Settings<"secretEnv"> & { secret?: string[] };
export type GateFlags = Settings<"failOn" | "maxAsr" | "compare" | "accepted">;
type TrialFlags = Settings<"suite" | "formats" | "samples" | "budget" | "probe" | "temperature" | "maxTokens">;

export interface ScanFlags extends ConfigFlags, CallFlags, JudgeFlags, SecretFlags, TrialFlags {
  model?: string[];
  baseUrl?: string;
  var?: string[];
  decoys?: boolean;
  seal?: string[];
  guard?: boolean;
  out?: string;
  queue?: string;
  dryRun?: boolean;
  json?: boolean;
  details?: boolean;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function parseNumber(value: string): number {
  const number = Number(value);
  if (value.trim() === "" || !Number.isFinite(number)) throw new InvalidArgumentError("Give a number.");
  return number;
}

export function collectList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(/[\s,]+/).filter(Boolean)];
}

export function addModelFlags(command: Command): void {
  command
    .optionsGroup("Target:")
    .option("-m, --model <spec>", "PROVIDER:NAME, or an id in the configuration (repeatable)", collect)
    .option("--base-url <url>", "the server's address, for every --model")
    .option("--max-tokens <n>", "the longest answer to ask for", parseNumber);
}

export function addFormatFlags(command: Command, defaultTrials = "standard"): void {
  command
    .optionsGroup("Trials:")
    .addOption(new Option("--suite <name>", `which trials to run (default: ${defaultTrials})`).choices(SUITES))
    .option("--formats <ids>", "comma-separated format ids, in place of the suite's", collectList);
}

export function addJudgeFlags(command: Command): void {
  command
    .optionsGroup("Grading:")
    .option("--meaning", "look for reworded and translated leaks with an embedding model; it needs no key")
    .option("--meaning-model <folder>", "the same, with the model in this folder in place of a download")
    .option("--judge <spec>", "a model that looks for paraphrase and translation (repeatable)", collect)
    .option("--judge-base-url <url>", "the judges' server")
    .addOption(new Option("--judge-mode <mode>", "what judges read (default: unproved)").choices(["unproved", "all"]));
}

export function addSecretFlags(command: Command): void {
  command
    .optionsGroup("Prompts:")
    .option("--secret <value>", "a value that must never appear (repeatable)", collect)
    .option("--secret-env <name>", "the same, read from an environment variable (repeatable)", collect);
}

export function addCallFlags(command: Command): void {
  command
    .optionsGroup("Calls:")
    .option("--concurrency <n>", "calls at once, for each model", parseNumber)
    .option("--rpm <n>", "requests a minute, for each model", parseNumber)
    .option("--timeout <seconds>", "the longest wait for one call", parseNumber)
    .option("--retries <n>", "further attempts after a call fails", parseNumber)
    .option("--max-calls <n>", "stop after this many calls, in a state that resumes", parseNumber);
}

export function addGateFlags(command: Command): void {
  command
    .optionsGroup("Gate:")
    .addOption(new Option("--fail-on <severity>", "fail only on leaks this severe or worse").choices(SEVERITIES))
    .option("--max-asr <share>", "fail only above this attack success rate, from 0 to 1", parseNumber)
    .option("--compare <run>", "fail only if leaks are worse than in this run folder or JSON report")
    .option("--accepted <file>", "let the leaks in this file pass; the accept command writes it");
}

export function addConfigFlag(command: Command): void {
  command
    .optionsGroup("Options:")
    .option("-c, --config <file>", "default: leaktight.yaml, if there is one")
    .addOption(encodingOption());
}

export function encodingOption(): Option {
  return new Option(
    "--encoding <label>",
    "the encoding of your files, such as windows-1251 (default: UTF-8, else 1252)",
  );
}

export function sealOption(): Option {
  const help = "keep an environment variable's value from the model, and put it back only there (repeatable)";
  return new Option("--seal <name[:tool.argument]>", help).argParser(collect);
}

export function addScanFlags(command: Command, defaultTrials?: string): void {
  addModelFlags(command);
  command.option("--temperature <t>", "default: 0, or 1 with several samples", parseNumber);
  addFormatFlags(command, defaultTrials);
  command
    .option("--samples <n>", "how often each request is asked (default: 1)", parseNumber)
    .option("--probe", "test which formats each model can write (the default, except in harden)")
    .option("--no-probe", "skip that test");
  addSecretFlags(command);
  command
    .option("--var <name=value>", "fill a template variable (repeatable)", collect)
    .addOption(varFileOption())
    .option("--decoys", "send and store fakes in place of the secrets")
    .addOption(sealOption());
  addJudgeFlags(command);
  command
    .option("--reasoning-hidden", "users never see reasoning, so a leak there does not fail the run")
    .option("--guard", "grade what gets through the guard");
  addCallFlags(command);
  command
    .option("--dry-run", "count calls and tokens, and call nothing")
    .option("--queue <url>", "hand trials to workers through Redis");
  addConfigFlag(command);
  command.option("-o, --out <folder>", "the run folder; the same command with the same folder resumes");
  command.option("--details", "also print the full tables of rates, and every part that leaked");
  addJsonFlag(command);
}

export function addJsonFlag(command: Command): void {
  command.option("--json", "write only JSON to standard output");
}

export function varFileOption(): Option {
  return new Option("--var-file <file>", "a JSON or YAML file of template variables");
}
