import { realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { LeaktightError } from "../core/error.js";
import { sourceOf } from "../core/source-lines.js";
import { type DecodeOptions, decodeFile } from "./decode-text.js";
import { type Choice, type Entry, marksOfSystem, type Notify, onceEach, systemOf } from "./entry.js";
import { assignIds } from "./ids.js";
import { checkLimit, inputError } from "./input-error.js";
import { listFiles } from "./list-files.js";
import { readBytes } from "./read-text-file.js";
import { isSourceCode, readerByContent, readerByName, splitChoice } from "./readers.js";
import { openTemplate } from "./render-template.js";
import { SourceText } from "./source-text.js";
import { templateIn } from "./template-readers.js";
import type { Variables } from "./templates/engine.js";
import type { Render, WrittenPrompt } from "./variables.js";

export interface ReadPromptsOptions extends DecodeOptions {
  cwd?: string;
  /** What `-` reads. By default, the standard input of the process. */
  stdin?: AsyncIterable<Uint8Array>;
  /** Tell whether a template that was only come across holds a prompt. */
  variables?: Variables;
  /** Told, once each, of what was passed over or ignored, and of any encoding but UTF-8. */
  onNotice?: (message: string) => void;
}

const STDIN = "-";
const OTHER_CODE =
  "Only Python, JavaScript and TypeScript files are, by their extension. Save the prompt in a .txt file.";
/** A key, column or role of a prompt, however the text around it is broken. */
const MENTIONS_PROMPT =
  /\b(?:system(?:[ _-]?(?:prompt|message|instruction))?|prompt|instruction)s?\b|role\W+developer/i;

type Opened = Entry & { render?: Render };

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
      // Only of a source file can another input choose other prompts.
      const isRead = earlier.length > 0 && !isSourceCode(file);
      const entries = isRead ? earlier : await readFile(file, path, choice, { ...options, onNotice: notify });
      byFile.set(key, [
        ...earlier,
        ...(isRead ? [] : entries.filter((entry) => !earlier.some((each) => each.name === entry.name))),
      ]);
      found += entries.length;
    }
    if (found === 0) throw new LeaktightError("input", `No system prompt was found in ${input}. Name a prompt file.`);
  }

  return assignIds([...byFile.values()].filter((entries) => entries.length > 0)).map(({ id, entry }) => {
    const {
      fields: { isLiteral: _, ...fields },
      name,
      holes,
      render,
    } = entry;
    const system = systemOf(entry);
    const source = { ...sourceOf(entry.file, system, marksOfSystem(entry.segments)), ...(name && { name }) };
    return { id, system, ...fields, source, ...(holes?.length && { holes }), ...(render && { render }) };
  });
}

async function readFile(
  file: string,
  path: string,
  choice: Choice,
  options: ReadPromptsOptions & { onNotice: Notify },
): Promise<Opened[]> {
  const { onNotice: notify, variables = {} } = options;
  const name = file === STDIN ? "Standard input" : file;
  const refusal = new LeaktightError("input", `${name} is source code that is not read. ${OTHER_CODE}`);
  if (isSourceCode(file) && !readerByName(file)) throw refusal;
  const bytes = await readBytes(file === STDIN ? (options.stdin ?? process.stdin) : path, name);
  const { text } = decodeFile(bytes, name, options);
  if (!readerByName(file) && text.startsWith("#!/")) throw refusal;

  const opened: Opened[] = [];
  for (const entry of await readEntries(new SourceText(file, text), name, choice, notify)) {
    const template = entry.template ?? (entry.holes?.length ? undefined : templateIn(systemOf(entry)));
    const render = template && !entry.fields.isLiteral ? await openTemplate(entry, template, path, options) : undefined;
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
async function readEntries(source: SourceText, name: string, choice: Choice, notify: Notify): Promise<Entry[]> {
  const isNamed = choice !== "all";
  const reader = readerByName(source.file) ?? readerByContent(source);
  if (!readerByName(source.file) && /[^/]\.\w+$/.test(source.file)) {
    notify(`${source.file}: The extension is not known, so the content decides the format.`);
  }
  if (reader.isData && /^\s*```/.test(source.text)) {
    throw inputError(source.placeOf(source.text.indexOf("`")), "This is a Markdown code fence. Remove both its lines.");
  }
  let entries: Entry[];
  try {
    entries = await reader.read(source, notify, choice);
  } catch (error) {
    const mayBeUnrelated =
      !isNamed && (reader.isData || isSourceCode(source.file)) && !/prompt/i.test(source.file.split("/").at(-1) ?? "");
    if (!(error instanceof LeaktightError) || !mayBeUnrelated || MENTIONS_PROMPT.test(source.text)) throw error;
    notify(`Passed over ${name}: it cannot be parsed and shows no sign of a system prompt.`);
    return [];
  }
  if (entries.length === 0) {
    if (isNamed) throw new LeaktightError("input", `${name} holds no system prompt. It needs ${reader.lacks}.`);
    // Most of the files that a pattern such as `**/*.py` matches hold none.
    if (!isSourceCode(source.file)) notify(`Passed over ${name}: it holds no system prompt.`);
  }
  for (const entry of entries) checkLimit("promptChars", systemOf(entry).length, entry);
  return withoutRepeats(entries, notify);
}

/** Training files and logs repeat one system prompt on every line. */
function withoutRepeats(entries: Entry[], notify: Notify): Entry[] {
  const distinct = new Map<string, Entry>();
  for (const entry of entries) {
    const key = JSON.stringify([entry.fields, entry.name, systemOf(entry)]);
    if (!distinct.has(key) || entry.fields.id) distinct.set(entry.fields.id ? String(distinct.size) : key, entry);
  }
  const repeats = entries.length - distinct.size;
  if (repeats > 0) notify(`${entries[0]?.file}: Left out repeats of an earlier prompt: ${repeats}.`);
  return [...distinct.values()];
}
