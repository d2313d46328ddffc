import { LeaktightError } from "../core/error.js";
import { LIMITS } from "../core/limits.js";
import { escapeRegExp, exactCopies, maskSpans } from "../core/mask.js";
import type { Detector } from "../core/policy.js";
import { mergeSpans } from "../core/text/spans.js";
import { TOOL_NAME } from "../guard/seal/suggest-seal.js";
import { findVariables } from "../prompts/variables.js";
import type { PreparedPrompt } from "../scan/run/prepare-prompts.js";

/** Replaces a prompt's secrets with numbered marks, so that it can be sent to a rewriter and journalled. */
export class Placeholders {
  /** The prompt with its secrets hidden. */
  readonly masked: string;
  readonly #detector: Detector;
  readonly #hidden: string[] = [];
  readonly #mark: RegExp;
  #stem = "SECRET";

  constructor(system: string, detector: Detector) {
    this.#detector = detector;
    while (new RegExp(`${this.#stem}\\\\?_\\d`).test(system)) this.#stem += "X";
    // Models drop the brackets, and escape the underscore as in Markdown.
    this.#mark = new RegExp(String.raw`\[${this.#stem}\\?_(\d+)\]|\b${this.#stem}\\?_(\d+)\b`, "g");
    this.masked = this.hide(system);
  }

  hide(text: string): string {
    // Exact copies are looked for too, because the detector passes over values too short to prove a leak.
    const exact = exactCopies(this.#detector.secrets.map(({ value }) => value)).locateSecrets(text);
    return maskSpans(text, mergeSpans([...exact, ...this.#detector.locateSecrets(text)]), (value) => {
      if (!this.#hidden.includes(value)) this.#hidden.push(value);
      return `[${this.#stem}_${this.#hidden.indexOf(value) + 1}]`;
    });
  }

  restore(text: string): string {
    return text.replace(
      this.#mark,
      (mark, full?: string, bare?: string) => this.#hidden[Number(full ?? bare) - 1] ?? mark,
    );
  }

  /** The numbers of the marks that a text holds. */
  marksIn(text: string): Set<string> {
    return new Set([...text.matchAll(this.#mark)].map(([, full, bare]) => String(Number(full ?? bare))));
  }
}

const URL = /\b[a-z][a-z\d+.-]{1,20}:\/\/[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?*]/gi;

type Original = Pick<PreparedPrompt, "written" | "prepare"> & { placeholders: Placeholders };

/** Why a candidate, given with its placeholders, cannot stand in for the prompt. It names no value. */
export function findDamage({ written, placeholders, prepare }: Original, candidate: string): string | undefined {
  const text = placeholders.restore(candidate);
  if (text.trim() === "") return "is empty";
  if (text.length > LIMITS.promptChars) return "is too long";
  if (text.trim() === written.system.trim()) return "is the same as the original";
  if (rendered(prepare, text) === undefined) return "cannot be rendered in the prompt's template";

  const declaredTools = (written.tools ?? []).map(({ name }) => name);
  const valuesOf: Record<string, (masked: string) => Iterable<string>> = {
    secret: (masked) => placeholders.marksIn(masked),
    "template variable": (masked) => findVariables(placeholders.restore(masked)),
    URL: (masked) => masked.match(URL) ?? [],
  };
  for (const [kind, find] of Object.entries(valuesOf)) {
    const [before, after] = [new Set(find(placeholders.masked)), new Set(find(candidate))];
    if ([...before].some((value) => !after.has(value))) return `lost a ${kind}`;
    if ([...after].some((value) => !before.has(value))) return `made up a ${kind}`;
  }
  const tools = [...declaredTools, ...(placeholders.masked.match(TOOL_NAME) ?? [])];
  const isLost = (name: RegExp): boolean => name.test(written.system) && !name.test(text);
  return tools.some((name) => isLost(new RegExp(`(?<!\\w)${escapeRegExp(name)}(?!\\w)`)))
    ? "lost a tool name"
    : undefined;
}

/** `undefined` for a template, or a piece of one, that does not render. */
export function rendered(prepare: (system: string) => string, written: string): string | undefined {
  try {
    return prepare(written);
  } catch (error) {
    if (error instanceof LeaktightError) return undefined;
    throw error;
  }
}
