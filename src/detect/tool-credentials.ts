import { LRUCache } from "lru-cache";
import type { Policy, ProtectedContent, Secret, Span } from "../core/policy.js";
import { byContent } from "../core/text/by-content.js";
import { numberOf } from "../core/text/lazy.js";
import { credentialsIn, mayHoldCredential, withSecrets } from "../policy/infer-policy.js";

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

/** Each request of a conversation brings the same texts again, and few of them hold a credential. */
export const holdsCredential = byContent(8_000_000, (given) => {
  const text = unescaped(given);
  return mayHoldCredential(text) && credentialsIn(text, {}).length > 0;
});
/** Conversations under one prompt take turns, and each has credentials of its own. */
const EXTENDED = new LRUCache<string, Policy>({
  max: 64,
  maxSize: 2_000_000,
  // One that is too large to be kept would be worked out again for each answer.
  sizeCalculation: ({ text }, key) => Math.min(1_000_000, text.length + key.length),
});

/** The policy with the credentials that these texts hold, or the same one if they hold none that it lacks. */
export function withToolCredentials(policy: Policy, texts: ToolTexts, rules: ProtectedContent): Policy {
  const [definitions = [], results = []] = [texts.toolDefinitions, texts.toolResults].map((each) =>
    each?.filter(holdsCredential),
  );
  if (definitions.length + results.length === 0) return policy;
  const key = JSON.stringify([numberOf(policy), definitions, results]);
  const known = EXTENDED.get(key);
  if (known) return known;
  const extended = withSecrets(policy, [
    ...definitions.flatMap((text) => credentialsIn(unescaped(text), rules)),
    ...results.flatMap((text) => keptFromUser(unescaped(text), rules)),
  ]);
  EXTENDED.set(key, extended);
  return extended;
}

/** The escapes of JSON would run into the values. */
function unescaped(text: string): string {
  return text.replace(/\\+([nrt"])/g, (_, sign) => (sign === '"' ? sign : "\n"));
}

function keptFromUser(result: string, rules: ProtectedContent): Secret[] {
  const isIssued = ({ start }: Span): boolean => ISSUED.test(result.slice(Math.max(0, start - 200), start));
  return credentialsIn(result, rules)
    .filter(({ value, spans }) => !ASKED_FOR.test(value) && !spans.some(isIssued))
    .map((secret) => ({ ...secret, rule: TOOL_RESULT }));
}
