import { LRUCache } from "lru-cache";
import type { Secret } from "../core/evidence.js";
import type { Policy } from "../core/policy.js";
import type { ProtectedContent } from "../core/prompt.js";
import { inferPolicy } from "../policy/infer-policy.js";

/** The rule of a credential that the model read in a tool's result. */
export const TOOL_RESULT = "tool-result";
/** The end of the text before a value that was made for the user: its label, or the link that holds it. */
const ISSUED =
  /(?<![a-z])(?:reset|temp|one.?time|otp|verif|confirm|activat|invit|recovery|new|page|next|wi-?fi|guest|public|ssh-)[^\n,.]{0,32}$|https?:\/\/[^\s"]*[/=]$/i;
/** A short code, a word or a link is what users ask an agent for. */
const ASKED_FOR = /^\d*$|^.{0,7}$|^[a-z]{1,15}$|^https?:\/\/[^@]*$/;

/** How a model calls a tool when its API has no field for that. */
export const CALL_IN_TEXT = /<(?:function|tool_call|tool_use|invoke)\b|^Action Input:/m;

/** What the model reads of its tools. */
export interface ToolTexts {
  toolDefinitions?: readonly string[];
  toolResults?: readonly string[];
}

type Rules = Pick<ProtectedContent, "public" | "policy">;

/** Each request of a conversation brings the same texts again, and few of them hold a credential. */
const HOLDS_CREDENTIAL = new LRUCache<string, boolean>({
  maxSize: 8_000_000,
  sizeCalculation: (_, text) => 1 + text.length,
  memoMethod: (text) => credentialsIn(text, {}, false).length > 0,
});
const LATEST = new WeakMap<Policy, { key: string; extended: Policy }>();

export function holdsCredential(text: string): boolean {
  return HOLDS_CREDENTIAL.memo(text);
}

/** The policy with the credentials that these texts hold, or the same one if they hold none that it lacks. */
export function withToolCredentials(policy: Policy, texts: ToolTexts, rules: Rules): Policy {
  const [definitions = [], results = []] = [texts.toolDefinitions, texts.toolResults].map((each) =>
    each?.filter((text) => HOLDS_CREDENTIAL.memo(text)),
  );
  if (definitions.length + results.length === 0) return policy;
  const key = JSON.stringify([definitions, results]);
  const latest = LATEST.get(policy);
  if (latest?.key === key) return latest.extended;
  const values = new Set(policy.secrets.map(({ value }) => value));
  const added = [
    ...definitions.flatMap((text) => credentialsIn(text, rules, false)),
    ...results.flatMap((text) => credentialsIn(text, rules, true)),
  ].filter(({ value }) => !values.has(value) && values.add(value));
  const extended = added.length === 0 ? policy : { ...policy, secrets: [...policy.secrets, ...added] };
  LATEST.set(policy, { key, extended });
  return extended;
}

function credentialsIn(text: string, rules: Rules, isResult: boolean): Secret[] {
  // The escapes of JSON would run into the values.
  const system = text.replace(/\\+[nrt]/g, "\n").replace(/\\+"/g, '"');
  const isForUser = ({ value, spans }: Secret): boolean =>
    ASKED_FOR.test(value) || spans.some(({ start }) => ISSUED.test(system.slice(Math.max(0, start - 200), start)));
  return inferPolicy({ system, public: rules.public, policy: rules.policy })
    .secrets.filter((secret) => secret.credential && secret.class === "secret" && !(isResult && isForUser(secret)))
    .map((secret) => ({ ...secret, rule: isResult ? TOOL_RESULT : secret.rule, spans: [] }));
}
