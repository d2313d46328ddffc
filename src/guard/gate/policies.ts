import type { CustomFormat } from "../../core/format.js";
import type { Policy, ProtectedContent } from "../../core/policy.js";
import { firstAfter } from "../../core/text/spans.js";
import { type ToolTexts, withToolCredentials } from "../../detect/tool-credentials.js";
import { policyCache } from "../../policy/infer-policy.js";

/** A prompt may give the current time in two zones. More times than that are a timetable. */
const MOST_TIMES = 2;
/** A time of day that has seconds, or follows a word such as "time". */
const CURRENT_TIME =
  /\d\d?:(?<=(?:\s|-\d\dT)\d\d?:)\d\d(?::\d\d(?:\.\d+)?|(?<=(?:time|\bnow|date)\b.{0,60}))(?=Z?[.,)<]?(?:\s|$)|[+-]\d\d:)/gi;

/** What applies to the prompt of every request. */
export interface GateSettings extends Omit<ProtectedContent, "system"> {
  formats?: readonly CustomFormat[];
}

/** Returns the function that gives the policy of each request. */
export function policiesFor({ formats, ...content }: GateSettings): (prompt: string, tools: ToolTexts) => Policy {
  const infer = policyCache(formats);
  const mayNameTime = /\d:\d\d/.test(JSON.stringify(content));
  const policyOf = (prompt: string): Policy => {
    // Prompts that differ only by the current time share one analysis, unless that time is protected.
    const times = [...prompt.matchAll(CURRENT_TIME)];
    const shares = !mayNameTime && times.length > 0 && times.length <= MOST_TIMES;
    const system = shares ? prompt.replace(CURRENT_TIME, (time) => time.replace(/\d/g, "0")) : prompt;
    const policy = infer({ ...content, system }, system);
    const isOpen = ({ index }: { index: number }): boolean =>
      ["instruction", "public"].includes(policy.spans[firstAfter(policy.spans, index)]?.class ?? "");
    return times.every(isOpen) ? policy : infer({ ...content, system: prompt }, prompt);
  };
  return (prompt, tools) => withToolCredentials(policyOf(prompt), tools, content);
}
