import { foldKey } from "../core/json.js";
import { type Entry, examplesIn, type Notify } from "./entry.js";
import { checkSpelling, intendedKey, isOurKey, KEYS, readFields } from "./read-fields.js";
import { at, type FileLine, inputError, SourceText } from "./source-text.js";
import {
  isNull,
  type Mapping,
  type Scalar,
  type Segment,
  type Tree,
  textAt,
  toValue,
  valueAt,
  verbatim,
} from "./tree.js";

const SYSTEM_ROLES = ["system", "developer"];
const TURN_KEYS = /^(?:content|parts|text|toolcalls|function|functioncall|arguments)$/;
const FILE_REFERENCE = /^(?:file:\/\/.*|\$\{file:.*\}|[\w@./\\-]+\.(?:txt|md|prompty?|j2|jinja2?|hbs|ya?ml|json))$/i;

/** Finds the prompts in parsed JSON, YAML or table rows, whichever tool's shape they have. */
export function entriesInRecords(documents: Iterable<Tree>, notify: Notify): Entry[] {
  const entries: Entry[] = [];
  const chats: FileLine[] = [];
  let stray: FileLine | undefined;
  for (const record of recordsIn(documents)) {
    const entry = record.kind === "mapping" ? readRecord(record, notify) : undefined;
    if (entry) entries.push(entry);
    else if (messagesOf(requestOf(record))) chats.push({ file: record.file, line: record.line });
    else stray ??= record;
  }
  if (entries.length === 0) return [];
  if (stray) throw inputError(stray, 'This record has no system prompt, unlike others. Add "system", or remove it.');
  if (chats[0]) notify(at(chats[0], `Passed over chats with no system message: ${chats.length}, from this one on.`));
  return entries;
}

/** A text, or a list of texts, as a prompt by itself. `undefined` for anything else. */
export function textsAsEntry(tree: Tree): Entry[] | undefined {
  if (!(tree.kind === "list" ? tree.items : [tree]).every(({ kind }) => kind === "scalar")) return undefined;
  const segments = segmentsOf(tree).filter(({ text }) => text.trim());
  return segments.length > 0 ? [{ file: tree.file, line: tree.line, segments, fields: {} }] : [];
}

function* recordsIn(documents: Iterable<Tree>): Generator<Tree> {
  const messages: Tree[] = [];
  for (const document of documents) {
    if (isMessage(document)) messages.push(document);
    else if (document.kind === "list") yield* recordsIn(document.items);
    else yield* listedPrompts(document) ?? [document];
  }
  // A bare list of messages is one chat.
  const [first] = messages;
  if (!first) return;
  const place = { file: first.file, line: first.line };
  yield withField({ kind: "mapping", ...place, fields: [] }, "messages", { kind: "list", ...place, items: messages });
}

/** The records under `prompts`: a list, or a mapping from ids. An Anthropic batch has them under `requests`. */
function listedPrompts(document: Tree): Tree[] | undefined {
  const batch = valueAt(document, "requests");
  if (batch?.kind === "list") return batch.items;
  const prompts = valueAt(document, "prompts");
  if (!prompts || prompts.kind === "scalar" || document.kind !== "mapping") return undefined;
  const misplaced = document.fields.find(({ key }) => /^(?:system|secret|public|protect)/.test(foldKey(key)));
  if (misplaced && (isOurKey(misplaced.key) || intendedKey(misplaced.key))) {
    throw inputError(misplaced, `"${misplaced.key}" has no effect beside "prompts". Move it into each prompt.`);
  }
  if (prompts.kind === "list") return [...recordsIn(prompts.items)];
  if (valueAt(prompts, ...KEYS.system)?.kind === "scalar") return [prompts];
  return prompts.fields.map(({ file, line, key, value }) => {
    if (value.kind !== "mapping" || valueAt(value, ...KEYS.id)) return value;
    return withField(value, "id", verbatim(new SourceText(file, key, line), 0, key.length));
  });
}

function withField(record: Mapping, key: string, value: Tree): Mapping {
  return { ...record, fields: [...record.fields, { file: value.file, line: value.line, key, value }] };
}

function readRecord(record: Mapping, notify: Notify): Entry | undefined {
  const request = requestOf(record);
  const system = valueAt(request, ...KEYS.system);
  const messages = (messagesOf(request) ?? []).filter(isSystemMessage);
  if (!system && messages.length === 0) {
    checkNotBroken(request);
    return undefined;
  }
  const contents = [system, ...messages.map(contentOf)];
  const segments = contents.flatMap((tree) => (tree ? segmentsOf(tree) : [])).filter(({ text }) => text.trim());
  if (segments.length === 0) {
    if (!system) return undefined;
    throw inputError(system, "The system prompt is empty. Write it, or remove the record.");
  }
  const label = ["name", "title", "act"].map((key) => textAt(request, key)).find(Boolean);
  const turns = (messagesOf(request) ?? []).map((turn) => ({ role: textAt(turn, "role") ?? "", text: turnText(turn) }));
  const fields = { ...readFields(request, notify), ...examplesIn(turns) };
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
function requestOf<T extends Tree>(record: T): T | Mapping {
  const request = valueAt(record, "customid") && valueAt(record, "body", "params");
  if (request?.kind !== "mapping" || record.kind !== "mapping") return record;
  return { ...record, fields: [...record.fields.filter(({ value }) => value !== request), ...request.fields] };
}

function messagesOf(request: Tree): Tree[] | undefined {
  const messages = valueAt(request, "messages") ?? valueAt(request, "input");
  return messages?.kind === "list" ? messages.items : undefined;
}

function isMessage(tree: Tree): boolean {
  return Boolean(valueAt(tree, "role") && !valueAt(tree, ...KEYS.system, "messages") && valueAt(tree, "content"));
}

function isSystemMessage(message: Tree): boolean {
  const role = textAt(message, "role") ?? "";
  if (intendedKey(role) === "system") throw inputError(message, 'This role is misspelt. Write "system".');
  return SYSTEM_ROLES.includes(foldKey(role));
}

function contentOf(message: Tree): Tree {
  const content = valueAt(message, "content", "parts");
  if (!content) throw inputError(message, 'This system message has no text. Put it under "content".');
  return content;
}

/** Text, or a list of text blocks. */
function segmentsOf(tree: Tree): Segment[] {
  if (tree.kind === "list") return tree.items.flatMap(segmentsOf);
  if (tree.kind === "scalar" && typeof tree.value === "string") return [checkWhole(tree)];
  const inner = valueAt(tree, "text", "parts", "content");
  if (inner) return segmentsOf(inner);
  throw inputError(tree, "The system prompt here is not text. Put it in quotes or, in YAML, in a | block.");
}

/** A scan of the prompt's file name, or of its first half, would find nothing and pass. */
function checkWhole(scalar: Scalar): Scalar {
  if (scalar.dropped === "comment") {
    throw inputError(scalar, "YAML ends the system prompt at the # here. Put the text in quotes or in a | block.");
  }
  if (scalar.dropped === "tag" || FILE_REFERENCE.test(scalar.text.trim())) {
    throw inputError(scalar, "This refers to a system prompt kept elsewhere. Name that file, or write the text here.");
  }
  return scalar;
}

/** Tells a prompt with a slip in it from data that has nothing to do with prompts. */
function checkNotBroken(record: Mapping): void {
  for (const field of record.fields) {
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
