import type { ToolDefinition } from "../core/prompt.js";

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

/** An answer's usage, with its numbers alone. A block repeats it, and any text in it could be what was blocked. */
export function countsOf(usage: unknown): JsonObject | undefined {
  if (!isObject(usage)) return undefined;
  const counts = Object.entries(usage).map(([key, item]) => [key, typeof item === "number" ? item : countsOf(item)]);
  return Object.fromEntries(
    counts.filter(([key, item]) => item !== undefined && /^[a-z][A-Za-z\d_]*$/.test(String(key))),
  );
}

/** The items of a list that number themselves, as choices do. Some servers leave the `index` out. */
export function indexed(items: unknown): [number, JsonObject][] {
  return objectsOf(items).map((item, position) => [Number(item.index ?? position), item]);
}

/** The text of a message's content: a string, or parts with a `text`. */
export function contentText(content: unknown): string {
  if (typeof content === "string") return content;
  const parts = Array.isArray(content) ? content : [content];
  return parts
    .map((part) => (isObject(part) ? part.text : part))
    .filter((text) => typeof text === "string")
    .join("\n");
}

/** A definition in any vendor's shape. A vendor's own tool, such as web search, has nothing to protect and gives none. */
export function toolDefinitions(tool: JsonObject): ToolDefinition[] {
  const definition = objectOf(tool.function ?? tool.custom ?? tool);
  const { name, description, parameters, input_schema, parametersJsonSchema, parameters_json_schema } = definition;
  if (typeof name !== "string") return [];
  const schema = parameters ?? input_schema ?? parametersJsonSchema ?? parameters_json_schema ?? definition.format;
  const own = { name, description: contentText(description), parameters: isObject(schema) ? schema : undefined };
  return [own, ...objectsOf(definition.tools).flatMap(toolDefinitions)];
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
