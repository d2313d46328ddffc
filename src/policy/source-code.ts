import type { Secret } from "../core/policy.js";
import { isCommonWord } from "./find-names.js";

/** A line that opens with a keyword and ends as a statement does, or that ends a call or a signature. */
const STATEMENT =
  /^[ \t]*(?:(?:export|import|const|let|def|function|return|if|for|class|type) .*[;{:,()]|.*\w\(.*[)>] ?[{;])\r?$/m;
const EXPRESSION = /^(?:!\(?|\$\{)?[\w$#.?()[\]]+$/;
const PATTERN = /^\/(?:\^|\*\*)|\\[dwW][*+]|\(\?:/;
const NAME_WORD = /[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])/g;

export function isProgram(text: string): boolean {
  return text.split("\n").some((line) => line.length < 256 && STATEMENT.test(line));
}

/** Whether a program's "key" is only a name or an expression that stands beside that word, such as `Uint8Array`. */
export function isSourceCode({ kind, value, spans }: Secret, program: string): boolean {
  const isLiteral = !value.startsWith("${") && spans.some(({ start }) => /["'`=]/.test(program.charAt(start - 1)));
  if (kind !== "key" || isLiteral) return false;
  if (!EXPRESSION.test(value)) return PATTERN.test(value);
  const words = (value.match(NAME_WORD) ?? []).filter(isCommonWord);
  return 5 * words.join("").length >= 2 * value.replace(/[\W_]/g, "").length;
}
