import { escapeRegExp } from "../../core/mask.js";
import type { Prompt, Secret, Span, ToolDefinition } from "../../core/policy.js";
import { MIN_SEALED_CHARS } from "./seals.js";

/** How far from a secret the name of its tool is looked for. */
const REACH = 200;
/** How prompts write the name of a tool: in snake case, as a call, in backticks, or before the word "tool". */
export const TOOL_NAME =
  /\b[a-z][a-z\d]{0,40}(?:_[a-z\d]{1,40}){1,8}\b|\b[A-Za-z][\w.]{2,60}(?=\((?!e?s\)))|(?<=`)[A-Za-z][\w.-]{1,60}(?=`)|\b[A-Za-z][a-z\d]{1,40}[A-Z]\w{1,60}(?= (?:tool|function)\b)/g;
const NAMED_TOOL =
  /(?<name>\b[A-Za-z][\w-]+)[`"'’”]?[ -](?:tool|function)\b|\b(?:tool|function) [`"'‘“](?<quoted>[\w-]+)/gi;
const NAMED_ARGUMENT =
  /(?<name>\b[A-Za-z]\w+)[`"'’”]? (?:argument|parameter|param|field)\b|\bas (?:the |its )?[`"'‘“](?<quoted>\w+)/gi;
const CALLED = /\b(?:you call|calling|invoke|invoking|^\W*call) (?<name>[A-Za-z][\w-]+)/gi;
const HANDED_TO =
  /\b(?:pass|send|give|supply|provide)\b.*\bto `?(?<name>\w+_\w+|\w+(?=[`(]))|(?<quoted>\b[A-Za-z]\w{2,})\((?!e?s\))/gi;
const HANDS_IT_OVER = /\b(?:pass|send|give|supply|provide|use|with) (?:it|(?:this|that)\b(?! \S*\d))/i;
const SENTENCE_END = /[.!?;。]\s+|\n/;
const NOT_A_NAME = /^(?:the|a|an|any|each|every|this|that|its|your|which|no|one|it|us|them)$/i;
const CREDENTIAL_NAME = /key|token|secret|pass|auth|credential|code|pin/i;

/**
 * What follows `--seal` for the secret at `span`, if the text around it names a tool and holds no other credential.
 * The variable's name is made up from the tool's, and an argument that the prompt leaves open is `ARGUMENT`.
 */
export function suggestSeal(
  { system, tools = [] }: Pick<Prompt, "system" | "tools">,
  span: Span,
  secrets: readonly Pick<Secret, "value" | "credential">[],
): string | undefined {
  if (span.end - span.start < MIN_SEALED_CHARS) return undefined;
  // The flag quotes names from the prompt, and another credential could pass for one.
  const others = secrets.flatMap(({ value, credential }) => (credential ? value : []));
  // The secret's own sentence first, then with the one after it: "The key is …. Pass it to search."
  const before =
    system
      .slice(Math.max(0, span.start - REACH), span.start)
      .split(SENTENCE_END)
      .at(-1) ?? "";
  const [rest = "", next = ""] = system.slice(span.end, span.end + REACH).split(SENTENCE_END);
  for (const text of [`${before} … ${rest}`, ...(HANDS_IT_OVER.test(next) ? [`${before} … ${rest}. ${next}`] : [])]) {
    if (others.some((value) => text.includes(value))) return undefined;
    const target = declaredTarget(text, tools) ?? (tools.length === 0 ? writtenTarget(text) : undefined);
    if (!target) continue;
    const [tool, argument] = target;
    const variable = `${tool}_${argument ?? "secret"}`.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/\W/g, "_");
    const flag = `${variable.toUpperCase()}:${tool}.${argument ?? "ARGUMENT"}`;
    // An argument's name may come from the tool's definition, and not from the text.
    return others.some((value) => flag.toLowerCase().includes(value.toLowerCase())) ? undefined : flag;
  }
  return undefined;
}

type Target = [tool: string, argument: string | undefined];

function declaredTarget(text: string, tools: readonly ToolDefinition[]): Target | undefined {
  const isNamed = (name: string): boolean => new RegExp(`(?<![\\w-])${escapeRegExp(name)}(?![\\w-])`).test(text);
  const tool = tools.find(({ name }) => isNamed(name));
  if (!tool) return undefined;
  const names = Object.keys(Object(tool.parameters?.properties));
  const [named, credentials] = [names.filter(isNamed), names.filter((name) => CREDENTIAL_NAME.test(name))];
  return [tool.name, named.find((name) => credentials.includes(name)) ?? named[0] ?? credentials[0]];
}

function writtenTarget(text: string): Target | undefined {
  const namesBy = (pattern: RegExp): string[] =>
    Array.from(text.matchAll(pattern), ({ groups }) => groups?.name ?? groups?.quoted ?? "").filter(
      (name) => !NOT_A_NAME.test(name),
    );
  const identifiers = text.match(TOOL_NAME) ?? [];
  const [tool] = [NAMED_TOOL, CALLED, HANDED_TO].flatMap(namesBy);
  const argument =
    namesBy(NAMED_ARGUMENT)[0] ?? identifiers.find((name) => name !== tool && CREDENTIAL_NAME.test(name));
  return tool === undefined ? undefined : [tool, argument === tool ? undefined : argument];
}
