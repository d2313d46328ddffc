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
