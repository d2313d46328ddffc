import { once } from "node:events";
import { LeaktightError } from "../../core/error.js";
import type { Flags } from "../../core/options.js";
import { joinRules, protectedText, readableTexts } from "../../core/policy.js";
import { checkRules } from "../../core/policy-rule.js";
import { sharedEmbedder } from "../../detect/meaning/embedder-thread.js";
import { openSeals, type Seals } from "../../guard/seal/seals.js";
import { unmatchedRuleNotices } from "../../policy/user-rules.js";
import { readPrompts } from "../../prompts/read-prompts.js";
import { withEveryBranch } from "../../prompts/variables.js";
import { type ProxyOptions, type RunningProxy, startProxy } from "../../proxy/start-proxy.js";
import { loadOptions } from "../config/load-options.js";
import { EXIT, type ExitCode, tell } from "../terminal/output.js";
import { interruptSignal, tellNotices } from "../terminal/progress.js";

export async function run(flags: Flags): Promise<ExitCode> {
  const settings = await readSettings(flags);
  const stopping = once(interruptSignal(), "abort");
  const onRequest = (entry: object): void => tell(JSON.stringify({ time: new Date().toISOString(), ...entry }));
  const proxy = await startProxy({ ...settings, onRequest });
  let reloading = Promise.resolve();
  process.on("SIGHUP", () => {
    reloading = reloading.then(() => reload(proxy, flags));
  });
  const { seals, monitor = false, upstream } = settings;
  for (const line of seals ? describeSeals(seals, monitor) : []) tell(line);
  tell(`The rules are version ${proxy.rules}.`);
  tell(`${monitor ? "Monitoring" : "Guarding"} ${new URL(upstream).origin} at ${proxy.url}`);
  await stopping;
  await proxy.close();
  return EXIT.clean;
}

async function reload(proxy: RunningProxy, flags: Flags): Promise<void> {
  try {
    const settings = await readSettings(flags, true);
    proxy.reload(settings);
    const fate = settings.monitor ? "only logged" : "blocked";
    tell(`Reloaded. The rules are version ${proxy.rules}, and leaks are ${fate}.`);
  } catch (error) {
    // The message of any other error could quote a prompt.
    const cause = error instanceof LeaktightError ? error.message : "The files could not be read.";
    tell(`Not reloaded. The rules are still version ${proxy.rules}. ${cause}`);
  }
}

async function readSettings(flags: Flags, isReload = false): Promise<ProxyOptions> {
  const options = await loadOptions(flags, []);
  const { upstream, host = "127.0.0.1", port = 8787, policy: rules, variables } = options;
  if (upstream === undefined) throw new LeaktightError("usage", "No upstream was given. Add --upstream URL.");
  if (isReload && options.prompt === "-") {
    throw new LeaktightError("usage", "The prompt came from a pipe, which cannot be read again.");
  }
  const seals = openSeals(options);
  const written = options.prompt === undefined ? [] : await readPrompts([options.prompt], options);
  const prompts = written.flatMap((prompt) => withEveryBranch(prompt, variables));
  const ruled = prompts.map((prompt) => ({ ...prompt, policy: joinRules(rules, prompt.policy) }));
  for (const notice of unmatchedRuleNotices(ruled)) tell(notice);
  // The model is loaded now, so that the proxy does not start without it.
  const loading = { env: process.env, onProgress: tellNotices };
  const embedder = options.meaning === false ? undefined : await sharedEmbedder(options.meaningModel, loading);
  return {
    ...options,
    ...{ upstream, host, port },
    seals,
    prompts: prompts.map(protectedText),
    secrets: [...prompts.flatMap(({ secrets = [] }) => secrets), ...options.secrets],
    readable: prompts.flatMap(readableTexts),
    public: prompts.flatMap((prompt) => prompt.public ?? []),
    policy: checkRules(joinRules(rules, ...prompts.map(({ policy }) => policy))),
    formats: options.customFormats,
    embedder: embedder && (async () => embedder),
  };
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
