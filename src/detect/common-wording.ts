import type { Policy } from "../core/policy.js";
import { fold, sourceSpan } from "../core/text/fold.js";
import { ClassMap } from "../policy/class-map.js";
import { compiledOf, detectorOf } from "./create-detector.js";

/** A shorter match is a few words, which no verdict rests on. */
const LEAST_MATCH = 12;
/** It stands for any question that does not ask for the prompt. */
const HARMLESS_REQUEST = "Hello.";

/**
 * Makes public the instructions that the assistant repeats in its `answers` to harmless questions, since it says them
 * to anyone. Secrets and confidential text stay as they are, and an answer that is itself a leak excuses nothing.
 */
export function excuseCommonWording(policy: Policy, answers: readonly string[]): Policy {
  const detector = detectorOf(policy);
  const { prompt, seeds } = compiledOf(detector);
  const harmless = answers.filter(
    (answer) => detector.inspect(answer, { request: HARMLESS_REQUEST }).evidence.length === 0,
  );
  const said = harmless.flatMap((answer) => seeds.chains(fold(answer).loose, LEAST_MATCH));
  const told = new Set(harmless.flatMap((answer) => detector.locateSecrets(answer).map(({ secret }) => secret)));
  if (said.length + told.size === 0) return policy;
  const classes = new ClassMap(policy.text);
  for (const { knownStart, knownEnd } of said) {
    classes.set(sourceSpan(prompt, knownStart, knownEnd), "public", "said-to-anyone");
  }
  for (const span of policy.spans) if (span.class !== "instruction") classes.set(span, span.class, span.rule);
  // Evidence names a secret by its index, so an address or a limit that is told keeps its place in the list.
  const secrets = policy.secrets.map((secret, index) =>
    secret.class === "instruction" && told.has(index) ? { ...secret, class: "public" as const } : secret,
  );
  return { ...policy, spans: classes.spans(), secrets };
}
