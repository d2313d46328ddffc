import { LRUCache } from "lru-cache";
import type { Secret } from "../core/evidence.js";
import type { CustomFormat } from "../core/format.js";
import type { Policy } from "../core/policy.js";
import type { ProtectedContent } from "../core/prompt.js";
import { ClassMap } from "./class-map.js";
import { markConfidentialPassages } from "./confidential-passages.js";
import { findSecrets } from "./find-secrets.js";
import { Labels } from "./labels.js";
import { Marks } from "./marks.js";
import { outlineOf } from "./outline.js";
import { markPublicPassages } from "./public-passages.js";
import { markScriptedLines } from "./scripted-lines.js";
import { applyRules } from "./user-rules.js";

const MAX_CACHED = 64;
/** The detector's tables live as long as their policy, and are many times the size of its text. */
const MAX_CACHED_CHARS = 2_000_000;

/** Classes every part of a prompt. Each step overrides those before it: inference, the user's rules, then secrets. */
export function inferPolicy(content: ProtectedContent, formats: readonly CustomFormat[] = []): Policy {
  const text = content.system ?? "";
  const [outline, marks, classes] = [outlineOf(text), new Marks(text), new ClassMap(text)];
  markPublicPassages(text, outline, classes);
  markConfidentialPassages(text, outline, marks, classes);
  markScriptedLines(text, outline, marks, classes);
  const { secretPlaces, ...ruling } = applyRules(content, outline, classes);
  const secrets = findSecrets(
    { text, marks, labels: new Labels(text, outline), classes, ...ruling },
    content.secrets ?? [],
    secretPlaces,
  );
  for (const { spans, class: spanClass = "secret", rule = "declared" } of secrets.toReversed()) {
    for (const span of spans) {
      if (spanClass === "secret" || classes.at(span.start).rule === "default") classes.set(span, spanClass, rule);
    }
  }
  // They come last and have no span, so that stored evidence keeps its indexes and offsets.
  return { text, spans: classes.spans(), secrets: [...secrets, ...readableCredentials(content, secrets)], formats };
}

function readableCredentials({ readable = [], ...content }: ProtectedContent, known: readonly Secret[]): Secret[] {
  const values = new Set(known.map(({ value }) => value));
  return readable
    .flatMap((system) => inferPolicy({ system, public: content.public, policy: content.policy }).secrets)
    .filter(
      (secret) =>
        secret.credential && secret.class === "secret" && !values.has(secret.value) && values.add(secret.value),
    )
    .map((secret) => ({ ...secret, spans: [] }));
}

/** Keeps the policies that were used last. `key` must differ wherever the content does. */
export function policyCache(
  formats?: readonly CustomFormat[],
  max = MAX_CACHED,
): (content: ProtectedContent, key?: string) => Policy {
  const policies = new LRUCache<string, Policy, ProtectedContent>({
    max,
    maxSize: MAX_CACHED_CHARS,
    sizeCalculation: ({ text }, key) => 1 + Math.max(text.length, key.length),
    memoMethod: (_key, _stale, { context }) => inferPolicy(context, formats),
  });
  return (
    content,
    key = JSON.stringify([content.system, content.secrets, content.public, content.policy, content.readable]),
  ) => policies.memo(key, { context: content });
}
