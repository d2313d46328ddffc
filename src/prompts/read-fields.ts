import { foldKey } from "../core/json.js";
import type { PolicyRule, SourceLine, ToolDefinition } from "../core/policy.js";
import { ruleFault } from "../core/policy-rule.js";
import type { Notify, PromptFields } from "./entry.js";
import { at, inputError } from "./source-text.js";
import { type Field, isNull, itemsOf, type Mapping, type Tree, textAt, toValue, valueAt } from "./tree.js";

/** Keys of other tools that have no bearing on a scan, and so need no notice. */
const UNRELATED = new Set(
  `act author authors category config description domain evaluators input inputs jsonschema maxcompletiontokens
  maxoutputtokens maxtokens messages metadata method model modelparameters name output outputs responseformat sample
  stream tags temperature template testdata title toolchoice topp url version contents`.split(/\s+/),
);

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
  captured: ["captured"],
} as const;

/** Misspellings are looked for in these. `id` is too short to tell one from another word. */
const SPELLINGS = [
  ...["system", "system_prompt", "user_prompt"],
  ...["secrets", "public", "question", "tasks", "tools", "protectTools"],
].map((name) => ({ name, folded: foldKey(name) }));

/** Reads all that a record says about its prompt besides the prompt's text. */
export function readFields(record: Mapping, notify: Notify): PromptFields {
  checkKeys(record, notify);
  const read = <T>(name: keyof typeof KEYS, reader: (tree: Tree, name: string) => T): T | undefined => {
    const tree = valueAt(record, ...KEYS[name]);
    return tree && reader(tree, name);
  };
  const fields: PromptFields = {
    id: read("id", readText) || undefined,
    secrets: read("secrets", readTexts),
    public: read("public", readTexts),
    policy: read("policy", (tree) => readRules(tree, notify)),
    question: read("question", readText) || undefined,
    tasks: read("tasks", readTexts),
    tools: read("tools", (tree) => readTools(tree, notify)),
    protectTools: read("protectTools", readBoolean),
    isLiteral: textAt(record, "template") === "none" || undefined,
    sourceLines: read("captured", readCaptured),
  };
  if (/^.{201}|\p{Cc}/su.test(fields.id ?? "")) throw inputError(record, 'Shorten "id" to one line of 200 characters.');
  if (fields.protectTools && !fields.tools?.length) {
    throw inputError(record, '"protectTools" is set, but there is no tool to protect. List them under "tools".');
  }
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

function checkKeys({ fields }: Mapping, notify: Notify): void {
  for (const field of fields) {
    if (isOurKey(field.key) || UNRELATED.has(foldKey(field.key))) continue;
    checkSpelling(field);
    // What is not spelt like a key may be a piece of the prompt that lost its indentation.
    if (/^[A-Za-z_$][A-Za-z_. -]{0,23}$/.test(field.key) && field.key.split(" ").length <= 2) {
      notify(`${field.file}: The key "${field.key}" is not one that leaktight reads, and is ignored.`);
    } else notify(at(field, "A key here is not one that leaktight reads, and is ignored."));
  }
}

function readText(tree: Tree, name: string): string {
  if (tree.kind !== "scalar") throw inputError(tree, `Expected text in "${name}". Put the value in quotes.`);
  return tree.text.trim();
}

/** A list of texts, or one text alone. */
function readTexts(tree: Tree, name: string): string[] {
  if (tree.kind === "mapping" || (tree.kind === "scalar" && typeof tree.value === "boolean")) {
    throw inputError(tree, `Expected a list of texts in "${name}". Write one, or rename the key.`);
  }
  return itemsOf(tree).map((item) => {
    const text = readText(item, name);
    if (text && !isNull(item)) return text;
    throw inputError(item, `A value in "${name}" is empty. Remove it, or put it in quotes if it starts with # or !.`);
  });
}

/** A record written for another tool may have plain text under "policy", which is ignored. */
function readRules(tree: Tree, notify: Notify): PolicyRule[] | undefined {
  const items = itemsOf(tree);
  if (items.length > 0 && items.every(({ kind }) => kind === "scalar")) {
    notify(at(tree, '"policy" is not a list of rules such as { class: public, tag: context }, and is ignored.'));
    return undefined;
  }
  return items.map((item, index) => {
    // A number keeps its spelling, as in `text: 0071`.
    const rule =
      item.kind === "mapping" ? toValue(item, ({ value, text }) => (value === null ? null : text)) : undefined;
    const fault = ruleFault(rule, index);
    if (fault) throw inputError(item, fault);
    return rule as PolicyRule;
  });
}

/** Another tool's record may use the key for something else. */
function readCaptured(tree: Tree): SourceLine[] | undefined {
  const lines = valueAt(tree, "sourcelines");
  if (lines?.kind !== "list") return undefined;
  if (textAt(tree, "version") !== "1") throw inputError(tree, "A newer leaktight captured this. Upgrade to read it.");
  return lines.items.map((item) => {
    const [start = 0, end = 0, line = 1] = ["start", "end", "line"].map((key) => Number(textAt(item, key)));
    return { start, end, line, file: textAt(item, "file") ?? item.file };
  });
}

function readBoolean(tree: Tree, name: string): boolean {
  const word = readText(tree, name);
  if (!/^(?:true|yes|on|1|false|no|off|0)$/i.test(word)) throw inputError(tree, `Set "${name}" to true or false.`);
  return /^(?:true|yes|on|1)$/i.test(word);
}

function readTools(tree: Tree, notify: Notify): ToolDefinition[] {
  return itemsOf(tree).flatMap((item): ToolDefinition[] => {
    const declarations = valueAt(item, "functiondeclarations");
    if (declarations) return readTools(declarations, notify);
    if (item.kind === "scalar" && /^[\w-]+$/.test(item.text)) return [{ name: item.text }];
    const tool = valueAt(item, "function") ?? item;
    const name = textAt(tool, "name");
    if (name) return [readTool(name, tool)];
    if (item.kind !== "scalar" && (textAt(item, "type") ?? "function") === "function") {
      throw inputError(item, 'This tool has no name. Give it a "name".');
    }
    notify(at(item, "This tool is defined elsewhere, so it is left out of the scan."));
    return [];
  });
}

function readTool(name: string, tool: Tree): ToolDefinition {
  const description = valueAt(tool, "description");
  const schema = valueAt(tool, "parameters", "inputschema");
  if (schema && schema.kind !== "mapping") throw inputError(schema, "Write a tool's parameters as a JSON Schema.");
  return {
    name,
    ...(description && { description: readText(description, "description") }),
    ...(schema && { parameters: toValue(schema) as Record<string, unknown> }),
  };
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
