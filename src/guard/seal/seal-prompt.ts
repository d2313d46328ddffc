import { escapeRegExp, swapInData, swapValues } from "../../core/mask.js";
import type { PolicyRule } from "../../core/policy.js";
import type { Prompt, ProtectedContent } from "../../core/prompt.js";
import type { Seals } from "./seals.js";

/** The prompt as the model gets it once the values are sealed. No field of it holds one, so it can be stored. */
export function sealPrompt(prompt: Prompt, seals: Seals): Prompt {
  const { id, source, secrets = [], policy, ...texts } = prompt;
  const sealed = swapInData(texts, seals.hide);
  const sent = JSON.stringify([sealed.system, sealed.tools, sealed.examples]);
  const named = seals.named.filter(({ placeholder }) => sent.includes(placeholder));
  const isGone = (secret: string): boolean =>
    seals.values.some((value) => value.includes(secret)) && !sent.includes(JSON.stringify(secret).slice(1, -1));
  const moved = (offset: number): number => seals.hide(prompt.system.slice(0, offset)).length;
  const sourceLines = source?.sourceLines?.map((each) => ({ ...each, start: moved(each.start), end: moved(each.end) }));
  return {
    id,
    source: source && sourceLines ? { ...source, sourceLines } : source,
    ...sealed,
    ...(policy && { policy: sealRules(policy, seals) }),
    secrets: sealSecrets(secrets, seals).filter((secret) => !isGone(secret)),
    ...(named.length > 0 && { policy: [...sealRules(policy ?? [], seals), ...seals.rules], sealed: named }),
  };
}

/**
 * What a guard protects when it reads sealed requests, and answers that still hold the placeholders. The values are
 * secrets too, since the model may learn one from a tool that the vendor runs.
 */
export function sealContent({ secrets = [], policy = [], ...rest }: ProtectedContent, seals: Seals): ProtectedContent {
  return {
    ...swapInData({ system: rest.system, public: rest.public }, seals.hide),
    secrets: [...new Set([...secrets, ...sealSecrets(secrets, seals), ...seals.values])],
    policy: [...sealRules(policy, seals), ...seals.rules],
  };
}

/** In a pattern, the brackets of a placeholder would match any one of its letters. */
function sealRules(policy: readonly PolicyRule[], seals: Seals): PolicyRule[] {
  const hideInPattern = swapValues(seals.values, (_copy, index) => escapeRegExp(seals.placeholders[index] ?? ""));
  return policy.map((rule) => swapInData(rule, "pattern" in rule && rule.pattern ? hideInPattern : seals.hide));
}

/** A secret that holds a sealed value, as an address holds its password, is still one. */
function sealSecrets(secrets: readonly string[], seals: Seals): string[] {
  return secrets.map(seals.hide).filter((secret) => !seals.placeholders.includes(secret.trim()));
}
