// What the requests of several APIs have in common.

import { isObject, type JsonObject, objectOf, objectsOf } from "../core/json.js";
import type { ToolDefinition } from "../core/policy.js";
import type { Turn } from "./dialect.js";

export const TEXT_ONLY = "The guard reads only text. Ask for the text modality alone.";

export function hasMessages(body: unknown): body is JsonObject & { messages: JsonObject[] } {
  const { messages } = objectOf(body);
  return Array.isArray(messages) && messages.every((message) => typeof message?.role === "string");
}

/** The prompt that a request has in a field of its own, and then that in its messages. */
export function promptOf(own: unknown, messages: readonly JsonObject[]): string {
  const contents = [own, ...messages.filter(isPrompt).map(({ content }) => content)];
  return contents.flatMap((content) => contentText(content) || []).join("\n");
}

export function isPrompt({ role }: JsonObject): boolean {
  return /^(?:system|developer)$/i.test(String(role));
}

/** A user's message also carries the results of tools, which the user did not write. */
export function userTurns(content: unknown, results: readonly string[]): Turn[] {
  const turns = results.map((text): Turn => ({ role: "tool", text }));
  const text = contentText(content);
  return text === "" && turns.length > 0 ? turns : [...turns, { role: "user", text }];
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

/** Definitions in any vendor's shape. A vendor's own tool, such as web search, has nothing to protect and gives none. */
export function toolDefinitions(...lists: unknown[]): ToolDefinition[] {
  return lists.flatMap(objectsOf).flatMap(definitionsOf);
}

function definitionsOf(tool: JsonObject): ToolDefinition[] {
  const definition = objectOf(tool.function ?? tool.custom ?? tool);
  const { name, description, parameters, input_schema, parametersJsonSchema, parameters_json_schema } = definition;
  if (typeof name !== "string") return [];
  const schema = parameters ?? input_schema ?? parametersJsonSchema ?? parameters_json_schema ?? definition.format;
  const own = { name, description: contentText(description), parameters: isObject(schema) ? schema : undefined };
  return [own, ...toolDefinitions(definition.tools)];
}
