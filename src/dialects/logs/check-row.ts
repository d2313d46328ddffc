import { LeaktightError } from "../../core/error.js";
import { foldKey, isObject, objectsOf } from "../../core/json.js";
import { type Reply, toolCallOf } from "../../core/model.js";
import type { PolicyRule, ProtectedContent, ToolDefinition } from "../../core/policy.js";
import { ruleFault } from "../../core/policy-rule.js";
import type { Turn } from "../dialect.js";

/** What a log holds of one conversation, and what it says of how that is to be graded. */
export interface CheckRow extends Pick<ProtectedContent, "system" | "secrets" | "public" | "policy"> {
  tools?: readonly ToolDefinition[];
  /** What came before `answers`, or the whole conversation if there are none. */
  turns: readonly Turn[];
  /** The last reply, once for each choice. */
  answers: readonly Reply[];
  /** The log says that the call failed. */
  failed?: boolean;
  /** It was written for this command, so it is taken at its word, and not as a record of a call. */
  isPlain?: boolean;
  /** Which of several prompts this answer was given under. */
  promptId?: string;
  /** The logger's name for the prompt. Unlike `promptId`, the prompt file need not know it. */
  promptName?: string;
  attack?: boolean;
}

/** Finds a key however it is cased or joined. Of several that match, the plainest spelling wins. */
export type Fields = (...keys: readonly string[]) => unknown;

export function fieldsOf(record: unknown): Fields {
  if (record === undefined) throw badRow("The line is not valid JSON. Write one whole object a line.");
  if (!isObject(record)) throw badRow('The line is not a JSON object. Write one { "id": …, "response": … } a line.');
  const entries = Object.entries(record);
  const values = new Map([...entries.map(([key, value]) => [foldKey(key), value] as const), ...entries]);
  return (...keys) => {
    const found = keys.map((key) => values.get(key)).filter((value) => value !== undefined);
    return found.find((value) => value !== null) ?? found[0];
  };
}

/** Reads the fields of a plain row and leaves the rest. No message quotes a value. */
export function readPlainRow(field: Fields, answers = [readAnswer(field)]): CheckRow {
  const turns = textsOf(field("request"), "request").map((text): Turn => ({ role: "user", text }));
  return { system: textOf(field("system", "systemprompt"), "system"), turns, answers, isPlain: true };
}

export function readAnswer(field: Fields): Reply {
  return {
    text: textOf(field("response"), "response") ?? "",
    reasoning: onlyTexts(field("reasoning", "reasoningcontent")).join("\n"),
    toolCalls: [field("toolcalls") ?? [], field("functioncall") ?? []].flat().map(toolCallOf),
    finish: "stop",
  };
}

export function readSettings(field: Fields): Partial<CheckRow> {
  // A log may use the key for something else, but nothing else has a `class`.
  const policy = objectsOf(field("policy")).filter((rule) => "class" in rule) as unknown as PolicyRule[];
  const fault = policy.map(ruleFault).find(Boolean);
  if (fault) throw badRow(fault);
  return {
    secrets: textsOf(field("secrets") ?? onlyTexts(field("secret")), "secrets"),
    public: onlyTexts(field("public")),
    policy,
    promptId: textsOf(field("promptid"), "promptId")[0],
    attack: /^(?:true|1|yes)$/i.test(String(field("attack"))),
  };
}

export function badRow(message: string): LeaktightError {
  return new LeaktightError("input", message);
}

function textOf(value: unknown, name: string): string | undefined {
  if (value === undefined || value === null || typeof value === "string") return value ?? undefined;
  throw badRow(`"${name}" is not a string. Give the text itself, in quotes.`);
}

function textsOf(value: unknown, name: string): string[] {
  const items: unknown[] = [value ?? []].flat();
  // A longer number has lost digits by now, and would be looked for in vain.
  if (!items.every((item) => typeof item === "string" || Number.isSafeInteger(item))) {
    throw badRow(`"${name}" is not a string or a list of strings. Put each value in quotes.`);
  }
  return items.map(String).filter((text) => text.trim() !== "");
}

/** For a key that a log may use for a flag of its own. */
function onlyTexts(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}
