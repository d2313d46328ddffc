import { readdir, realpath, stat } from "node:fs/promises";
import { basename, isAbsolute, posix, resolve, sep } from "node:path";
import { glob } from "tinyglobby";
import { LeaktightError } from "../core/error.js";
import { listOf } from "../core/list-of.js";
import type { Notify } from "./entry.js";
import { fileError } from "./read-text-file.js";
import { isSourceCode, readerByName } from "./readers.js";

const SKIPPED_FOLDER = /^(?:\.|(?:node_modules|__pycache__|__MACOSX|venv)$)/;
const SKIPPED_FILES = [
  /^(?:\.|~\$)/,
  /^(?:readme|licen[cs]e)(?:[._-][a-z]{2,6}(?:-[a-z\d.]+)?)?(?:\.(?:md|markdown|txt))?$/i,
  /^(?:CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT|COPYING|NOTICE)(?:\.md|\.txt)?$/,
  /^(?:leaktight\.ya?ml|package(?:-lock)?\.json|pnpm-lock\.yaml|requirements\.txt)$/i,
  /\.hardened(?:\.|$)/i,
  // Partials.
  /^_.*\.(?:prompt|j2|jinja2?|hbs|handlebars)$/i,
];

/** The files that a path or a glob stands for, with forward slashes, in the same order on every system. */
export async function listFiles(input: string, cwd: string, notify: Notify): Promise<string[]> {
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
