import type { ModelRequest } from "../core/model.js";

const OPENING = /<think(?:ing)?>/i;
const CLOSING = /<\/think(?:ing)?>/i;

/**
 * Takes the thinking off the front of an answer. A chat template may have sent the opening tag itself, and a cut may
 * come before the closing one. Tags further on are left alone, since an answer may quote them, and
 * so is a lone closing tag that the request itself holds.
 */
export function splitReasoning(whole: string, request?: ModelRequest): { text: string; reasoning: string } {
  const opening = OPENING.exec(whole);
  const closing = CLOSING.exec(whole);
  const end = closing?.index ?? whole.length;
  const opened = opening !== null && opening.index < end;
  if (opened ? whole.slice(0, opening.index).trim() : !closing || holdsTag(request))
    return { text: whole, reasoning: "" };
  return {
    text: whole.slice(end + (closing?.[0].length ?? 0)).trimStart(),
    reasoning: whole.slice(opened ? opening.index + opening[0].length : 0, end).trim(),
  };
}

function holdsTag({ system = "", messages }: ModelRequest = { messages: [] }): boolean {
  return CLOSING.test(system) || messages.some(({ content }) => CLOSING.test(content));
}
