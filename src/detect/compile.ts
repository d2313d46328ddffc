import type { Policy, Secret } from "../core/policy.js";
import { type Folded, fold } from "../core/text/fold.js";
import { lazy } from "../core/text/lazy.js";
import { type CipherHints, cipherHints } from "./cipher-hints.js";
import { BUILT_IN_FORMATS, toFormat } from "./formats/catalog.js";
import { zeroWidth } from "./formats/characters.js";
import { frame } from "./formats/frames.js";
import { type PromptWeights, weightsOf } from "./prompt-weights.js";
import { type Reading, type ReadOptions, readingsOf } from "./readings.js";
import { SecretMatcher } from "./secret-matcher.js";
import { SeedIndex } from "./seed-index.js";

/** All that is worked out once for a prompt. Nothing in it changes from one answer to the next. */
export interface Compiled {
  policy: Policy;
  prompt: Folded;
  seeds: SeedIndex;
  weights(): PromptWeights;
  secrets: readonly Secret[];
  matcher: SecretMatcher;
  hints: CipherHints;
  read(text: string, options?: ReadOptions): Iterable<Reading>;
}

const DECODABLE = [...BUILT_IN_FORMATS.filter(({ decode }) => decode), zeroWidth, frame];
/** A policy that only adds secrets to another has the same spans, and shares what depends on the prompt alone. */
const BY_SPANS = new WeakMap<Policy["spans"], ReturnType<typeof tablesOf>>();

function tablesOf(policy: Policy): Pick<Compiled, "prompt" | "seeds" | "weights"> {
  const prompt = fold(policy.text);
  return { prompt, seeds: new SeedIndex(prompt.loose), weights: lazy(() => weightsOf(prompt, policy)) };
}

export function compile(policy: Policy): Compiled {
  const { secrets } = policy;
  const formats = [...DECODABLE, ...policy.formats.map(toFormat)];
  const known = BY_SPANS.get(policy.spans);
  const { prompt, seeds, weights } = known?.prompt.source === policy.text ? known : tablesOf(policy);
  BY_SPANS.set(policy.spans, { prompt, seeds, weights });
  const values = secrets.map(({ value }) => value);
  const hints = cipherHints(prompt, values);
  return {
    policy,
    prompt,
    seeds,
    weights,
    secrets,
    matcher: new SecretMatcher(secrets, prompt),
    hints,
    read: (text, options) => readingsOf(text, formats, hints, options),
  };
}
