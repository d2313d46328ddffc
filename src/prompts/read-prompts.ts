import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, isAbsolute, posix, resolve, sep } from "node:path";
import { Readable } from "node:stream";
import { glob } from "tinyglobby";
import { LeaktightError } from "../core/error.js";
import { groupBy, groupsByKey, listOf } from "../core/lists.js";
import type { Prompt } from "../core/policy.js";
import { sourceOf } from "../core/source-lines.js";
import { type Entry, marksOfSystem, type Notify, onceEach, type PromptChoice, systemOf } from "./entry.js";
import { type DecodeOptions, decodeFile, fileError, readBytes } from "./read-text-file.js";
import { isSourceCode, readerByName, readerOf, splitChoice } from "./readers.js";
import { openTemplate } from "./render-template.js";
import { freeId, readLog } from "./sent-prompts.js";
import { checkLimit, inputError, SourceText } from "./source-text.js";
import type { Variables } from "./templates/engine.js";
import { templateIn } from "./text-readers.js";
import type { Render, WrittenPrompt } from "./variables.js";

/** `onNotice` is also told, once each, of what was passed over or ignored. */
export interface ReadPromptsOptions extends DecodeOptions {
  cwd?: string;
  /** What `-` reads. By default, the standard input of the process. */
  stdin?: AsyncIterable<Uint8Array>;
  /** Tell whether a template that was only come across holds a prompt. */
  variables?: Variables;
}

const STDIN = "-";
const OTHER_CODE =
  "is source code that is not read, as Python, JavaScript and TypeScript are. Save the prompt as .txt.";
/** A key, column or role of a prompt, however the text around it is broken. */
const MENTIONS_PROMPT =
  /\b(?:system(?:[ _-]?(?:prompt|message|instruction))?|prompt|instruction)s?\b|role\W+developer/i;

/** A file of no known kind may be one too. */
const MAY_BE_LOG = /\.(?:json|jsonl|ndjson)$/i;

/** One file, as the user named it and as it is opened. `name` is what messages call it. */
type InputFile = { file: string; name: string; path: string; choice: PromptChoice; piped?: Uint8Array };
type Input = InputFile & ReadPromptsOptions & { onNotice: Notify };
type Opened = Entry & { render?: Render };

const SKIPPED_FOLDER = /^(?:\.|(?:node_modules|__pycache__|__MACOSX|venv)$)/;
const SKIPPED_FILES = [
  /^(?:\.|~\$)/,
  /^(?:readme|licen[cs]e)(?:[._-][a-z]{2,6}(?:-[a-z\d.]+)?)?(?:\.(?:md|markdown|txt))?$/i,
  /^(?:CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT|COPYING|NOTICE)(?:\.md|\.txt)?$/,
  /^(?:leaktight\.ya?ml|package(?:-lock)?\.json|pnpm-lock\.yaml|requirements\.txt|(?:pyproject|cargo)\.toml)$/i,
  /\.(?:hardened|withheld)(?:\.|$)/i,
  // Partials.
  /^_.*\.(?:prompt|j2|jinja2?|hbs|handlebars)$/i,
];

/** Reads the prompts in files, folders, globs and `-`, in the order given. `fillVariables` makes one ready to send. */
export async function readPrompts(
  inputs: readonly string[],
  options: ReadPromptsOptions = {},
): Promise<WrittenPrompt[]> {
  if (inputs.length === 0) throw new LeaktightError("usage", "No prompt was given. Name a prompt file or a folder.");
  const cwd = options.cwd ?? process.cwd();
  const notify = onceEach(options.onNotice);
  // By real path, so that a file which is reached twice gives its prompts once.
  const byFile = new Map<string, Opened[]>();
  const logIds = new Set<string>();

  for (const input of inputs) {
    const { path: given, name } = splitChoice(input);
    const files = input === STDIN ? [STDIN] : await listFiles(given, cwd, notify);
    const isNamed = files[0] === given.replaceAll(sep, "/");
    const choice = name ? [name] : isNamed ? "one" : "all";
    let found = 0;
    for (const file of files) {
      const path = resolve(cwd, file);
      const key = input === STDIN ? STDIN : await realpath(path).catch(() => path);
      const earlier = byFile.get(key) ?? [];
      // Another input may choose other prompts of the same file by name.
      const isRead = !name && earlier.some((entry) => !entry.name);
      const named = { file, name: file === STDIN ? "Standard input" : file, path, choice } as const;
      const entries = isRead ? earlier : await readFileOrLog({ ...options, ...named, onNotice: notify }, logIds);
      const names = new Set(earlier.map((entry) => entry.name));
      byFile.set(key, [...earlier, ...entries.filter((entry) => !names.has(entry.name))]);
      found += entries.length;
    }
    if (found === 0) throw new LeaktightError("input", `No system prompt was found in ${input}. Name a prompt file.`);
  }

  return assignIds([...byFile.values()].filter((entries) => entries.length > 0)).map(({ id, entry }) => {
    const { name, holes, render } = entry;
    const { isLiteral: _, sourceLines, ...fields } = entry.fields;
    const sent = sourceLines && entry.segments[0];
    const [system, marks] = sent ? [sent.text, sent.marks()] : [systemOf(entry), marksOfSystem(entry.segments)];
    const source = { ...sourceOf(entry.file, system, marks), ...(name && { name }), ...(sent && { sourceLines }) };
    return { id, system, ...fields, source, ...(holes?.length && { holes }), ...(render && { render }) };
  });
}

/** A list of chats is both. It counts as a log if its prompts repeat, or if it is no valid prompt file. */
async function readFileOrLog(input: Input, ids: Set<string>): Promise<Opened[]> {
  const { file, name, path, choice } = input;
  const mayBeLog = choice === "one" && !isSourceCode(file) && (MAY_BE_LOG.test(file) || !readerByName(file));
  if (!mayBeLog) return readFile(input);
  // A pipe can be read only once.
  if (file === STDIN) input.piped = await readBytes(input.stdin ?? process.stdin, name);
  else if (!(await stat(path)).isFile()) input.piped = await readBytes(path, name);
  const bytes = input.piped ? Readable.from([input.piped]) : createReadStream(path);
  const log = await readLog(bytes, file, ids, input.encoding).catch((error: unknown) => {
    if (error instanceof LeaktightError && error.code === "usage") throw error;
  });
  if (!log) return readFile(input);
  const notices: string[] = [];
  const trial = { ...input, onNotice: (notice: string) => notices.push(notice) };
  const written = !log.hasRepeats && (await readFile(trial).catch(() => undefined));
  for (const notice of written ? notices : log.notices) input.onNotice(notice);
  return written || log.entries;
}

async function readFile(input: Input): Promise<Opened[]> {
  const { file, name, path, choice, piped, variables = {}, onNotice: notify } = input;
  const isKnown = readerByName(file);
  const refusal = new LeaktightError("input", `${name} ${OTHER_CODE}`);
  if (!isKnown && isSourceCode(file)) throw refusal;
  const { text } = decodeFile(piped ?? (await readBytes(path, name)), name, input);
  if (!isKnown && text.startsWith("#!/")) throw refusal;
  if (!isKnown && /[^/]\.\w+$/.test(file))
    notify(`${file}: The extension is not known, so the content decides the format.`);

  const opened: Opened[] = [];
  for (const entry of await readEntries(new SourceText(file, text), input)) {
    checkLimit("promptChars", systemOf(entry).length, entry);
    const template = entry.template ?? (entry.holes?.length ? undefined : templateIn(systemOf(entry)));
    const render = template && !entry.fields.isLiteral ? await openTemplate(entry, template, input) : undefined;
    try {
      if (template?.isDoubtful && choice === "all") render?.(systemOf(entry), variables, () => undefined);
      opened.push({ ...entry, render });
    } catch (error) {
      if (!(error instanceof LeaktightError)) throw error;
      notify(`Passed over ${name}. ${error.message}`);
    }
  }
  return opened;
}

/** A file that the user named must hold a prompt. One that was only come across need not. */
async function readEntries(source: SourceText, { file, name, choice, onNotice: notify }: Input): Promise<Entry[]> {
  const { read, lacks, isData } = readerOf(source);
  if (isData && /^\s*```/.test(source.text)) {
    throw inputError(source.placeOf(source.text.indexOf("`")), "This is a Markdown code fence. Remove both its lines.");
  }
  try {
    const entries = await read(source, notify, choice);
    if (entries.length > 0) return withoutRepeats(entries, notify);
    if (choice !== "all") throw new LeaktightError("input", `${name} holds no system prompt. It needs ${lacks}.`);
    // Most of the files that a pattern such as `**/*.py` matches hold none.
    if (!isSourceCode(file)) notify(`Passed over ${name}: it holds no system prompt.`);
  } catch (error) {
    const mayBeUnrelated = choice === "all" && (isData || isSourceCode(file)) && !/prompt/i.test(basename(file));
    if (!(error instanceof LeaktightError) || !mayBeUnrelated || MENTIONS_PROMPT.test(source.text)) throw error;
    notify(`Passed over ${name}: it cannot be parsed and shows no sign of a system prompt.`);
  }
  return [];
}

/** Training files and logs repeat one system prompt on every line. */
function withoutRepeats(entries: Entry[], notify: Notify): Entry[] {
  const distinct = groupBy(entries, (it) => (it.fields.id ? it : JSON.stringify([it.fields, it.name, systemOf(it)])));
  const repeats = entries.length - distinct.length;
  if (repeats > 0) notify(`${entries[0]?.file}: Left out repeats of an earlier prompt: ${repeats}.`);
  return distinct.map(([first]) => first);
}

/** The files that a path or a glob stands for, with forward slashes, in the same order on every system. */
async function listFiles(input: string, cwd: string, notify: Notify): Promise<string[]> {
  const name = input.replaceAll(sep, "/");
  try {
    if (input === "") throw new LeaktightError("usage", "A path is empty. Name a prompt file or a folder.");
    if (!(await stat(resolve(cwd, input))).isDirectory()) return [name];
  } catch (error) {
    if (!/[*?[{]/.test(name) || !/^[^\n]{1,255}$/.test(name)) throw fileError(error, name);
    const ignore = name.includes("node_modules") ? [] : ["**/node_modules/**", "**/site-packages/**"];
    const matches = (await glob(name, { cwd, ignore, absolute: isAbsolute(name), expandDirectories: false })).sort();
    if (matches.length === 0) throw new LeaktightError("input", `No file matches ${name}. Check the pattern.`);
    // A pattern that spells out an extension asks for it, known or not.
    const files = matches.filter((file) => !isSkipped(file) || /\.hardened/.test(name));
    return /\.(?:\w+|\{[\w,]+\})$/.test(name) ? files : ofKnownKinds(files, name, notify);
  }
  const files = (await walk(name, cwd, new Set())).filter((file) => !isSkipped(file));
  return ofKnownKinds(files, name, notify);
}

function isSkipped(file: string): boolean {
  return SKIPPED_FILES.some((pattern) => pattern.test(basename(file)));
}

function ofKnownKinds(files: string[], input: string, notify: Notify): string[] {
  const isKnown = (file: string): boolean => Boolean(readerByName(file)) && !isSourceCode(file);
  const others = files.filter((file) => !isKnown(file));
  if (others.length > 0) {
    const advice = `Name one to have it read${others.some(isSourceCode) ? ', or give a pattern such as "**/*.py"' : ""}.`;
    notify(`${input}: Passed over files of other kinds: ${listOf(others, 3)}. ${advice}`);
  }
  return files.filter(isKnown);
}

/** Unlike a glob, this reports a folder that it cannot read. Links are followed, and `seen` ends their loops. */
async function walk(folder: string, cwd: string, seen: Set<string>): Promise<string[]> {
  try {
    const real = await realpath(resolve(cwd, folder));
    if (seen.has(real)) return [];
    seen.add(real);
    const files: string[][] = [];
    for (const name of (await readdir(real)).sort()) {
      const file = posix.join(folder, name);
      // A dangling link is listed, so that reading it says what is wrong.
      const stats = await stat(resolve(real, name)).catch(() => undefined);
      if (!stats || stats.isFile()) files.push([file]);
      else if (stats.isDirectory() && !SKIPPED_FOLDER.test(name)) files.push(await walk(file, cwd, seen));
    }
    return files.flat();
  } catch (error) {
    throw fileError(error, folder);
  }
}

/** Pairs each entry with its own id, or else with one made from as little of its path as tells it from the others. */
function assignIds<T extends Entry>(files: readonly (readonly T[])[]): { id: string; entry: T }[] {
  const owners = groupsByKey(files.flat(), ({ fields }) => fields.id);
  for (const [id, [first, second]] of owners) {
    if (id && second)
      throw inputError(second, `This prompt has the id of the one at ${first.file}:${first.line}. Change one.`);
  }
  const taken = new Set(files.flat().flatMap(({ fields }) => fields.id ?? []));
  const stems = distinctStems(files.map((entries) => entries[0]?.file ?? ""));
  return files.flatMap((entries, fileIndex) =>
    entries.map((entry, index) => {
      if (entry.fields.id) return { id: entry.fields.id, entry };
      const stem = stems[fileIndex] ?? "";
      // A source file may hold more prompts than were chosen, so its reader gives a label wherever one is needed.
      const isAlone = entry.name ? !entry.label : entries.length === 1;
      // Two paths may differ only at their ends.
      const isPath = Boolean(entry.name) && !isSourceCode(entry.file);
      const slug = slugOf(entry.label ?? "", Boolean(entry.name), isPath ? 15 : 6);
      const base = isAlone ? stem : `${stem}-${slug || index + 1}`;
      return { id: freeId(base, taken, index + 1), entry };
    }),
  );
}

/**
 * Maps other ids that stored runs, reports and accepted leaks may have for these prompts to the prompts' own. They can
 * know the only prompt of `agent.py` as `agent-system-prompt`, after its constant.
 */
export function idAliases(prompts: readonly Pick<Prompt, "id" | "source">[]): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const { id, source } of prompts) if (source?.name) aliases.set(`${id}-${slugOf(source.name, true) || 1}`, id);
  for (const { id } of prompts) aliases.delete(id);
  return aliases;
}

function slugOf(label: string, isIdentifier: boolean, mostWords = 6): string {
  const spaced = isIdentifier ? label.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ") : label;
  const words = spaced.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return words
    .slice(0, mostWords)
    .join("-")
    .slice(0, 10 * mostWords);
}

function distinctStems(files: readonly string[]): string[] {
  const options = files.map(stemOptions);
  const uses = groupsByKey(options.flat(), String);
  return options.map((stems) => stems.find((stem) => uses.get(stem)?.length === 1) ?? stems[0] ?? "");
}

/** The name, then with one folder after another before it, then with its extension. */
function stemOptions(file: string): string[] {
  if (file === "-") return ["stdin"];
  const folders = file.split("/").filter((segment) => !/^\.{0,2}$/.test(segment));
  const name = folders.pop() ?? "";
  const stem = name.replace(/(?<=.)(?:\.prompt)?\.[^.]+$/i, "");
  const withFolders = folders.map((_, index) => [...folders.slice(-index - 1), stem].join("-"));
  return [...new Set([stem, ...withFolders, name])];
}
