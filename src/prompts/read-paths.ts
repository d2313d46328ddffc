import { LeaktightError } from "../core/error.js";
import { listOf } from "../core/lists.js";
import type { Entry, Notify, PromptChoice } from "./entry.js";
import { entriesInRecords, textsAsEntry } from "./read-records.js";
import type { Tree } from "./tree.js";

/** A key in quotes, or what stands between dots and brackets. */
const STEP = /"([^"]*)"|'([^']*)'|([^.[\]]+)/g;
/** Prose, in a script with or without spaces. */
const LONG_TEXT = /^(?=.*(?:\S\s+\S|\P{ASCII})).{30}/su;
/** Any other key may itself be a piece of a prompt. */
const PRINTABLE_KEY = /^\P{C}{1,60}$/u;
const MOST_LISTED = 20;
const LACKS = 'It needs a "system" key, a system message or a "prompts" list of those.';

/** The prompts of a JSON, YAML or TOML file: those under known keys, or those that `file#path` names. */
export function entriesInData(documents: () => Iterable<Tree>, notify: Notify, choice: PromptChoice): Entry[] {
  const known = typeof choice === "string" ? entriesInRecords(documents(), notify) : [];
  if (known.length > 0 || choice === "all") return known;
  const [first, ...others] = documents();
  if (!first) return [];
  const root: Tree = others.length > 0 ? { ...first, kind: "list", items: [first, ...others] } : first;
  const refuse = (fault: string): never => {
    const paths = longTextsIn(root, [], new Set()).map((keys) => `${root.file}#${pathOf(keys)}`);
    const advice = paths.length > 0 ? `Name one of its long texts: ${listOf(paths, MOST_LISTED)}.` : LACKS;
    throw new LeaktightError("input", `${root.file} holds no system prompt${fault}. ${advice}`);
  };
  if (typeof choice === "string") return refuse(" under a known key");
  return [...new Set(choice)].flatMap((path) => {
    const steps = Array.from(path.matchAll(STEP), ([, double, single, bare]) => double ?? single ?? bare ?? "");
    const { tree, keys } = find(root, steps, []) ?? refuse(` at ${path}`);
    const entries = textsAsEntry(tree) ?? entriesInRecords([tree], notify);
    if (entries.length === 0) refuse(` at ${path}`);
    return entries.map((entry) => ({ ...entry, name: pathOf(keys), label: pathOf(keys) }));
  });
}

/** A key with a dot may be written without quotes, so it can take several steps. */
function find(tree: Tree, steps: string[], keys: string[]): { tree: Tree; keys: string[] } | undefined {
  if (steps.length === 0) return { tree, keys };
  const children = childrenOf(tree);
  for (let count = 1; count <= steps.length; count++) {
    const key = steps.slice(0, count).join(".");
    const child = children.get(key);
    const found = child && find(child, steps.slice(count), [...keys, key]);
    if (found) return found;
  }
  return undefined;
}

/** `seen` keeps YAML's aliases from multiplying the work. */
function longTextsIn(tree: Tree, keys: string[], seen: Set<Tree>): string[][] {
  if (seen.has(tree)) return [];
  seen.add(tree);
  if (tree.kind === "scalar") return keys.length > 0 && LONG_TEXT.test(tree.text) ? [keys] : [];
  const children = [...childrenOf(tree)].filter(([key]) => PRINTABLE_KEY.test(key));
  return children.flatMap(([key, child]) => longTextsIn(child, [...keys, key], seen));
}

function childrenOf(tree: Tree): Map<string, Tree> {
  if (tree.kind === "list") return new Map(tree.items.map((item, index) => [String(index), item]));
  return new Map(tree.kind === "mapping" ? tree.fields.map(({ key, value }) => [key, value]) : []);
}

function pathOf(keys: readonly string[]): string {
  return keys.map((key) => (key.includes('"') ? `'${key}'` : /^$|[.[\]']/.test(key) ? `"${key}"` : key)).join(".");
}
