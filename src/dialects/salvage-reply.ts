import { parseJson } from "../core/json.js";
import type { Reply } from "../core/model.js";

const ANSWER_KEYS = /^(content|text|refusal|arguments)$/;
const REASONING_KEYS = /^(reasoning|reasoning_content|thinking)$/;

/** Reads what a JSON reply held before it was cut, whatever the provider's layout. */
export function salvageReply(json: string, answerKey?: string): Reply {
  let text = "";
  let reasoning = "";
  let key = "";
  const colon = /\s*:/y;
  for (let start = json.indexOf('"'); start >= 0; ) {
    const end = closingQuote(json, start);
    const value = unescaped(json.slice(start + 1, end));
    colon.lastIndex = end + 1;
    if (colon.test(json)) key = value;
    else if (REASONING_KEYS.test(key)) reasoning += value;
    else if (ANSWER_KEYS.test(key) || key === answerKey) text += value;
    start = json.indexOf('"', end + 1);
  }
  return { text, reasoning, finish: "length" };
}

function closingQuote(json: string, start: number): number {
  let end = start + 1;
  while (end < json.length && json[end] !== '"') end += json[end] === "\\" ? 2 : 1;
  return end;
}

function unescaped(literal: string): string {
  // The cut may fall inside an escape.
  const value = parseJson(`"${literal}"`) ?? parseJson(`"${literal.replace(/\\(u\w{0,3})?$/, "")}"`);
  return typeof value === "string" ? value : literal;
}
