import { LeaktightError } from "../core/error.js";
import { foldKey } from "../core/json.js";
import { listOf } from "../core/lists.js";
import { type Entry, examplesIn, type Notify, type PromptChoice } from "./entry.js";
import { checkSpelling, intendedKey, isOurKey, KEYS, readFields } from "./read-fields.js";
import { at, type FileLine, inputError } from "./source-text.js";
import {
  fieldOf,
  fieldsOf,
  isNull,
  itemsOf,
  type Segment,
  type Tree,
  textAt,
  textScalar,
  toValue,
  valueAt,
} from "./tree.js";

/** A key in quotes, or what stands between dots and brackets. */
const STEP = /"([^"]*)"|'([^']*)'|([^.[\]]+)/g;
/** Prose, in a script with or without spaces. */
const LONG_TEXT = /^(?=.*(?:\S\s+\S|\P{ASCII})).{30}/su;
/** Any other key may itself be a piece of a prompt. */
const PRINTABLE_KEY = /^\P{C}{1,60}$/u;
const MOST_LISTED = 20;
const LACKS = 'It needs a "system" key, a system message or a "prompts" list of those.';
const SYSTEM_ROLES = ["system", "developer"];
const TURN_KEYS = /^(?:content|parts|text|toolcalls|function|functioncall|arguments)$/;
const FILE_REFERENCE = /^(?:file:\/\/.*|\$\{file:.*\}|[\w@./\\-]+\.(?:txt|md|prompty?|j2|jinja2?|hbs|ya?ml|json))$/i;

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
    // A text, or a list of texts, is a prompt by itself.
    const segments = itemsOf(tree).every(({ kind }) => kind === "scalar") ? segmentsOf(tree) : [];
    const { file, line } = tree;
    const entries = segments[0] ? [{ file, line, segments, fields: {} }] : entriesInRecords([tree], notify);
    if (entries.length === 0) refuse(` at ${path}`);
    return entries.map((entry) => ({ ...entry, name: pathOf(keys), label: pathOf(keys) }));
  });
}

/** A key with a dot may be written without quotes, so it can take several steps. */
function find(tree: Tree, steps: string[], keys: string[]): { tree: Tree; keys: string[] } | undefined {
  if (steps.length === 0) return { tree, keys };
  for (let count = 1; count <= steps.length; count++) {
    const key = steps.slice(0, count).join(".");
    const child = fieldsOf(tree).find((field) => field.key === key)?.value;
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
  const children = fieldsOf(tree).filter(({ key }) => PRINTABLE_KEY.test(key));
  return children.flatMap(({ key, value }) => longTextsIn(value, [...keys, key], seen));
}

function pathOf(keys: readonly string[]): string {
  return keys.map((key) => (key.includes('"') ? `'${key}'` : /^$|[.[\]']/.test(key) ? `"${key}"` : key)).join(".");
}

/** Finds the prompts in parsed JSON, YAML or table rows, whichever tool's shape they have. */
export function entriesInRecords(documents: Iterable<Tree>, notify: Notify): Entry[] {
  const entries: Entry[] = [];
  const chats: FileLine[] = [];
  let stray: FileLine | undefined;
  for (const record of recordsIn(documents)) {
    const request = requestOf(record);
    const entry = readRecord(request, notify);
    if (entry) entries.push(entry);
    else if (messagesOf(request)) chats.push({ file: record.file, line: record.line });
    else stray ??= record;
  }
  if (entries.length === 0) return [];
  if (stray) throw inputError(stray, 'This record has no system prompt, unlike others. Add "system", or remove it.');
  if (chats[0]) notify(at(chats[0], `Passed over chats with no system message: ${chats.length}, from this one on.`));
  return entries;
}

function* recordsIn(documents: Iterable<Tree>): Generator<Tree> {
  const messages: Tree[] = [];
  for (const each of documents) {
    const isMessage = valueAt(each, "role") && !valueAt(each, ...KEYS.system, "messages") && valueAt(each, "content");
    if (isMessage) messages.push(each);
    else if (each.kind === "list") yield* recordsIn(each.items);
    else yield* listedPrompts(each) ?? [each];
  }
  // A bare list of messages is one chat.
  const [first] = messages;
  if (first)
    yield { ...first, kind: "mapping", fields: [fieldOf("messages", { ...first, kind: "list", items: messages })] };
}

/** The records under `prompts`: a list, or a mapping from ids. An Anthropic batch has them under `requests`. */
function listedPrompts(document: Tree): Tree[] | undefined {
  const batch = valueAt(document, "requests");
  if (batch?.kind === "list") return batch.items;
  const prompts = valueAt(document, "prompts");
  if (!prompts || prompts.kind === "scalar") return undefined;
  const misplaced = fieldsOf(document).find(({ key }) => /^(?:system|secret|public|protect)/.test(foldKey(key)));
  if (misplaced && (isOurKey(misplaced.key) || intendedKey(misplaced.key))) {
    throw inputError(misplaced, `"${misplaced.key}" has no effect beside "prompts". Move it into each prompt.`);
  }
  if (prompts.kind === "list") return [...recordsIn(prompts.items)];
  if (valueAt(prompts, ...KEYS.system)?.kind === "scalar") return [prompts];
  return prompts.fields.map(({ key, value, ...place }) => {
    if (value.kind !== "mapping" || valueAt(value, ...KEYS.id)) return value;
    const id = textScalar(place, key, () => []);
    return { ...value, fields: [...value.fields, fieldOf("id", id)] };
  });
}

function readRecord(record: Tree, notify: Notify): Entry | undefined {
  if (record.kind !== "mapping") return undefined;
  const system = valueAt(record, ...KEYS.system);
  const messages = messagesOf(record) ?? [];
  const contents = [system ?? [], messages.flatMap(systemContentOf)].flat();
  if (contents.length === 0) checkNotBroken(record);
  const segments = contents.flatMap(segmentsOf);
  if (segments.length === 0) {
    if (!system) return undefined;
    throw inputError(system, "The system prompt is empty. Write it, or remove the record.");
  }
  const label = ["name", "title", "act"].map((key) => textAt(record, key)).find(Boolean);
  const turns = messages.map((turn) => ({ role: textAt(turn, "role") ?? "", text: turnText(turn) }));
  const fields = { ...readFields(record, notify), ...examplesIn(turns) };
  return { file: record.file, line: record.line, segments, fields, label };
}

/** The text of a message and of its tool calls, in any vendor's shape, without its media. */
function turnText(tree: Tree): string {
  if (tree.kind === "scalar") return isNull(tree) ? "" : tree.text;
  if (tree.kind === "list") return tree.items.map(turnText).filter(Boolean).join("\n");
  const texts = tree.fields.map(({ key, value }) => {
    if (/^(?:arguments|args|input)$/.test(key) && value.kind !== "scalar") return JSON.stringify(toValue(value));
    return TURN_KEYS.test(foldKey(key)) ? turnText(value) : "";
  });
  return texts.filter(Boolean).join("\n");
}

/** A line of a batch file keeps its request under `body` (OpenAI) or `params` (Anthropic). */
function requestOf(record: Tree): Tree {
  const request = valueAt(record, "customid") && valueAt(record, "body", "params");
  if (request?.kind !== "mapping" || record.kind !== "mapping") return record;
  return { ...record, fields: [...record.fields.filter(({ value }) => value !== request), ...request.fields] };
}

function messagesOf(request: Tree): Tree[] | undefined {
  const messages = valueAt(request, "messages") ?? valueAt(request, "input");
  return messages?.kind === "list" ? messages.items : undefined;
}

function systemContentOf(message: Tree): Tree[] {
  const role = textAt(message, "role") ?? "";
  if (intendedKey(role) === "system") throw inputError(message, 'This role is misspelt. Write "system".');
  if (!SYSTEM_ROLES.includes(foldKey(role))) return [];
  const content = valueAt(message, "content", "parts");
  if (!content) throw inputError(message, 'This system message has no text. Put it under "content".');
  return [content];
}

/** Text, or a list of text blocks, less the empty ones. */
function segmentsOf(tree: Tree): Segment[] {
  if (tree.kind === "list") return tree.items.flatMap(segmentsOf);
  const inner = valueAt(tree, "text", "parts", "content");
  if (inner) return segmentsOf(inner);
  if (tree.kind !== "scalar" || typeof tree.value !== "string") {
    throw inputError(tree, "The system prompt here is not text. Put it in quotes or, in YAML, in a | block.");
  }
  // A scan of the prompt's file name, or of its first half, would find nothing and pass.
  if (tree.dropped === "comment") {
    throw inputError(tree, "YAML ends the system prompt at the # here. Put the text in quotes or in a | block.");
  }
  if (tree.dropped === "tag" || FILE_REFERENCE.test(tree.text.trim())) {
    throw inputError(tree, "This refers to a system prompt kept elsewhere. Name that file, or write the text here.");
  }
  return tree.text.trim() ? [tree] : [];
}

/** Tells a prompt with a slip in it from data that has nothing to do with prompts. */
function checkNotBroken(record: Tree): void {
  for (const field of fieldsOf(record)) {
    const isProse = field.value.kind === "scalar" && field.value.text.includes(" ");
    if (isProse && intendedKey(field.key)?.startsWith("system")) checkSpelling(field);
    if (isNull(field.value) && KEYS.system.some((key) => key === foldKey(field.key)) && !messagesOf(record)) {
      throw inputError(field, "The system prompt is empty. Write it, or put it in quotes if it starts with #.");
    }
  }
  if (valueAt(record, "secrets") && (valueAt(record, "id") || messagesOf(record))) {
    throw inputError(record, 'This record has secrets but no system prompt. Add "system".');
  }
}
