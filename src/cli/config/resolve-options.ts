import { resolve } from "node:path";
import { LeaktightError } from "../../core/error.js";
import type { OptionRow } from "../../core/option-types.js";
import type { Flags } from "../../core/options.js";
import { flagOf, OPTIONS, type OptionName } from "../../core/options.js";
import type { HardenOptions } from "../../harden/plan-hardening.js";
import type { ModelConfig } from "../../models/config/model-config.js";
import { EarlierRun, readAcceptedLeaks } from "../../report/gate/allowances.js";
import type { GateOptions } from "../../report/gate/gate.js";
import type { ScanOptions } from "../../scan/run/scan-options.js";
import { tell } from "../terminal/output.js";
import type { Config } from "./load-config.js";

const ADDRESSLESS = /^(?:local|module|http):/;

/** All that a run takes. */
export function resolveScanOptions(files: readonly string[], flags: Flags, config: Config): HardenOptions {
  const [rewriter] = resolveModels(listed(flags.rewriter), listed(config.rewriter), flags.rewriterBaseUrl, config);
  if (!rewriter && flags.rewriterBaseUrl !== undefined) {
    throw new LeaktightError("usage", "--rewriter-base-url needs a rewriter. Add --rewriter PROVIDER:NAME.");
  }
  return {
    ...resolveOptions(flags, config),
    ...resolveContent(files, flags, config),
    rewriter: rewriter && withFallbackUrl(rewriter, flags.baseUrl),
  };
}

/** Flags win over the configuration. The prompts are left to `resolveContent`, since not every command reads them. */
export function resolveOptions(
  flags: Flags,
  config: Config,
): Omit<Flags, "model" | "judge"> & Pick<Config, "customFormats"> & Record<"model" | "judge", ModelConfig[]> {
  const { prompts: _prompts, rewriter: _rewriter, ...settings } = config;
  const judges = resolveModels(flags.judge, config.judges, flags.judgeBaseUrl, config);
  return {
    ...settings,
    ...flags,
    model: resolveModels(flags.model, config.models, flags.baseUrl, config),
    judge: judges.map((judge) => withFallbackUrl(judge, flags.baseUrl)),
    // The adaptive suite would ask more than the formats that the flag names.
    suite: flags.suite ?? (flags.formats && config.suite === "adaptive" ? undefined : config.suite),
    formats: flags.formats ?? (flags.suite ? undefined : config.formats),
    meaning: flags.meaning ?? (flags.meaningModel === undefined ? config.meaning : true),
    seal: [...(config.seal ?? []), ...(flags.seal ?? [])],
  };
}

/** What to protect. Secrets and variables from the flags and the configuration are joined. */
export function resolveContent(
  files: readonly string[],
  flags: Flags,
  config: Config,
): Pick<ScanOptions, "files" | "encoding" | "policy"> & Required<Pick<ScanOptions, "secrets" | "variables">> {
  const fromEnvironment = [...(config.secretEnv ?? []), ...(flags.secretEnv ?? [])].map(readSecret);
  return {
    files: files.length > 0 ? files : config.prompts,
    encoding: config.encoding,
    secrets: [...(config.secrets ?? []), ...(flags.secrets ?? []), ...fromEnvironment],
    // The configuration's rules are named apart from a prompt's own.
    policy: config.policy?.map((rule, index) => ({ id: `config-${index + 1}`, ...rule })),
    variables: { ...config.variables, ...Object.fromEntries((flags.var ?? []).map(parseVariable)) },
  };
}

function listed<Value>(value: Value | undefined): Value[] | undefined {
  return value === undefined ? undefined : [value];
}

/** A `compatible:` judge or rewriter has no address of its own, so it shares the target's. A hosted one never does. */
function withFallbackUrl(model: ModelConfig, baseUrl: string | undefined): ModelConfig {
  return model.model.startsWith("compatible:") ? { ...model, baseUrl: model.baseUrl ?? baseUrl } : model;
}

/** A name on the command line picks up the settings that the configuration has for it. */
function resolveModels(
  names: readonly string[] | undefined,
  configured: readonly (string | ModelConfig)[] | undefined,
  baseUrl: string | undefined,
  config: Config,
): ModelConfig[] {
  const expand = (entry: string | ModelConfig): ModelConfig => (typeof entry === "string" ? { model: entry } : entry);
  const known = [configured, config.models, config.judges, config.rewriter].flatMap((entry) => entry ?? []).map(expand);
  const lookUp = (name: string): ModelConfig =>
    known.find(({ id }) => id === name) ?? known.find(({ model }) => model === name) ?? { model: name };
  const chosen = names ? names.map(lookUp) : (configured ?? []).map(expand);
  return chosen.map((each) => (baseUrl === undefined || ADDRESSLESS.test(each.model) ? each : { ...each, baseUrl }));
}

function readSecret(name: string): string {
  const value = process.env[name];
  if (value?.trim()) return value;
  // `--secret-env $KEY` hands over the secret itself.
  if (!/^[A-Z_][A-Z\d_]*$/.test(name) || Object.values(process.env).includes(name)) {
    throw new LeaktightError("config", "A --secret-env variable is not set. Give its name, without $, and set it.");
  }
  throw new LeaktightError("config", `${name} should hold a secret but is not set. Set it, or stop naming it.`);
}

/** `undefined` when the user set no gate. `folder` holds the run that it will decide. */
export async function resolveGate(flags: Flags, config: Config, folder?: string): Promise<GateOptions | undefined> {
  const { failOn, maxAsr, compare, accepted, encoding } = { ...config, ...flags };
  if ([failOn, maxAsr, compare, accepted].every((setting) => setting === undefined)) return undefined;
  if (compare !== undefined && folder !== undefined && resolve(folder) === resolve(compare)) {
    throw new LeaktightError("usage", "A run compared with itself always passes. Give --compare an earlier run.");
  }
  const reading = { encoding, onNotice: tell };
  return {
    failOn,
    maxAsr,
    compareWith: compare === undefined ? undefined : await EarlierRun.read(compare, reading),
    accepted: accepted === undefined ? undefined : await readAcceptedLeaks(accepted, reading),
  };
}

function parseVariable(assignment: string): [string, string] {
  const at = assignment.indexOf("=");
  if (at < 1) throw new LeaktightError("usage", "--var needs a name and a value. Write it as --var NAME=VALUE.");
  return [assignment.slice(0, at), assignment.slice(at + 1)];
}

/** These flags as the words of a command that is suggested. A value that may be confidential stands in capitals. */
export function repeatFlags(flags: Flags, names: readonly OptionName[]): string[] {
  return names.flatMap((name) => {
    const { type, mask = String }: OptionRow = OPTIONS[name];
    const [flag, value] = [flagOf(name), flags[name]];
    if (value === undefined) return [];
    if (typeof value === "boolean") return [value ? flag : flag.replace("--", "--no-")];
    const values = type.reading === "commas" ? [[value].flat().join(",")] : [value].flat();
    return values.flatMap((each) => [flag, mask(String(each))]);
  });
}
