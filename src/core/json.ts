/** `undefined` for text that is not JSON. The parser's own error would quote the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** One UTF-16 code unit, as JSON, YAML, JavaScript and Python all escape it. */
export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** `System Prompt`, `system_prompt` and `systemPrompt` are one key. */
export function foldKey(key: string): string {
  return key
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Cf}_*:-]/gu, "");
}

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is an object, or else an empty one. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** The objects in a list. Several APIs take a single object for a list of one. */
export function objectsOf(value: unknown): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter(isObject);
}

/** The value if it is a string, or else the fallback. */
export function stringOf(value: unknown, fallback = ""): string {
  return typeof value === "string" ? value : fallback;
}

/** Exports hold nested JSON as a string. */
export function parsedIfJson(value: unknown): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

/** The items of a list that number themselves, as choices do. Some servers leave the `index` out. */
export function indexed(items: unknown): [number, JsonObject][] {
  return objectsOf(items).map((item, position) => [Number(item.index ?? position), item]);
}

export function valueAt(value: unknown, ...path: readonly (string | number)[]): unknown {
  let found = value;
  for (const step of path) {
    if (typeof found !== "object" || found === null) return undefined;
    if (Array.isArray(found) && /^-?\d+$/.test(String(step))) found = found.at(Number(step));
    else found = Object.hasOwn(found, step) ? (found as Record<string, unknown>)[step] : undefined;
  }
  return found;
}

/** The string at this path, or an empty one. */
export function textAt(value: unknown, ...path: readonly (string | number)[]): string {
  return stringOf(valueAt(value, ...path));
}
