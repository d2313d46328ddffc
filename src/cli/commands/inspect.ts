import type { Flags } from "../../core/options.js";
import { contentOf } from "../../core/prompt.js";
import { lineFinder } from "../../core/source-lines.js";
import { openSeals } from "../../guard/seal/seals.js";
import { inferPolicy } from "../../policy/infer-policy.js";
import { preparePrompts } from "../../scan/run/prepare-prompts.js";
import { loadConfig } from "../config/load-config.js";
import { resolveContent, resolveOptions } from "../config/resolve-options.js";
import { EXIT, type ExitCode } from "../terminal/exit.js";
import { printJson, printSections, tell } from "../terminal/output.js";
import { POLICY_LEGEND, policyListing } from "../terminal/policy-listing.js";

export async function run(files: string[], flags: Flags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const content = resolveContent(files, flags, config);
  const prepared = await preparePrompts({
    ...content,
    secrets: [...content.secrets, ...(openSeals(resolveOptions(flags, config))?.values ?? [])],
    onProgress: (event) => event.type === "notice" && tell(event.message),
  });
  const inspected = prepared.map(({ sent }) => ({
    prompt: sent,
    policy: inferPolicy(contentOf(sent), config.customFormats),
  }));
  if (flags.json) {
    const prompts = inspected.map(({ prompt, policy }) => {
      const lineOf = lineFinder(prompt);
      return { id: prompt.id, spans: policy.spans.map((span) => ({ ...span, line: lineOf(span.start) })) };
    });
    printJson({ schemaVersion: 1, prompts });
  } else printSections([...inspected.flatMap(({ prompt, policy }) => policyListing(prompt, policy)), POLICY_LEGEND]);
  return EXIT.clean;
}
