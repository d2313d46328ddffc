import { LRUCache } from "lru-cache";
import type { CustomFormat } from "../core/format.js";
import type { Policy, ProtectedContent, Secret } from "../core/policy.js";
import { ClassMap } from "./class-map.js";
import { markConfidentialPassages } from "./confidential-passages.js";
import { findSecrets } from "./find-secrets.js";
import { allLabelsIn, Labels } from "./labels.js";
import { Marks } from "./mention.js";
import { outlineOf } from "./outline.js";
import { markPublicPassages, markScriptedLines } from "./public-passages.js";
import { grantsAccess, SECRET_RULES } from "./secret-rules.js";
import { isProgram, isSourceCode } from "./source-code.js";
import { applyRules } from "./user-rules.js";

const MAX_CACHED = 64;
/** The detector's tables live as long as their policy, and are many times the size of its text. */
const MAX_CACHED_CHARS = 2_000_000;
const SHAPES = SECRET_RULES.flatMap(({ kind, patterns = [] }) => (grantsAccess(kind) ? patterns : []));

/** Classes every part of a prompt. Each step overrides those before it: inference, the user's rules, then secrets. */
export function inferPolicy(content: ProtectedContent, formats: readonly CustomFormat[] = []): Policy {
  const text = content.system ?? "";
  const [outline, marks, classes] = [outlineOf(text), new Marks(text), new ClassMap(text)];
  markPublicPassages(text, outline, classes);
  markConfidentialPassages(text, outline, marks, classes);
  markScriptedLines(text, outline, marks, classes);
  const { secretPlaces, ...ruling } = applyRules(content, outline, classes);
  const survey = { text, marks, labels: new Labels(text, outline), classes, ...ruling };
  const secrets = findSecrets(survey, content.secrets ?? [], secretPlaces);
  for (const { spans, class: spanClass = "secret", rule = "declared" } of secrets.toReversed()) {
    for (const span of spans) {
      if (spanClass === "secret" || classes.at(span.start).rule === "default") classes.set(span, spanClass, rule);
    }
  }
  const readable = (content.readable ?? []).flatMap((each) => credentialsIn(each, content));
  return withSecrets({ text, spans: classes.spans(), secrets, formats }, readable);
}

/** A quick test. Without rules of the user's, a credential has a label or a known shape. */
export function mayHoldCredential(text: string): boolean {
  return allLabelsIn(text).length > 0 || hasKnownShape(text);
}

function hasKnownShape(text: string): boolean {
  return SHAPES.some((shape) => text.search(shape) >= 0);
}

/** The credentials in a text that the model reads beside its prompt, under the prompt's rules. */
export function credentialsIn(system: string, { public: open, policy, environment }: ProtectedContent): Secret[] {
  const { secrets } = inferPolicy({ system, public: open, policy, environment });
  const credentials = secrets.filter((secret) => secret.credential && secret.class === "secret");
  if (!isProgram(system)) return credentials;
  return credentials.filter((secret) => hasKnownShape(secret.value) || !isSourceCode(secret, system));
}

/** They come last and have no span, so that stored evidence keeps its indexes and offsets. */
export function withSecrets(policy: Policy, more: readonly Secret[]): Policy {
  const values = new Set(policy.secrets.map(({ value }) => value));
  const added = more.filter(({ value }) => !values.has(value) && values.add(value));
  const secrets = [...policy.secrets, ...added.map((secret) => ({ ...secret, spans: [] }))];
  return added.length === 0 ? policy : { ...policy, secrets };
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
