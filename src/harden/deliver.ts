import { randomBytes } from "node:crypto";
import { constants } from "node:fs";
import { chmod, chown, copyFile, link, lstat, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import { createTwoFilesPatch } from "diff";
import { LeaktightError, systemCodeOf } from "../core/error.js";
import type { HardenedPrompt } from "../core/hardening.js";
import type { Prompt } from "../core/prompt.js";
import { decodeFile } from "../prompts/read-text-file.js";
import { rewritePromptFile } from "../prompts/rewrite-prompt-file.js";
import { storageError } from "../scan/store/write-private-file.js";
import type { PromptResult } from "./harden-prompt.js";

const MAX_NAME_CHARS = 80;
const CONTEXT_LINES = 4;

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

/** The prompts' files as they are now. Standard input and pipes, which cannot be read twice, are left out. */
export async function readOriginals(prompts: readonly Prompt[]): Promise<Map<string, Uint8Array>> {
  const originals = new Map<string, Uint8Array>();
  for (const file of new Set(prompts.flatMap(({ source }) => source?.file ?? []))) {
    const isFile = file !== "-" && (await stat(file).catch(() => undefined))?.isFile();
    if (isFile) originals.set(file, await readFile(file));
  }
  return originals;
}

/** Writes each accepted prompt out, and returns the results with their paths. */
export async function deliver(all: readonly PromptResult[], options: DeliveryOptions): Promise<HardenedPrompt[]> {
  const placements = new Map<PromptResult, Placement>();
  const obstacles = new Map<PromptResult, string>();
  for (const [file, original] of options.originals) {
    const inFile = all.filter(({ written }) => written.source?.file === file);
    // A file's prompts are told apart by their text, so twins can only change together.
    const agreed = inFile.filter(
      ({ written, hardened }) =>
        hardened && inFile.every((other) => other.written.system !== written.system || other.hardened === hardened),
    );
    for (const each of inFile) obstacles.set(each, `${file} holds the same prompt twice, with different results.`);
    if (agreed.length === 0) continue;
    try {
      const placement = await placeInFile(file, original, agreed, options);
      for (const each of agreed) placements.set(each, placement);
    } catch (error) {
      const code = systemCodeOf(error);
      if (!(error instanceof LeaktightError) && code === undefined) throw error;
      const obstacle =
        error instanceof LeaktightError ? error.message : `Nothing could be written beside ${file} (${code}).`;
      for (const each of agreed) obstacles.set(each, obstacle);
    }
  }

  const results: HardenedPrompt[] = [];
  for (const each of all) {
    const { result, hardened } = each;
    if (hardened === undefined) {
      results.push(result);
      continue;
    }
    const obstacle = obstacles.get(each) ?? (options.write ? "The prompt has no file to replace." : undefined);
    const { warning, ...paths } =
      placements.get(each) ?? (await placeInFolder(each.written, hardened, options.folder, obstacle));
    results.push({ ...result, ...paths, warnings: warning ? [...result.warnings, warning] : result.warnings });
  }
  return results;
}

async function placeInFile(
  file: string,
  original: Uint8Array,
  accepted: readonly PromptResult[],
  { write, encoding }: DeliveryOptions,
): Promise<Placement> {
  if (!(await readFile(file)).equals(original)) {
    throw new LeaktightError("input", `${file} was edited during the run, and is left as it is.`);
  }
  const systems = new Map(accepted.map(({ written, hardened }) => [written.system, hardened ?? written.system]));
  const names = accepted.flatMap(({ written }) => written.source?.name ?? []);
  const content = await rewritePromptFile(file, systems, encoding, names);
  const before = decodeFile(original, file, { encoding });
  const after = decodeFile(content, file, { encoding: before.encoding });
  // The code around a prompt may hold passwords, and a diff gets passed around.
  const context = names.length > 0 ? 0 : CONTEXT_LINES;
  // The diff comes first, since once the original is replaced it is the only way back.
  const diff = await writeDiff(file, before.stored, after.stored, context);
  if (write && (await replaceFile(file, original, content))) return { output: file, diff };
  const output = await writeNewFile((attempt) => hardenedName(file, attempt), content);
  return { output, diff, warning: write ? `${file} was edited during the run, and is left as it is.` : undefined };
}

async function placeInFolder(
  { id, system }: Prompt,
  hardened: string,
  folder: string,
  obstacle?: string,
): Promise<Placement> {
  const file = join(folder, `${id.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, MAX_NAME_CHARS)}.txt`);
  try {
    return {
      diff: await writeDiff(file, `${system}\n`, `${hardened}\n`),
      output: await writeNewFile((attempt) => hardenedName(file, attempt), Buffer.from(`${hardened}\n`)),
      warning: obstacle && `${obstacle} The hardened text is in the run folder.`,
    };
  } catch (error) {
    throw storageError(folder, error);
  }
}

function writeDiff(file: string, before: string, after: string, context = CONTEXT_LINES): Promise<string> {
  const patch = createTwoFilesPatch(file, file, before, after, undefined, undefined, { context });
  return writeNewFile((attempt) => `${hardenedName(file, attempt)}.diff`, Buffer.from(patch));
}

const OWNER_ONLY = 0o600;

/** `a.md` gives `a.hardened.md`, then `a.hardened.2.md`. A scan of a folder passes over both. */
function hardenedName(file: string, attempt: number): string {
  const extension = extname(file);
  return `${file.slice(0, file.length - extension.length)}.hardened${attempt > 1 ? `.${attempt}` : ""}${extension}`;
}

/** Writes to the first name that is free or already holds this content, so that no edit of the user's is lost. */
async function writeNewFile(nameOf: (attempt: number) => string, content: Uint8Array): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const path = nameOf(attempt);
    const present = await lstat(path).catch(() => undefined);
    if (present?.isFile() && (await holds(path, content))) return path;
    if (present) continue;
    try {
      // Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have none.
      await staged(path, content, (partial) =>
        link(partial, path).catch(() => copyFile(partial, path, constants.COPYFILE_EXCL)),
      );
      return path;
    } catch (error) {
      if (systemCodeOf(error) !== "EEXIST") throw error;
    }
  }
}

/** Replaces a file, or what it links to, keeping its owner and mode. `false` if it no longer holds `expected`. */
async function replaceFile(file: string, expected: Uint8Array, content: Uint8Array): Promise<boolean> {
  const path = await realpath(file);
  const { mode, uid, gid } = await stat(path);
  return staged(path, content, async (partial) => {
    const keptGroup = await chown(partial, uid, gid).then(
      () => true,
      () => false,
    );
    await chmod(partial, mode & (keptGroup ? 0o777 : 0o707));
    if (!(await holds(path, expected))) return false;
    await rename(partial, path);
    return true;
  });
}

async function holds(path: string, content: Uint8Array): Promise<boolean> {
  return (await readFile(path).catch(() => undefined))?.equals(content) ?? false;
}

/** The content reaches its name whole or not at all, and is never readable by others on the way. */
async function staged<Result>(
  path: string,
  content: Uint8Array,
  publish: (partial: string) => Promise<Result>,
): Promise<Result> {
  const partial = join(dirname(path), `.${basename(path).slice(0, 64)}.${randomBytes(4).toString("hex")}.partial`);
  try {
    await writeFile(partial, content, { mode: OWNER_ONLY, flag: "wx", flush: true });
    return await publish(partial);
  } finally {
    await rm(partial, { force: true });
  }
}
