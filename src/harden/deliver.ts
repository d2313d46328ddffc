import { chmodSync, chownSync, constants, copyFileSync, linkSync, lstatSync, readFileSync, renameSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { createTwoFilesPatch } from "diff";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import type { HardenedPrompt } from "../core/hardening.js";
import type { Prompt } from "../core/prompt.js";
import { decodeFile } from "../prompts/read-text-file.js";
import { rewritePromptFile } from "../prompts/rewrite-prompt-file.js";
import { storageError, writePrivateFile } from "../scan/store/write-private-file.js";
import type { PromptResult } from "./harden-prompt.js";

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

/** Writes each accepted prompt out, and returns the results with their paths. */
export async function deliver(all: readonly PromptResult[], options: DeliveryOptions): Promise<HardenedPrompt[]> {
  /** Where each prompt of a file went, or why it could not go there. */
  const placements = new Map<PromptResult, Placement | string>();
  for (const [file, original] of options.originals) {
    const inFile = all.filter(({ written }) => written.source?.file === file);
    // A file's prompts are told apart by their text, so twins can only change together.
    const agreed = inFile.filter(
      ({ written, hardened }) =>
        hardened && inFile.every((other) => other.written.system !== written.system || other.hardened === hardened),
    );
    for (const each of inFile) placements.set(each, `${file} holds the same prompt twice, with different results.`);
    if (agreed.length === 0) continue;
    const placement = await placeInFile(file, original, agreed, options).catch((error: unknown) => {
      if (error instanceof LeaktightError) return error.message;
      if (systemCodeOf(error) === undefined) throw error;
      return `Nothing could be written beside ${file} (${systemCodeOf(error)}).`;
    });
    for (const each of agreed) placements.set(each, placement);
  }

  return all.map((each) => {
    const { written, result, hardened } = each;
    if (hardened === undefined) return result;
    const noFile = options.write ? "The prompt has no file to replace." : undefined;
    const placement = placements.get(each) ?? (written.source?.sourceLines ? ASSEMBLED : noFile);
    const { warning, ...paths } =
      typeof placement === "object" ? placement : placeInFolder(written, hardened, options.folder, placement);
    return { ...result, ...paths, warnings: warning ? [...result.warnings, warning] : result.warnings };
  });
}

async function placeInFile(
  file: string,
  original: Uint8Array,
  accepted: readonly PromptResult[],
  { write, encoding }: DeliveryOptions,
): Promise<Placement> {
  const edited = `${file} was edited during the run, and is left as it is.`;
  if (!(await readFile(file)).equals(original)) throw new LeaktightError("input", edited);
  const systems = new Map(accepted.map(({ written, hardened }) => [written.system, hardened ?? written.system]));
  const names = accepted.flatMap(({ written }) => written.source?.name ?? []);
  const content = await rewritePromptFile(file, systems, encoding, names);
  const before = decodeFile(original, file, { encoding });
  const after = decodeFile(content, file, { encoding: before.encoding });
  // The code around a prompt may hold passwords, and a diff gets passed around.
  const context = names.length > 0 ? 0 : CONTEXT_LINES;
  // The diff comes first, since once the original is replaced it is the only way back.
  const diff = writeDiff(file, before.stored, after.stored, context);
  if (write && (await replaceFile(file, original, content))) return { output: file, diff };
  return { output: writeNewFile(file, "", content), diff, warning: write ? edited : undefined };
}

function placeInFolder({ id, system }: Prompt, hardened: string, folder: string, obstacle?: string): Placement {
  const file = join(folder, `${id.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, MAX_NAME_CHARS)}.txt`);
  try {
    return {
      diff: writeDiff(file, `${system}\n`, `${hardened}\n`),
      output: writeNewFile(file, "", Buffer.from(`${hardened}\n`)),
      warning: obstacle && `${obstacle} The hardened text is in the run folder.`,
    };
  } catch (error) {
    throw storageError(folder, error);
  }
}

function writeDiff(file: string, before: string, after: string, context = CONTEXT_LINES): string {
  const patch = createTwoFilesPatch(file, file, before, after, undefined, undefined, { context });
  return writeNewFile(file, ".diff", Buffer.from(patch));
}

/**
 * `a.md` gives `a.hardened.md`, then `a.hardened.2.md`, which a scan of a folder passes over. It takes the first name
 * that is free or already holds this content, so that no edit of the user's is lost.
 */
function writeNewFile(file: string, suffix: string, content: Uint8Array): string {
  const extension = extname(file);
  const stem = file.slice(0, file.length - extension.length);
  for (let attempt = 1; ; attempt++) {
    const path = `${stem}.hardened${attempt > 1 ? `.${attempt}` : ""}${extension}${suffix}`;
    const present = lstatSync(path, { throwIfNoEntry: false });
    if (!present) writePrivateFile(path, content, publishNew);
    if (!present || (present.isFile() && holds(path, content))) return path;
  }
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
