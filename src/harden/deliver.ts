import { chmodSync, chownSync, constants, copyFileSync, linkSync, lstatSync, readFileSync, renameSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, extname, join, relative, sep } from "node:path";
import { createTwoFilesPatch } from "diff";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import type { HardenedPrompt } from "../core/hardening.js";
import type { Prompt } from "../core/policy.js";
import { decodeFile } from "../prompts/read-text-file.js";
import { rewritePromptFile } from "../prompts/rewrite-prompt-file.js";
import { storageError, writePrivateFile } from "../scan/store/write-private-file.js";
import type { PromptResult } from "./harden-prompt.js";
import { exposesCopy } from "./seen-by-git.js";

const MAX_NAME_CHARS = 80;
const CONTEXT_LINES = 4;
const ASSEMBLED = "The app puts this prompt together, so make the changes of the diff in its source.";

export interface DeliveryOptions {
  /** The run folder, for a prompt that has no file or cannot go back into it. */
  folder: string;
  /** From `readOriginals`. */
  originals: ReadonlyMap<string, Uint8Array>;
  write: boolean;
  /** The label that the files were read with. */
  encoding?: string;
}

/** A prompt's text, and what it becomes, which may be the same. */
interface Edit {
  written: Prompt;
  from: string;
  to: string;
}

/** It names the files that are written. A prompt with parts withheld is written only as a diff. */
type Purpose = "hardened" | "withheld";
type Placement = Pick<HardenedPrompt, "output" | "diff"> & { warning?: string };

/** The prompts' files as they are now. A pipe cannot be read twice, and a capture or a log is not the source. */
export async function readOriginals(prompts: readonly Prompt[]): Promise<Map<string, Uint8Array>> {
  const originals = new Map<string, Uint8Array>();
  for (const file of new Set(prompts.flatMap(({ source }) => (source && !source.sourceLines ? source.file : [])))) {
    const isFile = file !== "-" && (await stat(file).catch(() => undefined))?.isFile();
    if (isFile) originals.set(file, await readFile(file));
  }
  return originals;
}

/** Writes each accepted prompt out, and each diff that withholds parts. Returns the results with their paths. */
export async function deliver(all: readonly PromptResult[], options: DeliveryOptions): Promise<HardenedPrompt[]> {
  const accepted = all.map(({ written, hardened: to = written.system }) => ({ written, from: written.system, to }));
  const placed = await place(accepted, "hardened", options);
  const isReplaced = (written: Prompt): boolean =>
    written.source !== undefined && placed.get(written)?.output === written.source.file;
  // The diff is for the file as it now stands.
  const withheld = all.map(({ written, hardened, withhold }) => {
    const from = hardened && isReplaced(written) ? hardened : written.system;
    return { written, from, to: withhold?.(from) || from };
  });
  const originals = await readOriginals(withheld.flatMap(({ written, from, to }) => (from === to ? [] : written)));
  const diffs = await place(withheld, "withheld", { ...options, originals, write: false });
  return all.map(({ written, result }) => {
    const { warning, ...paths } = placed.get(written) ?? {};
    return {
      ...result,
      ...paths,
      withholdingDiff: diffs.get(written)?.diff,
      notWritten: (options.write && result.accepted && !isReplaced(written)) || undefined,
      warnings: warning ? [...result.warnings, warning] : result.warnings,
    };
  });
}

/** Puts each edit into its prompt's file, or else into the run folder. */
async function place(all: Edit[], purpose: Purpose, options: DeliveryOptions): Promise<Map<Prompt, Placement>> {
  const edits = all.filter(({ from, to }) => from !== to);
  /** Where each prompt of a file went, or why it could not go there. */
  const placements = new Map<Edit, Placement | string>();
  for (const [file, original] of options.originals) {
    const isHere = ({ written }: Edit): boolean => written.source?.file === file;
    const [inFile, neighbours] = [edits.filter(isHere), all.filter(isHere)];
    // A file's prompts are told apart by their text, so twins can only change together.
    const agreed = inFile.filter(({ from, to }) => neighbours.every((other) => other.from !== from || other.to === to));
    for (const each of inFile) placements.set(each, `${file} holds the same prompt twice, with different results.`);
    if (agreed.length === 0) continue;
    const placement = await placeInFile(file, original, agreed, purpose, options).catch((error: unknown) => {
      if (error instanceof LeaktightError) return error.message;
      if (systemCodeOf(error) === undefined) throw error;
      return `Nothing could be written beside ${file} (${systemCodeOf(error)}).`;
    });
    for (const each of agreed) placements.set(each, placement);
  }
  const noFile = options.write ? "The prompt has no file to replace." : undefined;
  return new Map(
    edits.map((edit) => {
      const found = placements.get(edit) ?? (edit.written.source?.sourceLines ? ASSEMBLED : noFile);
      return [edit.written, typeof found === "object" ? found : placeInFolder(edit, purpose, options.folder, found)];
    }),
  );
}

async function placeInFile(
  file: string,
  original: Uint8Array,
  edits: readonly Edit[],
  purpose: Purpose,
  { write, encoding, folder }: DeliveryOptions,
): Promise<Placement> {
  const edited = `${file} was edited during the run, and is left as it is.`;
  if (!(await readFile(file)).equals(original)) throw new LeaktightError("input", edited);
  const names = edits.flatMap(({ written }) => written.source?.name ?? []);
  const content = await rewritePromptFile(file, new Map(edits.map(({ from, to }) => [from, to])), encoding, names);
  const before = decodeFile(original, file, { encoding });
  const after = decodeFile(content, file, { encoding: before.encoding });
  const save = (suffix: string, bytes: Uint8Array): string => {
    // Git ignores the run folder.
    const home = exposesCopy(file, freeName(file, purpose, suffix, bytes)) ? join(folder, basename(file)) : file;
    return saveBeside(home, purpose, suffix, bytes);
  };
  // The code around a prompt may hold passwords, and a diff gets passed around.
  const context = names.length > 0 ? 0 : CONTEXT_LINES;
  // The diff comes first, since once the original is replaced it is the only way back.
  const diff = save(".diff", diffOf(file, before.stored, after.stored, context));
  if (purpose === "withheld") return { output: null, diff };
  if (write && (await replaceFile(file, original, content))) return { output: file, diff };
  return { output: save("", content), diff, warning: write ? edited : undefined };
}

function placeInFolder({ written, from, to }: Edit, purpose: Purpose, folder: string, obstacle?: string): Placement {
  const file = join(folder, `${written.id.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, MAX_NAME_CHARS)}.txt`);
  try {
    return {
      diff: saveBeside(file, purpose, ".diff", diffOf(file, `${from}\n`, `${to}\n`)),
      output: purpose === "withheld" ? null : saveBeside(file, purpose, "", Buffer.from(`${to}\n`)),
      warning: obstacle && `${obstacle} The hardened text is in the run folder.`,
    };
  } catch (error) {
    throw storageError(folder, error);
  }
}

/** `git apply` drops the first folder of a path. A label ends the path with a tab, so that it may hold spaces. */
function diffOf(file: string, before: string, after: string, context = CONTEXT_LINES): Uint8Array {
  const path = relative(".", file).replaceAll(sep, "/");
  return Buffer.from(createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, "(old)", "(new)", { context }));
}

/**
 * `a.md` gives `a.hardened.md`, then `a.hardened.2.md`, which a scan of a folder passes over. It takes the first name
 * that is free or already holds this content, so that no edit of the user's is lost.
 */
function freeName(file: string, purpose: Purpose, suffix: string, content: Uint8Array): string {
  const extension = extname(file);
  const stem = file.slice(0, file.length - extension.length);
  for (let attempt = 1; ; attempt++) {
    const path = `${stem}.${purpose}${attempt > 1 ? `.${attempt}` : ""}${extension}${suffix}`;
    const present = lstatSync(path, { throwIfNoEntry: false });
    if (!present || (present.isFile() && holds(path, content))) return path;
  }
}

function saveBeside(file: string, purpose: Purpose, suffix: string, content: Uint8Array): string {
  const path = freeName(file, purpose, suffix, content);
  if (!holds(path, content)) writePrivateFile(path, content, publishNew);
  return path;
}

/** Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have none. */
function publishNew(partial: string, path: string): void {
  try {
    linkSync(partial, path);
  } catch {
    copyFileSync(partial, path, constants.COPYFILE_EXCL);
  }
}

/** Replaces a file, or what it links to, keeping its owner and mode. `false` if it no longer holds `expected`. */
async function replaceFile(file: string, expected: Uint8Array, content: Uint8Array): Promise<boolean> {
  const path = await realpath(file);
  const { mode, uid, gid } = await stat(path);
  writePrivateFile(path, content, (partial) => {
    try {
      chownSync(partial, uid, gid);
      chmodSync(partial, mode & 0o777);
    } catch {
      // The file now belongs to another group, which must gain nothing.
      chmodSync(partial, mode & 0o707);
    }
    if (holds(path, expected)) renameSync(partial, path);
  });
  return holds(path, content);
}

function holds(path: string, content: Uint8Array): boolean {
  try {
    return readFileSync(path).equals(content);
  } catch {
    return false;
  }
}
