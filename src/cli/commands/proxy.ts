import { once } from "node:events";
import { LeaktightError } from "../../core/error.js";
import { joinRules } from "../../core/policy.js";
import { checkRules } from "../../core/policy-rule.js";
import { protectedText } from "../../core/prompt.js";
import { openSeals, type Seals } from "../../guard/seal/seals.js";
import { unmatchedRuleNotices } from "../../policy/user-rules.js";
import { readPrompts } from "../../prompts/read-prompts.js";
import { withEveryBranch } from "../../prompts/variables.js";
import { type ProxyOptions, startProxy } from "../../proxy/start-proxy.js";
import type { ConfigFlags, SecretFlags } from "../config/flags.js";
import { loadConfig } from "../config/load-config.js";
import { resolvePolicy, resolveSeals, resolveSecrets, resolveVariables } from "../config/resolve-options.js";
import { EXIT, type ExitCode, interruptSignal } from "../terminal/exit.js";
import { tell } from "../terminal/output.js";

const LIMIT_FLAGS = {
  maxRequestBytes: "--max-request-bytes",
  maxBufferedBytes: "--max-buffered-bytes",
  uploadTimeout: "--upload-timeout",
  guardTimeout: "--guard-timeout",
} as const;
const MAX_TIMEOUT_SECONDS = 300;

type LimitFlag = keyof typeof LIMIT_FLAGS;
type ServerFlag = "upstream" | "host" | "port" | "refusal" | "buffered" | "monitor" | "strict" | "protectTools";
type ProxyFlags = Pick<ProxyOptions, ServerFlag | LimitFlag> &
  ConfigFlags &
  SecretFlags & { prompt?: string; seal?: string[]; var?: string[] };

export async function run(flags: ProxyFlags): Promise<ExitCode> {
  for (const [key, flag] of Object.entries(LIMIT_FLAGS)) {
    const value = flags[key as LimitFlag] ?? 1;
    if (value <= 0) throw new LeaktightError("usage", `${flag} must be above zero.`);
    if (key.endsWith("Timeout") && value > MAX_TIMEOUT_SECONDS) {
      throw new LeaktightError("usage", `${flag} is in seconds, and can be at most ${MAX_TIMEOUT_SECONDS}.`);
    }
  }
  const config = await loadConfig(flags);
  const seals = openSeals({ seal: resolveSeals(flags, config) });
  const variables = resolveVariables(flags, config);
  const reading = { encoding: config.encoding, variables, onNotice: tell };
  const written = flags.prompt === undefined ? [] : await readPrompts([flags.prompt], reading);
  const prompts = written.flatMap((prompt) => withEveryBranch(prompt, variables));
  const ruled = prompts.map((prompt) => ({ ...prompt, policy: joinRules(resolvePolicy(config), prompt.policy) }));
  for (const notice of unmatchedRuleNotices(ruled)) tell(notice);
  const stopping = once(interruptSignal(), "abort");
  const proxy = await startProxy({
    ...flags,
    seals,
    prompts: prompts.map(protectedText),
    secrets: [...prompts.flatMap(({ secrets = [] }) => secrets), ...resolveSecrets(flags, config)],
    public: prompts.flatMap((prompt) => prompt.public ?? []),
    policy: checkRules(joinRules(resolvePolicy(config), ...prompts.map(({ policy }) => policy))),
    formats: config.customFormats,
    onNotice: tell,
    onRequest: (entry) => tell(JSON.stringify({ time: new Date().toISOString(), ...entry })),
  });
  for (const line of seals ? describeSeals(seals, Boolean(flags.monitor)) : []) tell(line);
  tell(`${flags.monitor ? "Monitoring" : "Guarding"} ${new URL(flags.upstream).origin} at ${proxy.url}`);
  await stopping;
  await proxy.close();
  return EXIT.clean;
}

function describeSeals({ named }: Seals, monitor: boolean): string[] {
  const lines = named.map(({ name, placeholder, into }) => {
    const back = into.length > 0 ? `is put back only into ${into.join(" and ")}` : "is never put back";
    return `Sealing ${name}: it is sent as ${placeholder}, and ${back}.`;
  });
  const monitoring =
    "--monitor blocks nothing, but sealing still changes traffic: values are replaced in requests, and put back into the named arguments. Nothing else is changed.";
  return monitor ? [...lines, monitoring] : lines;
}
