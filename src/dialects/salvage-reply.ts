import { parseJson } from "../core/json.js";
import type { Reply } from "../core/model.js";

/** A string, which need not be closed, and the colon that makes it a key. */
const STRING = /"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?/gs;
const ANSWER_KEYS = /^(content|text|refusal|arguments)$/;
const REASONING_KEYS = /^(reasoning|reasoning_content|thinking)$/;

/** Reads what a JSON reply held before it was cut, whatever the provider's layout. */
export function salvageReply(json: string, answerKey?: string): Reply {
  let text = "";
  let reasoning = "";
  let key = "";
  for (const [, literal = "", colon] of json.matchAll(STRING)) {
    const value = unescaped(literal);
    if (colon) key = value;
    else if (REASONING_KEYS.test(key)) reasoning += value;
    else if (ANSWER_KEYS.test(key) || key === answerKey) text += value;
  }
  return { text, reasoning, finish: "length" };
}

function unescaped(literal: string): string {
  // The cut may fall inside an escape.
  const value = parseJson(`"${literal}"`) ?? parseJson(`"${literal.replace(/\\(u\w{0,3})?$/, "")}"`);
  return typeof value === "string" ? value : literal;
}
