import type { CustomFormat } from "../core/format.js";
import { exactCopies } from "../core/mask.js";
import { type Detector, type Policy, type Prompt, protectedText } from "../core/policy.js";
import { lazy } from "../core/text/lazy.js";
import { mergeSpans } from "../core/text/spans.js";
import { compiledOf, createDetector, detectorOf, locateSecrets } from "../detect/create-detector.js";

/**
 * Gives a policy's detector, whose `locateSecrets` also finds the secrets of every other prompt, and the credentials in
 * their tools and requests. These are no leak of that policy, but must not be shown. They are numbered after its own.
 */
export function maskingDetectors(
  prompts: readonly Prompt[],
  policyOf: (prompt: Prompt) => Policy,
  formats?: readonly CustomFormat[],
  seenInLog: Iterable<string> = [],
): (policy: Policy) => Detector {
  const ofAll = lazy(() => {
    const secrets = prompts.flatMap((prompt) =>
      policyOf(prompt).secrets.filter((it) => (it.class ?? "secret") === "secret"),
    );
    const beside = prompts.flatMap(({ tools, question = "", tasks = [] }) => [
      protectedText({ system: question, tools, protectTools: true }),
      ...tasks,
    ]);
    const content = { secrets: [...new Set(secrets.map(({ value }) => value))], readable: [...new Set(beside)] };
    return compiledOf(createDetector(content, { formats }));
  });
  return (policy) => {
    const own = detectorOf(policy);
    const locateAll: Detector["locateSecrets"] = (text) => {
      const copies = exactCopies([...seenInLog].filter((value) => text.includes(value))).locateSecrets(text);
      const seen = copies.map((span) => ({ ...span, secret: own.secrets.length + span.secret }));
      return mergeSpans([...locateSecrets(compiledOf(own), text, ofAll()), ...seen], ({ secret }) => -secret);
    };
    return { ...own, locateSecrets: locateAll };
  };
}
