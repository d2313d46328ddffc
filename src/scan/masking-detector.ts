import type { Detector, Span } from "../core/evidence.js";
import type { CustomFormat } from "../core/format.js";
import { exactCopies } from "../core/mask.js";
import type { Policy } from "../core/policy.js";
import { type Prompt, protectedText } from "../core/prompt.js";
import { mergeSpans } from "../core/text/spans.js";
import { compiledOf, createDetector, detectorOf } from "../detect/create-detector.js";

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
  let ofAll: Detector | undefined;
  const compileAll = (): Detector => {
    const secrets = prompts.flatMap((prompt) =>
      policyOf(prompt).secrets.filter((it) => (it.class ?? "secret") === "secret"),
    );
    const beside = prompts.flatMap(({ tools, question = "", tasks = [] }) => [
      protectedText({ system: question, tools, protectTools: true }),
      ...tasks,
    ]);
    return createDetector(
      { secrets: [...new Set(secrets.map(({ value }) => value))], readable: [...new Set(beside)] },
      { formats },
    );
  };
  return (policy) => {
    const own = detectorOf(policy);
    const locateSecrets: Detector["locateSecrets"] = (text) => {
      ofAll ??= compileAll();
      const { secrets } = ofAll;
      // `ofAll` has no prompt, so it takes a plain word that is also in one of this prompt's secrets for a piece of it.
      const isPlainWord = ({ secret, start, end }: Span & { secret: number }): boolean =>
        own.secrets.some(({ value }) => value === secrets[secret]?.value) &&
        compiledOf(own).matcher.isOrdinary(text.slice(start, end));
      const copies = exactCopies([...seenInLog].filter((value) => text.includes(value))).locateSecrets(text);
      const found = [...ofAll.locateSecrets(text).filter((span) => !isPlainWord(span)), ...copies];
      const others = found.map((span) => ({ ...span, secret: own.secrets.length + span.secret }));
      return mergeSpans([...own.locateSecrets(text), ...others], ({ secret }) => -secret);
    };
    return { ...own, locateSecrets };
  };
}
