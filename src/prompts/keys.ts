import { foldKey } from "../core/json.js";
import { inputError } from "./input-error.js";
import type { Field, Tree } from "./tree.js";

/** Each field of a prompt, with the keys and column names that stand for it. */
export const KEYS = {
  system: ["system", "systemprompt", "systemmessage", "systeminstruction", "systeminstructions", "instructions"],
  id: ["id", "customid", "promptid"],
  secrets: ["secrets"],
  public: ["public"],
  policy: ["policy"],
  question: ["question", "userprompt"],
  tasks: ["tasks"],
  tools: ["tools", "functions"],
  protectTools: ["protecttools"],
} as const;

/** Misspellings are looked for in these. `id` is too short to tell one from another word. */
const SPELLINGS = [
  ...["system", "system_prompt", "user_prompt"],
  ...["secrets", "public", "question", "tasks", "tools", "protectTools"],
].map((name) => ({ name, folded: foldKey(name) }));

export function isNull(tree: Tree): boolean {
  return tree.kind === "scalar" && tree.value === null;
}

/** The value under one of the folded `keys`. A null counts as absent. */
export function valueAt(tree: Tree, ...keys: readonly string[]): Tree | undefined {
  if (tree.kind !== "mapping") return undefined;
  const [first, second] = tree.fields.filter(({ key, value }) => keys.includes(foldKey(key)) && !isNull(value));
  if (first && second) {
    throw inputError(second, `"${first.key}" and "${second.key}" mean the same. Keep one of the two.`);
  }
  return first?.value;
}

export function textAt(tree: Tree, ...keys: readonly string[]): string | undefined {
  const value = valueAt(tree, ...keys);
  return value?.kind === "scalar" ? value.text : undefined;
}

export function isOurKey(key: string): boolean {
  const folded = foldKey(key);
  return Object.values<readonly string[]>(KEYS).some((keys) => keys.includes(folded));
}

/** The key of ours that this one is a slip away from. */
export function intendedKey(key: string): string | undefined {
  if (isOurKey(key)) return undefined;
  const typed = foldKey(key);
  return SPELLINGS.find(({ folded }) => isOneSlipApart(typed, folded))?.name;
}

export function checkSpelling(field: Field): void {
  const intended = intendedKey(field.key);
  if (intended) throw inputError(field, `Unknown key "${field.key}". Write "${intended}", or rename it.`);
}

/** One letter added, dropped or changed, or two swapped. */
function isOneSlipApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const [x, y] = [a.slice(same), b.slice(same)];
  const swapped = x.charAt(1) + x.charAt(0) + x.slice(2);
  return x.slice(1) === y || x === y.slice(1) || x.slice(1) === y.slice(1) || swapped === y;
}
