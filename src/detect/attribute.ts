import { type Attribution, type Detection, type Evidence, SPAN_CLASSES } from "../core/evidence.js";
import type { Policy, PolicySpan } from "../core/policy.js";
import { countBelow } from "../core/text/tables.js";
import { matchesOf } from "../core/text/view.js";
import { spanIndexAt } from "../policy/class-map.js";

const LINE_ENDS = new WeakMap<Policy, number[]>();

/** Names the class, rule and line of each piece of evidence, and gives the detection those of the first. */
export function attribute(policy: Policy, detection: Detection): Detection {
  const [first] = detection.evidence;
  if (!first) return detection;
  const evidence = detection.evidence.map((each) => Object.assign({}, each, attributionOf(policy, each)));
  return Object.assign({}, detection, { evidence }, attributionOf(policy, first));
}

function attributionOf(policy: Policy, { secret: index, prompt }: Evidence): Attribution {
  const secret = index === undefined ? undefined : policy.secrets[index];
  if (secret || !prompt) {
    const line = prompt && { line: lineAt(policy, prompt.start) };
    return { class: secret?.class ?? "secret", rule: secret?.rule ?? "declared", ...line };
  }
  // A passage is named by the most protected wording in it. A secret inside it has evidence of its own.
  const crossed = policy.spans.slice(spanIndexAt(policy, prompt.start), spanIndexAt(policy, prompt.end - 1) + 1);
  const rank = (span: PolicySpan): number => (span.class === "secret" ? 2.5 : SPAN_CLASSES.indexOf(span.class));
  const worst = crossed.reduce((best, span) => (rank(span) < rank(best) ? span : best));
  return { class: worst.class, rule: worst.rule, line: lineAt(policy, Math.max(worst.start, prompt.start)) };
}

function lineAt(policy: Policy, offset: number): number {
  const ends = LINE_ENDS.get(policy) ?? matchesOf(policy.text, /\n/g).map(({ index }) => index);
  LINE_ENDS.set(policy, ends);
  return 1 + countBelow(ends, ends.length, offset);
}
