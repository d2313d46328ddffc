import { type JsonValue, query } from "jsonpath-rfc9535";
import { valueAt } from "../../core/json.js";
import { LIMITS } from "../../core/limits.js";

/** A wildcard, a descendant, or brackets with a filter, a slice, a list or a quoted name. */
const NEEDS_JSONPATH = /\*|\.\.|\[[^\]]*[?:,'"]/;
/** Any other key may be data, such as an id or a secret, so a path shows `*` in its place. */
const FIELD_NAME = /^[A-Za-z_][A-Za-z_-]{0,31}$/;

/** The values at a JSONPath, whose `$` may be left out. Throws if the path is malformed. */
export function valuesAt(json: unknown, path: string): unknown[] {
  if (NEEDS_JSONPATH.test(path)) {
    return query((json ?? null) as JsonValue, path.replace(/^(?=[.[])/, "$$").replace(/^(?!\$)/, "$$."));
  }
  const found = valueAt(json, ...stepsOf(path));
  return found === undefined ? [] : [found];
}

export function stepsOf(path: string): string[] {
  return path.replace(/^\$(?=[.[]|$)/, "").match(/[^.[\]]+/g) ?? [];
}

/** All the text at a path, or `undefined` if there is none. */
export function answerAt(json: unknown, path = ""): string | undefined {
  const isQuery = NEEDS_JSONPATH.test(path);
  const found = isQuery ? valuesAt(json, path) : withLaterMessages(json, stepsOf(path));
  // A plain path that ends at an object is one step short.
  if (!isQuery && !found.some((value) => [value].flat().every((item) => typeof item === "string"))) return undefined;
  const texts: string[] = [];
  forEachText(found, (text) => texts.push(text));
  return isQuery && texts.length === 0 ? undefined : texts.join("\n");
}

/**
 * `[0].text` is often written for an app that sent one message that day. When it sends several, the leak may be in any,
 * so the later ones of the same type and role are read too.
 */
function withLaterMessages(json: unknown, steps: readonly string[]): unknown[] {
  let found = [json];
  for (const step of steps) {
    found = found.flatMap((value) =>
      step === "0" && Array.isArray(value)
        ? value.filter((item) => typeof item === typeof value[0] && valueAt(item, "role") === valueAt(value[0], "role"))
        : [valueAt(value, step)],
    );
  }
  return found;
}

type Visitor = (text: string, path: string, parent: unknown) => void;

/** Visits every string in a JSON value, with a JSONPath that holds no data. */
export function forEachText(value: unknown, visit: Visitor, path = "$", depth = 0, parent?: unknown): void {
  if (typeof value === "string") visit(value, path, parent);
  if (typeof value !== "object" || value === null) return;
  if (depth > LIMITS.nestingDepth) throw new RangeError("The JSON is nested too deeply.");
  for (const [key, inner] of Object.entries(value)) {
    const step = !FIELD_NAME.test(key) ? "[*]" : key.includes("-") ? `['${key}']` : `.${key}`;
    forEachText(inner, visit, path + step, depth + 1, value);
  }
}
